// The rows that time a fresh page up to its first result.
import { expect } from "./measure.js";

const modules = { Weft: "weft", "Hand-written": "raw", "jax-js": "jax", "TF.js": "tf" };

/** Loads a module in a new frame, which shares only the browser's caches with this page. */
async function firstResult(module, version) {
  const start = performance.now();
  const frame = document.createElement("iframe");
  const result = new Promise((resolve, reject) => Object.assign(frame, { resolve, reject }));
  frame.srcdoc = `<script type="module">
    import("/${module}.js?${version}").then((m) => m.default).then(frameElement.resolve, frameElement.reject)</script>`;
  document.body.append(frame);
  expect((await result)[2], 6);
  const ms = performance.now() - start;
  frame.remove();
  return ms;
}

/** @param {string[]} contenders */
export function startUpRows(contenders) {
  return [true, false].map((cold) => ({
    name: `page load to first result, ${cold ? "cold" : "warm"}`,
    async once() {
      const measured = {};
      for (const name of contenders.filter((name) => name in modules)) {
        const samples = [];
        // A new query string misses both the HTTP cache and the cache of compiled code.
        for (let i = 0; i < 6; i++) samples.push(await firstResult(modules[name], cold ? `cold${i}` : "warm"));
        measured[name] = {
          ms: Number(
            samples
              .slice(1)
              .sort((a, b) => a - b)[2]
              .toPrecision(3),
          ),
        };
      }
      return measured;
    },
  }));
}
