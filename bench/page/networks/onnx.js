// Runs a graph in onnxruntime-web, from the bytes of an ONNX file.
import { onnx } from "onnx-proto";
import { Raw, readStaging } from "../raw.js";
import { Graph, sizeOf } from "./graph.js";

const { FLOAT, INT64 } = onnx.TensorProto.DataType;
const { INT, INTS } = onnx.AttributeProto.AttributeType;
export const sessionOptions = { executionProviders: ["webgpu"], logSeverityLevel: 3 };
export const onGpuOptions = { ...sessionOptions, preferredOutputLocation: "gpu-buffer" };

function declaration(name, shape) {
  const dim = shape.map((dimValue) => ({ dimValue }));
  return { name, type: { tensorType: { elemType: FLOAT, shape: { dim } } } };
}

function attribute([name, value]) {
  return Array.isArray(value) ? { name, type: INTS, ints: value } : { name, type: INT, i: value };
}

/** @param {Graph} graph */
export function modelFile(graph) {
  const node = graph.nodes.map(({ type, inputs, attributes, output }) => ({
    opType: type,
    name: output,
    input: inputs,
    output: [output],
    attribute: Object.entries(attributes).map(attribute),
  }));
  const initializer = graph.constants.map(({ name, shape, data }) => ({
    name,
    dims: shape,
    dataType: data instanceof BigInt64Array ? INT64 : FLOAT,
    rawData: new Uint8Array(data.buffer),
  }));
  const input = [declaration("x", graph.inputShape)];
  const output = [declaration(graph.output, graph.outputShape)];
  return onnx.ModelProto.encode({
    irVersion: 9,
    opsetImport: [{ domain: "", version: 20 }],
    graph: { name: "network", node, initializer, input, output },
  }).finish();
}

function trivialFile(shape) {
  const graph = new Graph(shape, shape);
  graph.node("Relu", ["x"]);
  return modelFile(graph);
}

/** Each `copy` of the library has its own memory and device. */
export async function start(copy) {
  const ort = await import(`/ort.webgpu.bundle.min.mjs?${copy}`);
  // Only a session makes it load its WebAssembly and open a device. This one is never run, and keeps the device open.
  await ort.InferenceSession.create(trivialFile([1]), sessionOptions);
  return ort;
}

/** @returns {Promise<import("./rows.js").Model>} */
export async function plainModel(ort, graph, file) {
  const session = await ort.InferenceSession.create(file, sessionOptions);
  return {
    async infer() {
      const outputs = await session.run({ x: new ort.Tensor(graph.input, graph.inputShape) });
      return outputs[graph.output].data;
    },
    dispose: () => session.release(),
  };
}

/**
 * Returns a tensor in a buffer of the library's own. It lets go of any other buffer after each run, although a
 * captured session is still bound to it, and the next run then often fails.
 */
export async function libraryTensor(ort, shape) {
  const session = await ort.InferenceSession.create(trivialFile(shape), onGpuOptions);
  const outputs = await session.run({ x: new ort.Tensor(new Float32Array(sizeOf(shape)), shape) });
  return { session, tensor: Object.values(outputs)[0] };
}

/**
 * Graph capture replays the first run's commands, so the input and the output stay in the same two buffers.
 * @returns {Promise<import("./rows.js").Model>}
 */
export async function capturedModel(ort, graph, file) {
  const session = await ort.InferenceSession.create(file, { ...onGpuOptions, enableGraphCapture: true });
  const input = await libraryTensor(ort, graph.inputShape);
  const output = await libraryTensor(ort, graph.outputShape);
  const raw = new Raw(await ort.env.webgpu.device);
  const staging = raw.staging(4 * sizeOf(graph.outputShape));
  return {
    async infer() {
      raw.queue.writeBuffer(input.tensor.gpuBuffer, 0, graph.input);
      await session.run({ x: input.tensor }, { [graph.output]: output.tensor });
      raw.submit((encoder) => encoder.copyBufferToBuffer(output.tensor.gpuBuffer, 0, staging, 0, staging.size));
      return readStaging(staging);
    },
    async dispose() {
      await session.release();
      for (const owner of [input, output]) {
        owner.tensor.dispose();
        await owner.session.release();
      }
      raw.freeAll();
    },
  };
}
