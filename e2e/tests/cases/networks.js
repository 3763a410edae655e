import { byHand, rows } from "./table.js";

const each = (fn) => rows.flat().map((x) => fn(x - 3));
const weight = 1 / (1 + Math.exp(-14 / 8));

byHand("f32", {
  silu: [(m) => m.sub(3).silu(), [2, 3], each((x) => x / (1 + Math.exp(-x)))],
  softplus: [(m) => m.sub(3).softplus(), [2, 3], each((x) => Math.log1p(Math.exp(x)))],
  leakyRelu: [(m) => m.sub(3).leakyRelu(), [2, 3], each((x) => (x > 0 ? x : x / 100))],
  rmsNorm: [(m) => m.rmsNorm(0, { epsilon: 0 }).slice(null, 0), [2], [0.6 * Math.SQRT2, 0.8 * Math.SQRT2]],
  crossEntropy: [(m) => m.log().crossEntropy([0, 2]), [2], [Math.log(2), Math.log(3)]],
  attention: [
    (m, gpu) => gpu.attention(m.slice([0, 1]), m, m.slice(null, [0, 1]), { scale: 1 / 8 }),
    [1, 1],
    [3 + weight],
  ],
  update: [(m, gpu) => m.update(gpu.tensor([7, 8]), [-1, 1]), [2, 3], [3, 1, 2, 4, 7, 8]],
  dynamicSlice: [(m) => m.dynamicSlice([0, m.argmin()], [2, 2]), [2, 2], [1, 2, 6, 5]],
});
