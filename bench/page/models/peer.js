// Generates with onnxruntime-web, whose cache stays on the GPU.
import { sizeOf } from "../networks/graph.js";
import { libraryTensor, onGpuOptions, sessionOptions } from "../networks/onnx.js";
import { Raw, readStaging } from "../raw.js";
import { cacheNames, cacheShape, tokenAt } from "./decoder.js";

const integersAt = (sizes, place) => ({ token: tokenAt(sizes, place), place, length: place + 1 });
const shapes = { token: [1, 1], place: [1], length: [] };

/** The cache grows by a token at a time. @returns {Promise<import("../networks/rows.js").Model>} */
export async function plainGenerator(ort, { file, sizes }) {
  const names = cacheNames(sizes);
  const preferredOutputLocation = Object.fromEntries(names.map(([, present]) => [present, "gpu-buffer"]));
  const session = await ort.InferenceSession.create(file, { ...sessionOptions, preferredOutputLocation });
  return {
    async infer() {
      const empty = () => new ort.Tensor(new Float32Array(), cacheShape(sizes, 0));
      const feeds = Object.fromEntries(names.map(([past]) => [past, empty()]));
      let outputs;
      for (let place = 0; place < sizes.tokens; place++) {
        for (const [name, value] of Object.entries(integersAt(sizes, place))) {
          feeds[name] = new ort.Tensor(Int32Array.of(value), shapes[name]);
        }
        outputs = await session.run(feeds);
        for (const [past, present] of names) {
          feeds[past].dispose();
          feeds[past] = outputs[present];
        }
      }
      for (const [past] of names) feeds[past].dispose();
      return outputs.logits.data;
    },
    dispose: () => session.release(),
  };
}

/**
 * The cache has its full length from the start and is written in place, so that one token's commands can be captured.
 * @returns {Promise<import("../networks/rows.js").Model>}
 */
export async function capturedGenerator(ort, { file, sizes }) {
  const session = await ort.InferenceSession.create(file, { ...onGpuOptions, enableGraphCapture: true });
  const owners = [];
  const onGpu = async (shape, dataType = "float32") => {
    owners.push(await libraryTensor(ort, [sizeOf(shape)]));
    return ort.Tensor.fromGpuBuffer(owners.at(-1).tensor.gpuBuffer, { dataType, dims: shape });
  };
  const feeds = {};
  const fetches = { logits: await onGpu([1, 1, sizes.words]) };
  for (const [name, shape] of Object.entries(shapes)) feeds[name] = await onGpu(shape, "int32");
  for (const [past, present] of cacheNames(sizes)) {
    feeds[past] = await onGpu(cacheShape(sizes, sizes.tokens));
    fetches[present] = feeds[past];
  }
  const raw = new Raw(await ort.env.webgpu.device);
  const staging = raw.staging(4 * sizes.words);
  return {
    async infer() {
      let logits;
      for (let place = 0; place < sizes.tokens; place++) {
        for (const [name, value] of Object.entries(integersAt(sizes, place))) {
          raw.queue.writeBuffer(feeds[name].gpuBuffer, 0, Int32Array.of(value));
        }
        await session.run(feeds, fetches);
        raw.submit((encoder) => encoder.copyBufferToBuffer(fetches.logits.gpuBuffer, 0, staging, 0, staging.size));
        logits = await readStaging(staging);
      }
      return logits;
    },
    async dispose() {
      await session.release();
      for (const owner of owners) {
        owner.tensor.dispose();
        await owner.session.release();
      }
      raw.freeAll();
    },
  };
}
