// Runs one module, and sends its output and its outcome to the harness.
{
  let sent = Promise.resolve();

  /** @param {string} verb @param {string} body */
  const send = (verb, body = "") => {
    // One at a time, to keep their order.
    const response = sent.then(() => fetch(`/harness/${verb}`, { method: "POST", body }));
    sent = response.then(
      () => {},
      () => {},
    );
    return response;
  };

  /** @param {unknown} value @returns {string} */
  const show = (value) => {
    if (value instanceof Error) return value.stack?.includes(value.message) ? value.stack : `${value}\n${value.stack}`;
    if (ArrayBuffer.isView(value) && value instanceof Object && "join" in value) {
      const list = /** @type {Float32Array} */ (value);
      return `${list.constructor.name} [${list.subarray(0, 100).join(", ")}${list.length > 100 ? ", …" : ""}]`;
    }
    if (typeof value !== "object" || value === null) return String(value);
    return JSON.stringify(value, (_, part) =>
      ArrayBuffer.isView(part) || typeof part === "bigint" ? show(part) : part,
    );
  };

  for (const level of /** @type {const} */ (["log", "info", "warn", "error"])) {
    console[level] = (...values) => void send("log", `${values.map(show).join(" ")}\n`);
  }
  addEventListener("error", (event) => send("end", show(event.error ?? event.message)));
  addEventListener("unhandledrejection", (event) => send("end", `unhandled rejection: ${show(event.reason)}`));

  Object.assign(globalThis, {
    harness: {
      report: (/** @type {unknown} */ value) => send("report", JSON.stringify(value)),
      crashGpu: () => send("crash-gpu"),
    },
  });

  import(document.currentScript?.dataset.module ?? "").then(
    () => send("end"),
    (error) => send("end", show(error)),
  );
}
