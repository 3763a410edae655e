// A link to the playground ends in a prefix, which has the format's version, and then its fields as a query string.
const kernelPrefix = "#kernel-1=";
const scriptPrefix = "#script-1=";

/** @typedef {{ source: string, threads: string, view: string, check: boolean, inputs: [string, string][] }} KernelDraft */

/** @param {KernelDraft} draft */
export function hashOfKernel({ source, threads, view, check, inputs }) {
  const fields = new URLSearchParams({ source, threads, view });
  if (check) fields.set("check", "on");
  for (const [name, text] of inputs) fields.append(`.${name}`, text);
  return kernelPrefix + fields;
}

export const hashOfScript = (source) => scriptPrefix + new URLSearchParams({ source });

/** @returns {{ tab: "kernel", kernel: KernelDraft } | { tab: "script", script: string } | undefined} */
export function sharedIn(hash) {
  const fields = new URLSearchParams(hash.slice(hash.indexOf("=") + 1));
  const source = fields.get("source") ?? "";
  if (hash.startsWith(scriptPrefix)) return { tab: "script", script: source };
  if (!hash.startsWith(kernelPrefix)) return undefined;
  const kernel = {
    source,
    threads: fields.get("threads") ?? "1",
    view: fields.get("view") ?? "table",
    check: fields.has("check"),
    inputs: [...fields].filter(([name]) => name.startsWith(".")).map(([name, text]) => [name.slice(1), text]),
  };
  return { tab: "kernel", kernel };
}
