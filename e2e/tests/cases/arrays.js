import { byHand, rows, total } from "./table.js";

const logSumExp = (row) => Math.log(total(row.map(Math.exp)));
const byRow = (fn) => rows.flatMap((row) => row.map((x) => fn(x, row)));

const asImage = (m) => m.reshape([1, 1, 2, 3]);

byHand("f32", {
  reshape: [(m) => m.reshape([-1, 2]), [3, 2], [3, 1, 2, 4, 6, 5]],
  transpose: [(m) => m.transpose([1, 0]), [3, 2], [3, 4, 1, 6, 2, 5]],
  broadcastTo: [(m) => m.slice(null, [0, 1]).broadcastTo([2, 2]), [2, 2], [3, 3, 4, 4]],
  expandDims: [(m) => m.expandDims(1), [2, 1, 3], rows.flat()],
  squeeze: [(m) => asImage(m).squeeze(0), [1, 2, 3], rows.flat()],
  flip: [(m) => m.flip(1), [2, 3], [2, 1, 3, 5, 6, 4]],
  slice: [(m) => m.slice(-1, [null, null, 2]), [2], [4, 5]],
  pad: [(m) => m.slice(0).pad([[1, 2]], 9), [6], [9, 3, 1, 2, 9, 9]],
  gather: [(m) => m.gather([2, 0], 1), [2, 2], [2, 3, 5, 4]],
  takeAlongAxis: [(m) => m.takeAlongAxis([[1, 0, 1]], 0), [1, 3], [4, 1, 5]],
  scatterAdd: [(m) => m.scatterAdd([2, 2, 0], 10, 1), [2, 3], [13, 1, 22, 14, 6, 25]],
  compact: [(m) => m.compact(m.mod(2).equal(0)).values, [6], [2, 4, 6, 0, 0, 0]],
  sum: [(m) => m.sum(0, { keepDims: true }), [1, 3], [7, 7, 7]],
  prod: [(m) => m.prod(1), [2], [6, 120]],
  mean: [(m) => m.mean(), [], [3.5]],
  max: [(m) => m.max(-1), [2], [3, 6]],
  min: [(m) => m.min(-1), [2], [1, 4]],
  logsumexp: [(m) => m.logsumexp(1), [2], rows.map(logSumExp)],
  variance: [(m) => m.variance(0, { ddof: 1, keepDims: true }), [1, 3], [0.5, 12.5, 4.5]],
  softmax: [(m) => m.softmax(), [2, 3], byRow((x, row) => Math.exp(x - logSumExp(row)))],
  logSoftmax: [(m) => m.logSoftmax(), [2, 3], byRow((x, row) => x - logSumExp(row))],
  layerNorm: [(m) => m.layerNorm(-1, { epsilon: 10 / 3 }), [2, 3], [0.5, -0.5, 0, -0.5, 0.5, 0]],
  cumsum: [(m) => m.cumsum(1), [2, 3], [3, 4, 6, 4, 10, 15]],
  sort: [(m) => m.sort(-1, { descending: true }), [2, 3], [3, 2, 1, 6, 5, 4]],
  topk: [(m) => m.topk(2).values, [2, 2], [3, 2, 6, 5]],
  matmul: [(m) => m.matmul(m.transpose()), [2, 2], [14, 28, 28, 77]],
  zeros: [(_, gpu) => gpu.zeros([1, 2]), [1, 2], [0, 0]],
  linspace: [(_, gpu) => gpu.linspace(1, -1, 5), [5], [1, 0.5, 0, -0.5, -1]],
  eye: [(_, gpu) => gpu.eye(2, 3), [2, 3], [1, 0, 0, 0, 1, 0]],
  concat: [(m, gpu) => gpu.concat([m, m.slice(null, [0, 1])], 1), [2, 4], [3, 1, 2, 3, 4, 6, 5, 4]],
  stack: [(m, gpu) => gpu.stack([m.slice(1), m.slice(0)], 1), [3, 2], [4, 3, 6, 1, 5, 2]],
});
byHand("i32", {
  cast: [(m) => m.sub(3.5).cast("i32"), [2, 3], [0, -2, -1, 0, 2, 1]],
  argmax: [(m) => m.argmax(1), [2], [0, 1]],
  argmin: [(m) => m.argmin(), [], [1]],
  argsort: [(m) => m.argsort(), [2, 3], [1, 2, 0, 0, 2, 1]],
  full: [(_, gpu) => gpu.full(2, -7, { dtype: "i32" }), [2], [-7, -7]],
  arange: [(_, gpu) => gpu.arange(7, 0, -3), [3], [7, 4, 1]],
});
byHand("u32", {
  histogram: [(m) => m.histogram({ bins: 3, range: [0, 6] }), [3], [1, 2, 3]],
  ones: [(_, gpu) => gpu.ones(2, { dtype: "u32" }), [2], [1, 1]],
});
byHand("bool", {
  any: [(m) => m.greater(4).any(0), [3], [0, 1, 1]],
  all: [(m) => m.greater(1).all(1), [2], [0, 1]],
});
