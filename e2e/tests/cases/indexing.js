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
  std: [(m) => m.std(0), [3], [0.5, 2.5, 1.5]],
  norm: [(m) => m.norm(0, { keepDims: true }).add(m.norm(undefined, { ord: 1 })), [1, 3], [26, 27.0828, 26.3852]],
});
byHand("u32", {
  bitcast: [(m) => m.slice(0).bitcast("u32"), [3], [0x40400000, 0x3f800000, 0x40000000]],
});
