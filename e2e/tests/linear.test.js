// Package tensor tries the edges of linear algebra. These are about its JavaScript face.
import { fit, predict } from "../../examples/regression.js";
import { assert, close, equal, range, readAll, test, throws } from "./kit.js";

test("the regression example finds the causes behind its measurements", async (gpu) => {
  // Six measurements are mixtures of two causes, and so is the target.
  const causes = (i) => [3 * Math.sin(i), Math.cos(2.3 * i)];
  const measured = ([a, b]) => range(6, (j) => 10 + a * Math.cos(j) + b * (j - 2));
  const target = ([a, b]) => 5 + 2 * a - 4 * b;
  const all = range(30, causes);
  const model = fit(gpu, gpu.tensor(all.map(measured)), gpu.tensor(all.map(target)), 2);
  const [explained, components] = await readAll(gpu, [model.explained, model.components]);
  assert(explained[0] > explained[1]);
  close([explained[0] + explained[1], Math.hypot(...components.slice(6))], [1, 1]);
  const unseen = [causes(100), causes(101)];
  close(await gpu.readback(predict(model, gpu.tensor(unseen.map(measured)))), unseen.map(target), 1e-4);
});

test("linear algebra is recorded, mapped and differentiated", async (gpu) => {
  const slope = gpu.grad((a) => gpu.linalg.slogdet(a).logabsdet);
  const recorded = gpu.record((a, scale) => gpu.vmap(slope)(a.mul(scale)));
  const a = gpu.tensor([2, 0, 0, 4, 0, 1, 2, 0], [2, 2, 2]);
  close(await gpu.readback(recorded(a, 1)), [0.5, 0, 0, 0.25, 0, 1, 0.5, 0]);
  close(await gpu.readback(recorded(a, 0.5)), [1, 0, 0, 0.5, 0, 2, 1, 0]);
});

test("a replay of a factorisation in blocks starts afresh", async (gpu) => {
  const n = 40;
  const residual = gpu.record((a, b) => {
    const l = gpu.linalg.cholesky(a);
    const y = gpu.linalg.solveTriangular(l, b, { lower: true });
    return gpu.linalg.solveTriangular(l, y, { lower: true, transpose: true }).sub(gpu.linalg.solve(a, b));
  });
  for (const decay of [0.5, -0.3]) {
    const a = gpu.tensor(range(n, (i) => range(n, (j) => decay ** Math.abs(i - j))));
    close(await gpu.readback(residual(a, gpu.tensor(range(n, Math.sin)))), Array(n).fill(0));
  }
});

test("linear algebra keeps f16, and widens other types", (gpu) => {
  const types = gpu.info.features.includes("shader-f16") ? ["bool", "i32", "f16"] : ["bool", "i32"];
  for (const dtype of types) {
    const m = gpu.eye(2, 2, { dtype });
    equal([gpu.linalg.svd(m).s.dtype, gpu.einsum("ij,jk", m, m).dtype], [dtype === "f16" ? "f16" : "f32", dtype]);
    equal(gpu.linalg.solve(m, gpu.ones([2])).dtype, "f32");
  }
});

test("linear algebra names its results, and refuses what it cannot use", (gpu) => {
  const { linalg } = gpu;
  const m = gpu.eye(2);
  const names = [linalg.slogdet(m), linalg.qr(m), linalg.eigh(m), linalg.svd(m)].flatMap(Object.keys);
  equal(names, ["sign", "logabsdet", "q", "r", "values", "vectors", "u", "s", "vh"]);
  throws(() => linalg.svd(m, { fullMatrices: true }), "argument");
  throws(() => linalg.solveTriangular(m, m, { upper: true }), "argument", "lower");
  throws(() => linalg.solve(m, [1, 2]), "argument", "a tensor");
  throws(() => linalg.inv(gpu.ones([2, 3])), "argument", "square");
  throws(() => gpu.einsum(m, m), "argument", "a string");
  throws(() => gpu.einsum("ij,jk", [m, m]), "argument", "a tensor");
  throws(() => gpu.einsum("ij"), "argument", "there are 0");
  throws(() => gpu.einsum("iλ", m), "argument", "letters");
  throws(() => gpu.einsum("ij".padEnd(5000), m), "limit", "4096");
});
