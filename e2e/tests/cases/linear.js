import { byHand } from "./table.js";

const definite = (gpu) => gpu.tensor([4, 2, 2, 10], [2, 2]);
const side = (gpu) => gpu.tensor([8, 22]);

byHand("f32", {
  einsum: [(m, gpu) => gpu.einsum("ij,kj->ik", m, m), [2, 2], [14, 28, 28, 77]],
  solve: [(_, gpu) => gpu.linalg.solve(definite(gpu), side(gpu)), [2], [1, 2]],
  solveTriangular: [(_, gpu) => gpu.linalg.solveTriangular(definite(gpu), side(gpu), { lower: true }), [2], [2, 1.8]],
  lstsq: [(m, gpu) => gpu.linalg.lstsq(m.transpose(), gpu.tensor([11, 13, 12])), [2], [1, 2]],
  inv: [(_, gpu) => gpu.linalg.inv(definite(gpu)), [2, 2], [10, -2, -2, 4].map((x) => x / 36)],
  det: [(_, gpu) => gpu.linalg.det(definite(gpu)), [], [36]],
  slogdet: [(_, gpu) => gpu.linalg.slogdet(definite(gpu)).logabsdet, [], [Math.log(36)]],
  cholesky: [(_, gpu) => gpu.linalg.cholesky(definite(gpu)), [2, 2], [2, 0, 1, 3]],
  qr: [(m, gpu) => gpu.linalg.qr(m).r, [2, 3], [5, 5.4, 5.2, 0, 2.8, 1.4]],
  eigh: [(_, gpu) => gpu.linalg.eigh(definite(gpu)).values, [2], [7 - Math.sqrt(13), 7 + Math.sqrt(13)]],
  svd: [(_, gpu) => gpu.linalg.svd(definite(gpu)).s, [2], [7 + Math.sqrt(13), 7 - Math.sqrt(13)]],
});
