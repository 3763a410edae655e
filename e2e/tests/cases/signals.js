import { byHand, rows } from "./table.js";

const asImage = (m) => m.reshape([1, 1, 2, 3]);
const complex = (gpu) => gpu.tensor([1, 0, 2, 1, 0, 0, 0, -1], [4, 2]);
const root3 = Math.sqrt(3);

byHand("f32", {
  conv1d: [
    (m, gpu) => m.expandDims(1).conv1d(gpu.tensor([10, 1], [1, 1, 2]), { padding: [1, 0], stride: 2 }),
    [2, 1, 2],
    [3, 12, 4, 65],
  ],
  conv2d: [
    (m, gpu) => asImage(m).conv2d(gpu.tensor([10, 1], [1, 1, 1, 2]), { dilation: [1, 2] }),
    [1, 1, 2, 1],
    [32, 45],
  ],
  convTranspose2d: [
    (m, gpu) =>
      asImage(m).convTranspose2d(gpu.tensor([10, 1], [1, 1, 1, 2]), {
        stride: [1, 2],
        padding: [[1, 0], 1],
        outputPadding: [0, 1],
      }),
    [1, 1, 1, 5],
    [4, 60, 6, 50, 5],
  ],
  maxPool2d: [(m) => asImage(m).maxPool2d([1, 2], { stride: 1 }), [1, 1, 2, 2], [3, 2, 6, 6]],
  avgPool2d: [(m) => asImage(m).avgPool2d(2, { padding: [0, 1] }), [1, 1, 1, 2], [1.75, 3.5]],
  resize: [(m) => m.resize([4], { axes: 0 }), [4, 3], [3, 1, 2, 3.25, 2.25, 2.75, 3.75, 4.75, 4.25, 4, 6, 5]],
  fft: [(_, gpu) => complex(gpu).fft(), [4, 2], [3, 0, 3, -2, -1, 0, -1, 2]],
  ifft: [(_, gpu) => complex(gpu).ifft(), [4, 2], [0.75, 0, -0.25, 0.5, -0.25, 0, 0.75, -0.5]],
  rfft: [(m) => m.rfft(), [2, 2, 2], [6, 0, 1.5, root3 / 2, 15, 0, -1.5, -root3 / 2]],
  irfft: [(m) => m.rfft().irfft({ length: 3 }), [2, 3], rows.flat()],
  fft2: [(_, gpu) => complex(gpu).reshape([2, 2, 2]).fft2(), [2, 2, 2], [3, 0, -1, 0, 3, 2, -1, -2]],
  ifft2: [(_, gpu) => complex(gpu).reshape([2, 2, 2]).ifft2().mul(4), [2, 2, 2], [3, 0, -1, 0, 3, 2, -1, -2]],
  rfft2: [(m) => m.rfft2(), [2, 2, 2], [21, 0, 0, 0, -9, 0, 3, root3]],
  irfft2: [(m) => m.rfft2().irfft2({ length: 3 }), [2, 3], rows.flat()],
  complexMul: [(_, gpu) => complex(gpu).complexMul(gpu.tensor([1, 2])), [4, 2], [1, 2, 0, 5, 0, 0, 2, -1]],
  conj: [(_, gpu) => complex(gpu).conj(), [4, 2], [1, 0, 2, -1, 0, 0, 0, 1]],
});
