// The contenders that need no GPU. The page is not cross-origin isolated, so each has one thread.
import { once } from "../contenders.js";

async function openWeft(options) {
  const { init } = await import("weft");
  const gpu = await init({ wasm: "/weft.wasm", ...options });
  return { gpu, close: () => gpu.dispose() };
}

export const cpuContenders = {
  "Weft, CPU": () => openWeft({ backend: "cpu" }),
  "Weft, checked": () => openWeft({ check: true }),
  "Plain JS": async () => ({}),
  "jax-js, wasm": once(async () => {
    const jax = await import("@jax-js/jax");
    await jax.init("wasm");
    jax.defaultDevice("wasm");
    return { jax };
  }),
  "TF.js, wasm": once(async () => {
    const tf = await import("@tensorflow/tfjs-core");
    (await import("@tensorflow/tfjs-backend-wasm")).setWasmPaths("/");
    if (!(await tf.setBackend("wasm"))) throw new Error("TF.js could not start its wasm back end");
    return { tf };
  }),
  "onnxruntime-web, wasm": once(async () => {
    const library = "/ort.wasm.bundle.min.mjs";
    return { ort: await import(library) };
  }),
};
