// Runs a script in a frame that has no origin, and so no way to this page, its storage or the network.
// frame.js is the other side. All that comes from there may be a stranger's, and is only ever shown as text.
import { element } from "./dom.js";

// Every bundle is in the site's folder scripts/.
const root = new URL("../", import.meta.url).href;

// The frame can fetch nothing itself, so it asks for these.
const lentFiles = /^(weft\.js|weft[\w-]*\.wasm|models\/\w[\w.-]*)$/;

const mostLines = 1000;
const longestLine = 10000;

const frameScript = `${root}parts/frame.js`;
const policy = [
  "default-src 'none'",
  `script-src ${frameScript} 'unsafe-inline' 'wasm-unsafe-eval'`,
  "worker-src blob:",
  "img-src data: blob:",
  "style-src 'unsafe-inline'",
];
const framePage = `<!doctype html>
  <html lang="en"><title>The script's canvas</title>
  <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
  <meta name="color-scheme" content="light dark">
  <base href="${root}">
  <body style="margin: 0"><canvas width="0" height="0" style="display: block; max-width: 100%"></canvas>
  <script src="${frameScript}"></script>`;

async function lend(url, port) {
  try {
    if (!url.startsWith(root) || !lentFiles.test(url.slice(root.length))) {
      throw new Error(`A script here can fetch only Weft's own files and the site's models, and not ${url}`);
    }
    const response = await fetch(url);
    const body = await response.arrayBuffer();
    port.postMessage({ body, status: response.status, type: response.headers.get("content-type") }, [body]);
  } catch (error) {
    port.postMessage({ failure: error.message });
  }
}

/**
 * Runs `source` as a module, and shows in `output` what it prints and draws. It returns a function that ends it.
 * @param {{ onDone(backend: string): void, onError(error: { message: string, line?: number }): void }} handlers
 */
export function runInSandbox(source, output, { onDone, onError }) {
  const printed = element("pre", { tabIndex: 0 });
  const frame = element("iframe", { title: "The script's canvas", sandbox: "allow-scripts", srcdoc: framePage });

  function print(text) {
    if (printed.childNodes.length >= mostLines) printed.firstChild.remove();
    printed.append(`${text.slice(0, longestLine)}\n`);
  }
  function receive({ source: sender, data, ports }) {
    if (sender !== frame.contentWindow) return;
    const text = String(data.text);
    if (data.kind === "ready") sender.postMessage(source, "*");
    if (data.kind === "fetch") lend(text, ports[0]);
    if (data.kind === "print") print(text);
    if (data.kind === "height") frame.style.height = `${Number(text) + 1}px`;
    if (data.kind === "done") onDone(text);
    if (data.kind === "error") onError({ message: text.slice(0, longestLine), line: Number(data.line) || undefined });
  }

  addEventListener("message", receive);
  // A browser slows the timers of a hidden frame, so this one always shows, if only as a line.
  output.replaceChildren(printed, frame);
  return function stop() {
    removeEventListener("message", receive);
    frame.remove();
  };
}

/** What to say when a script has reached its end. */
export const doneMessage = (backend) => (backend === "cpu" ? "Done, on the CPU." : "Done.");
