// Starts each contender when a row first needs it, so that one that is left out is never even loaded.
import { Raw } from "./raw.js";

// The peers' exports, once they have started.
export let jit, lax, nn, np, valueAndGrad, tf;

export function once(start) {
  let started;
  return () => {
    started ??= start();
    return started;
  };
}

export const startRaw = once(Raw.open);

const startJax = once(async () => {
  const jax = await import("@jax-js/jax");
  await jax.init("webgpu");
  jax.defaultDevice("webgpu");
  ({ jit, lax, nn, numpy: np, valueAndGrad } = jax);
});

const startTf = once(async () => {
  tf = await import("@tensorflow/tfjs-core");
  await import("@tensorflow/tfjs-backend-webgpu");
  await import("@tensorflow/tfjs-core/dist/register_all_gradients");
  // Otherwise TF.js does small work on the CPU, and the row would not be about the GPU.
  tf.env().set("WEBGPU_CPU_FORWARD", false);
  if (!(await tf.setBackend("webgpu"))) throw new Error("TF.js found no WebGPU");
});

async function forgetTuning() {
  for (const { name } of await indexedDB.databases()) {
    await new Promise((onsuccess, onerror) => Object.assign(indexedDB.deleteDatabase(name), { onsuccess, onerror }));
  }
}

/** Opens a new device, which knows nothing of earlier tuning. Each URL of weft.wasm has a runtime of its own. */
async function openWeft(copy, autotune = true) {
  const { init } = await import("weft");
  await forgetTuning();
  const gpu = await init({ wasm: `/weft.wasm?${copy}`, autotune });
  return { gpu, close: () => gpu.dispose() };
}

/** A failed capture can leave the library unusable, so the two ways to run it do not share one copy. */
const onnxRuntime = (copy) =>
  once(async () => {
    const onnx = await import("./networks/onnx.js");
    return { onnx, ort: await onnx.start(copy) };
  });

/** Each gives what its trials need for one row, with `close` if anything is to be freed afterwards. */
export const contenders = {
  "Weft, plain": () => openWeft("plain"),
  "Weft, recorded": () => openWeft("recorded"),
  "Weft, untuned": () => openWeft("untuned", false),
  async "Hand-written"() {
    const raw = await startRaw();
    return { raw, close: () => raw.freeAll() };
  },
  async "jax-js"() {
    await startJax();
    return {};
  },
  async "TF.js"() {
    await startTf();
    tf.engine().startScope();
    return { close: () => tf.engine().endScope() };
  },
  "onnxruntime-web": onnxRuntime("plain"),
  "onnxruntime-web, captured": onnxRuntime("captured"),
};
