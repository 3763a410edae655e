// This runs inside the sandboxed frame that sandbox.js makes, before the script that it is there for.
import { describe } from "./numbers.js";

const tell = (kind, text, line) => parent.postMessage({ kind, text, line }, "*");

const scriptName = "your-script.js";

function report(error, lineOfEvent) {
  // An error that Weft throws is the fault of the script's line that called it.
  const [, line] = error?.stack?.match(`${scriptName}:(\\d+)`) ?? [];
  tell("error", error?.message ?? describe(error), line ?? lineOfEvent);
}

function fetchThroughParent(resource) {
  const { port1, port2 } = new MessageChannel();
  parent.postMessage({ kind: "fetch", text: new Request(resource).url }, "*", [port2]);
  return new Promise((resolve, reject) => {
    port1.onmessage = ({ data: { failure, body, status, type } }) => {
      if (failure) reject(new TypeError(failure));
      else
        resolve(new Response(body, { status, headers: { "content-type": type, "content-length": body.byteLength } }));
    };
  });
}

/** The browser hides the errors of a script from another origin, so Weft's is added as text. */
async function addWeft() {
  const script = document.createElement("script");
  script.textContent = await (await fetch("weft.js")).text();
  // Weft looks for its other files beside this address.
  Object.defineProperty(script, "src", { value: new URL("weft.js", document.baseURI).href });
  document.body.append(script);
}

async function run(source) {
  await addWeft();
  globalThis.canvas = document.querySelector("canvas");
  // A script that names no back end must work without WebGPU too. Tuning could not be stored from here.
  const { init } = weft;
  globalThis.weft = { ...weft, init: (options) => init({ backend: "auto", autotune: false, ...options }) };
  const gpu = await weft.init();
  globalThis.gpu = gpu;
  globalThis.scriptHasEnded = () => tell("done", gpu.info.backend);
  const script = document.createElement("script");
  script.type = "module";
  script.textContent = `${source}\n;scriptHasEnded();\n//# sourceURL=${scriptName}`;
  document.body.append(script);
}

globalThis.fetch = fetchThroughParent;
for (const level of ["log", "info", "warn", "error"]) {
  console[level] = (...values) => tell("print", values.map((value) => describe(value)).join(" "));
}
addEventListener("error", ({ error, lineno }) => report(error, error instanceof SyntaxError ? lineno : undefined));
addEventListener("unhandledrejection", ({ reason }) => report(reason));
addEventListener("message", ({ source, data }) => source === parent && run(data).catch(report));
new ResizeObserver(() => tell("height", document.body.offsetHeight)).observe(document.body);
tell("ready");
