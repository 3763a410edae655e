import { byHand } from "./table.js";

byHand("f32", {
  split: [(m, gpu) => gpu.concat([m.split(3, 1)[2], m.split([1, 2], -1)[0]], 1), [2, 2], [2, 3, 5, 4]],
  tile: [(m) => m.slice(0).tile([2, 2]), [2, 6], [3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2]],
  repeat: [(m) => m.repeat([2, 0, 1], 1).slice(1).repeat(2), [6], [4, 4, 4, 4, 5, 5]],
  roll: [(m) => m.roll([1, -1], [0, 1]).roll(1), [2, 3], [3, 6, 5, 4, 1, 2]],
  swapaxes: [(m) => m.swapaxes(0, -1), [3, 2], [3, 4, 1, 6, 2, 5]],
  tril: [(m) => m.tril(), [2, 3], [3, 0, 0, 4, 6, 0]],
  triu: [(m) => m.triu(1), [2, 3], [0, 1, 2, 0, 0, 5]],
  diagonal: [(m) => m.diagonal(1), [2], [1, 5]],
  oneHot: [(m) => m.slice(0).cast("i32").oneHot(3), [3, 3], [0, 0, 0, 0, 1, 0, 0, 0, 1]],
  scatter: [(m, gpu) => m.scatter([2, 0, 2], gpu.tensor([7, 8, 9]), 1), [2, 3], [8, 1, 9, 8, 6, 9]],
  scatterMin: [(m, gpu) => m.scatterMin([1, 1], gpu.tensor([[5], [4.5]])), [2, 3], [3, 1, 2, 4, 4.5, 4.5]],
  scatterMax: [(m) => m.scatterMax([0], 2.5), [2, 3], [3, 2.5, 2.5, 4, 6, 5]],
  sortKeyVal: [(m) => m.cast("u32").sortKeyVal(m.mul(10), -1, { bits: 2 }).values, [2, 3], [10, 20, 30, 40, 60, 50]],
  categorical: [
    (m, gpu) => m.slice(1).gather(gpu.random.categorical(m.mul(99), { shape: [2, 2] })),
    [2, 2],
    [4, 6, 4, 6],
  ],
  permutation: [(m, gpu) => gpu.random.permutation(m, { axis: 1, seed: 1 }).sort(), [2, 3], [1, 2, 3, 4, 5, 6]],
  std: [(m) => m.std(0), [3], [0.5, 2.5, 1.5]],
  norm: [(m) => m.norm(0, { keepDims: true }).add(m.norm(undefined, { ord: 1 })), [1, 3], [26, 27.0828, 26.3852]],
});
byHand("i32", {
  searchsorted: [(m) => m.sort().searchsorted(m, { side: "right" }), [2, 3], [3, 1, 2, 1, 3, 2]],
  randint: [(_, gpu) => gpu.random.randint(2, -4, -3), [2], [-4, -4]],
});
byHand("u32", {
  bitcast: [(m) => m.slice(0).bitcast("u32"), [3], [0x40400000, 0x3f800000, 0x40000000]],
});
