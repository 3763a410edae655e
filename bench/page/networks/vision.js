// Image classifiers, with batch normalisation folded into the convolutions.
import { Graph } from "./graph.js";

const classes = 1000;

function convolve(graph, x, from, to, { size = 1, stride = 1, group = 1 } = {}) {
  const filters = graph.weights([to, from / group, size, size], (from / group) * size * size);
  const pads = Array(4).fill(Math.floor(size / 2));
  return graph.node("Conv", [x, filters, graph.bias(to)], { strides: [stride, stride], pads, group });
}

function classify(graph, x, batch, channels) {
  const pooled = graph.reshape(graph.node("GlobalAveragePool", [x]), [batch, channels]);
  graph.linear(pooled, channels, classes);
}

/** `blocks` counts the bottleneck blocks of each stage. */
export function resnet50({ batch, side = 224, blocks = [3, 4, 6, 3] }) {
  const graph = new Graph([batch, 3, side, side], [batch, classes]);
  const relu = (x) => graph.node("Relu", [x]);
  let channels = 64;
  let x = relu(convolve(graph, "x", 3, channels, { size: 7, stride: 2 }));
  x = graph.node("MaxPool", [x], { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] });
  for (const [stage, count] of blocks.entries()) {
    const narrow = 64 * 2 ** stage;
    const wide = 4 * narrow;
    for (let block = 0; block < count; block++) {
      const stride = stage > 0 && block === 0 ? 2 : 1;
      let y = relu(convolve(graph, x, channels, narrow));
      y = relu(convolve(graph, y, narrow, narrow, { size: 3, stride }));
      y = convolve(graph, y, narrow, wide);
      const shortcut = block === 0 ? convolve(graph, x, channels, wide, { stride }) : x;
      x = relu(graph.add(y, shortcut));
      channels = wide;
    }
  }
  classify(graph, x, batch, channels);
  return graph;
}

const mobileStages = [
  { expansion: 1, outputs: 16, blocks: 1, firstStride: 1 },
  { expansion: 6, outputs: 24, blocks: 2, firstStride: 2 },
  { expansion: 6, outputs: 32, blocks: 3, firstStride: 2 },
  { expansion: 6, outputs: 64, blocks: 4, firstStride: 2 },
  { expansion: 6, outputs: 96, blocks: 3, firstStride: 1 },
  { expansion: 6, outputs: 160, blocks: 3, firstStride: 2 },
  { expansion: 6, outputs: 320, blocks: 1, firstStride: 1 },
];

export function mobileNetV2({ batch, side = 224, stages = mobileStages.length }) {
  const graph = new Graph([batch, 3, side, side], [batch, classes]);
  const relu6 = (x) => graph.node("Clip", [x, graph.number(0), graph.number(6)]);
  let channels = 32;
  let x = relu6(convolve(graph, "x", 3, channels, { size: 3, stride: 2 }));
  for (const { expansion, outputs, blocks, firstStride } of mobileStages.slice(0, stages)) {
    for (let block = 0; block < blocks; block++) {
      const wide = channels * expansion;
      const stride = block === 0 ? firstStride : 1;
      let y = expansion > 1 ? relu6(convolve(graph, x, channels, wide)) : x;
      y = relu6(convolve(graph, y, wide, wide, { size: 3, stride, group: wide }));
      y = convolve(graph, y, wide, outputs);
      x = block === 0 ? y : graph.add(x, y);
      channels = outputs;
    }
  }
  const features = 1280;
  classify(graph, relu6(convolve(graph, x, channels, features)), batch, features);
  return graph;
}
