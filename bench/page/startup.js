// The rows that time a fresh page up to its first result.
import { expect, median } from "./measure.js";

const modules = { "Weft, plain": "weft", "Hand-written": "raw", "jax-js": "jax", "TF.js": "tf" };

/** Loads a module in a new frame, which shares only the browser's caches with this page. */
async function firstResult(module, version) {
  const start = performance.now();
  const frame = document.createElement("iframe");
  const result = new Promise((resolve, reject) => Object.assign(frame, { resolve, reject }));
  frame.srcdoc = `<script type="module">
    import("/first/${module}.js?${version}").then((m) => m.default).then(frameElement.resolve, frameElement.reject)</script>`;
  document.body.append(frame);
  expect((await result)[2], 6);
  const ms = performance.now() - start;
  frame.remove();
  return ms;
}

function startUpRow(cold) {
  const row = { name: `page load to first result, ${cold ? "cold" : "warm"}`, once: true };
  for (const [name, module] of Object.entries(modules)) {
    row[name] = async () => {
      const samples = [];
      // A new query string misses both the HTTP cache and the cache of compiled code.
      for (let i = 0; i < 6; i++) samples.push(await firstResult(module, cold ? `cold${i}` : "warm"));
      return { ms: median(samples.slice(1)) };
    };
  }
  return row;
}

export const startUpRows = [startUpRow(true), startUpRow(false)];
