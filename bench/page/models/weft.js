// Runs ONNX files with the calls that a user would write.
import { median } from "../measure.js";
import { cacheNames, cacheShape, tokenAt } from "./decoder.js";

async function readAndFree(gpu, tensor) {
  const read = gpu.readback(tensor);
  tensor.dispose();
  return read;
}

/** `run` gets a function that runs the model, and that may count its cost. */
function modelOf(gpu, model, run) {
  return {
    infer: () => run((inputs) => model.run(inputs)),
    async details() {
      const cpuTimes = [];
      const dispatches = [];
      await run((inputs) => {
        const before = gpu.stats().dispatches;
        const start = performance.now();
        const outputs = model.run(inputs);
        cpuTimes.push(performance.now() - start);
        dispatches.push(gpu.stats().dispatches - before);
        return outputs;
      });
      return { dispatches: median(dispatches), cpuMs: median(cpuTimes), shaders: gpu.stats().compiles };
    },
    dispose: () => model.dispose(),
  };
}

/** @returns {Promise<import("../networks/rows.js").Model>} */
export async function network(gpu, { file, input, inputShape, output }) {
  return modelOf(gpu, await gpu.loadOnnx(file), async (run) => {
    const x = gpu.tensor(input, inputShape);
    const outputs = await run({ x });
    x.dispose();
    return readAndFree(gpu, outputs[output]);
  });
}

/** It gives the logits of the last token. @returns {Promise<import("../networks/rows.js").Model>} */
export async function generator(gpu, { file, sizes }) {
  const names = cacheNames(sizes);
  return modelOf(gpu, await gpu.loadOnnx(file), async (run) => {
    let cache = Object.fromEntries(names.map(([past]) => [past, gpu.zeros(cacheShape(sizes, 0))]));
    let logits;
    for (let place = 0; place < sizes.tokens; place++) {
      const outputs = await run({ token: tokenAt(sizes, place), place, length: place + 1, ...cache });
      const read = readAndFree(gpu, outputs.logits);
      for (const old of Object.values(cache)) old.dispose();
      cache = Object.fromEntries(names.map(([past, present]) => [past, outputs[present]]));
      logits = await read;
    }
    for (const last of Object.values(cache)) last.dispose();
    return logits;
  });
}
