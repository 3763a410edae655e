// Runs a graph with the calls that a user of Weft's tensors would write.
import { median } from "../measure.js";

const operations = {
  Add: ([a, b]) => a.add(b),
  Clip: ([x, low, high]) => x.clip(low, high),
  Concat: (parts, { axis }, gpu) => gpu.concat(parts, axis),
  Conv: ([x, filters, bias], { strides, pads, group }) =>
    x.conv2d(filters, { stride: strides, padding: pads[0], groups: group }).add(bias.reshape([-1, 1, 1])),
  Div: ([a, b]) => a.div(b),
  Gelu: ([x]) => x.gelu(),
  GlobalAveragePool: ([x]) => x.mean([2, 3]),
  LayerNormalization: ([x, scale, shift], { axis }) => x.layerNorm(axis).mul(scale).add(shift),
  MatMul: ([a, b]) => a.matmul(b),
  MaxPool: ([x], { kernel_shape, strides, pads }) => x.maxPool2d(kernel_shape, { stride: strides, padding: pads[0] }),
  Mul: ([a, b]) => a.mul(b),
  Pow: ([x, exponent]) => (exponent === 2 ? x.square() : x.pow(exponent)),
  ReduceMean: ([x, axes]) => x.mean(axes, { keepDims: true }),
  Relu: ([x]) => x.relu(),
  Reshape: ([x, shape]) => x.reshape(shape),
  Sigmoid: ([x]) => x.sigmoid(),
  Softmax: ([x], { axis }) => x.softmax(axis),
  Sqrt: ([x]) => x.sqrt(),
  Transpose: ([x], { perm }) => x.transpose(perm),
};

function operand(gpu, { shape, data }) {
  if (data instanceof BigInt64Array) return Array.from(data, Number);
  return shape.length === 0 ? data[0] : gpu.tensor(data, shape);
}

/** Uploads the weights, and returns the function from the input tensor to the output tensor. */
export function upload(gpu, graph) {
  const constants = new Map(graph.constants.map((constant) => [constant.name, operand(gpu, constant)]));
  return (x) => {
    const values = new Map([["x", x]]);
    for (const { type, inputs, attributes, output } of graph.nodes) {
      const operands = inputs.map((name) => values.get(name) ?? constants.get(name));
      values.set(output, operations[type](operands, attributes, gpu));
    }
    return values.get(graph.output);
  };
}

/** Returns a promise of the output. It is in an array, because a scope refuses a function that gives a promise. */
function infer(gpu, graph, forward) {
  return gpu.scope(() => [gpu.readback(forward(gpu.tensor(graph.input, graph.inputShape)))])[0];
}

/** @returns {import("./rows.js").Model} */
export function weftModel(gpu, graph, forward) {
  return {
    infer: () => infer(gpu, graph, forward),
    async details() {
      const cpuTimes = [];
      const dispatches = [];
      for (let i = 0; i < 7; i++) {
        const before = gpu.stats().dispatches;
        const start = performance.now();
        const output = infer(gpu, graph, forward);
        cpuTimes.push(performance.now() - start);
        await output;
        dispatches.push(gpu.stats().dispatches - before);
      }
      // Tuning in the background adds dispatches to some runs.
      return { dispatches: Math.min(...dispatches), cpuMs: median(cpuTimes) };
    },
  };
}

/** Goes from the weights in memory to the first output, and says where the time went. */
export async function firstResult(gpu, graph) {
  const start = performance.now();
  const forward = upload(gpu, graph);
  const uploaded = performance.now();
  let built;
  const pending = infer(gpu, graph, (x) => {
    const y = forward(x);
    built = performance.now();
    return y;
  });
  const asked = performance.now();
  const output = await pending;
  const details = {
    shaders: gpu.stats().compiles,
    uploadingMs: uploaded - start,
    buildingMs: built - uploaded,
    readbackCallMs: asked - built,
    waitingMs: performance.now() - asked,
  };
  return { output, details };
}
