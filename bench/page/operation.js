// What the rows that measure one tensor operation have in common.
import { jit, np, tf } from "./contenders.js";
import { expect, noise } from "./measure.js";

export const sumOf = (count, term) => {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += term(i);
  return sum;
};

const cache = new Map();

/** An input: its shape, and noise unless `fill` gives other data. */
export function input(shape, fill) {
  const length = shape.reduce((size, n) => size * n);
  return {
    shape,
    data(seed) {
      const key = `${length} ${seed}`;
      if (cache.size > 4) cache.clear();
      if (!cache.has(key)) cache.set(key, noise(length, seed));
      return fill ? fill(cache.get(key)) : cache.get(key);
    },
  };
}

/**
 * A row in which each library computes one function of inputs that are already on the GPU.
 * `want(i, ...data)` is the result's element i, and is checked at a few places. `byHand` is a plan, whose
 * result is read as `Values`. `weft` gets the device after its inputs. With `withoutJit`, `jax` is run as it is.
 */
export function operation(name, rate, inputs, want, libraries) {
  const { weft, jax, tfjs, byHand, Values, tolerance = 2e-3, withoutJit, ...others } = libraries;
  const data = () => inputs.map((one, i) => one.data(i + 1));
  const check = (values) => {
    const arrays = data();
    for (const i of new Set([0, Math.floor(values.length / 3), values.length - 1]))
      expect(values[i], want(i, ...arrays), tolerance);
  };
  const upload = (gpu) => data().map((values, i) => gpu.tensor(values, inputs[i].shape));
  const weftTrial = (gpu, compute) => {
    let last;
    const run = () => {
      last?.dispose();
      last = compute();
    };
    return { run, wait: () => gpu.synchronize(), check: async () => check(await gpu.readback(last)) };
  };
  return {
    name,
    ...rate,
    "Weft, plain":
      weft &&
      (({ gpu }) => {
        const tensors = upload(gpu);
        return weftTrial(gpu, () => gpu.scope(() => gpu.evaluate(weft(...tensors, gpu))));
      }),
    "Weft, recorded":
      weft &&
      (async ({ gpu }) => {
        const tensors = upload(gpu);
        await gpu.tune(() => gpu.scope(() => void gpu.evaluate(weft(...tensors, gpu))));
        // Recording is to Weft what jit is to jax-js.
        const recorded = gpu.record((...args) => weft(...args, gpu));
        return weftTrial(gpu, () => recorded(...tensors));
      }),
    "Hand-written":
      byHand &&
      (({ raw }) => {
        const [result, ...steps] = byHand(raw, ...data().map((values) => raw.buffer(values)));
        return { ...raw.repeated(steps), check: async () => check(await raw.read(result, Values)) };
      }),
    "jax-js":
      jax &&
      (() => {
        const arrays = data().map((values, i) => np.array(values).reshape(inputs[i].shape));
        const compiled = withoutJit ? jax : jit(jax);
        let last;
        return {
          run() {
            last?.dispose();
            last = compiled(...arrays.map((array) => array.ref));
            submitJax(last);
          },
          wait: () => last.blockUntilReady(),
          check: async () => check(await last.ref.data()),
          dispose: () => [last, compiled, ...arrays].map((owned) => owned.dispose?.()),
        };
      }),
    "TF.js":
      tfjs &&
      (() => {
        const tensors = data().map((values, i) => tf.tensor(values, inputs[i].shape));
        let last;
        return {
          run() {
            last?.dispose();
            last = tf.tidy(() => tfjs(...tensors));
          },
          wait: waitForTf,
          check: async () => check(await last.data()),
        };
      }),
    ...others,
  };
}

/** Has jax-js submit an array's work without waiting for the GPU, which it does when asked for the buffer. */
export const submitJax = (array) => void array.ref.gpuBufferSync();

export function waitForTf() {
  const backend = tf.backend();
  backend.endComputePassEncoder();
  if (backend.commandEncoder) backend.submitQueue();
  return backend.queue.onSubmittedWorkDone();
}

export const moving = (floats) => ({ work: (4 * floats) / 1e6, unit: "GB/s" });
export const computing = (products) => ({ work: (2 * products) / 1e9, unit: "TFLOP/s" });
