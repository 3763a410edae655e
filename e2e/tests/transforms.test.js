// The JavaScript face of vmap, jvp, vjp and jacobian. Package tensor checks them for each primitive.
import { equal, readAll, rejects, test, throws } from "./kit.js";

const rows = [
  [1, 2, 3],
  [4, 5, 6],
];

test("vmap maps trees along the axes that it is given", async (gpu) => {
  const m = gpu.tensor(rows);
  const f = ({ x, bias, unused }, scale, name) => ({ [name]: x.mul(scale).add(bias), sum: x.sum(), unused });
  const inAxes = [{ x: 1, bias: null, unused: 0 }, null, null];
  const mapped = gpu.vmap(f, { inAxes, outAxes: { y: -1, sum: 0, unused: 0 } });
  const { y, sum, unused } = mapped({ x: m, bias: gpu.tensor([10, 20]), unused: null }, 2, "y");
  equal([y.shape, unused], [[2, 3], null]);
  equal(await readAll(gpu, [y, sum]), [
    [12, 14, 16, 28, 30, 32],
    [5, 7, 9],
  ]);
});

test("a result that does not depend on the samples needs no axis for them", async (gpu) => {
  const [m, w] = [gpu.tensor(rows), gpu.tensor([1, 2])];
  const f = (row) => [row.sum(), w.mul(2)];
  const [sums, shared] = gpu.vmap(f, { outAxes: [0, null] })(m);
  equal([shared.shape, ...(await readAll(gpu, [sums, shared]))], [[2], [6, 15], [2, 4]]);
  throws(() => gpu.vmap(f, { outAxes: null })(m), "argument", "vmap: a result of shape [] depends on the samples");
});

test("vmap refuses what it cannot map", async (gpu) => {
  const m = gpu.tensor(rows);
  const same = (x) => x;
  throws(() => gpu.vmap(same)(m, 2), "argument", "null in inAxes");
  throws(() => gpu.vmap(same, { inAxes: [0, 0] })(m), "argument", "inAxes has [•,•] in the place of [•]");
  throws(() => gpu.vmap(same, { inAxes: [0.5] })(m), "argument", "whole number");
  throws(() => gpu.vmap(same, { inAxes: [null] })(m), "argument", "no argument is mapped");
  throws(() => gpu.vmap(same, { outAxes: 2 })(m), "argument", "no axis 2");
  throws(() => gpu.vmap(same, { in_axes: 1 }), "argument", "in_axes");
  throws(() => gpu.vmap(() => 1)(m), "argument", "result");
  throws(() => gpu.vmap(async (x) => x)(m), "argument", "synchronous");
  throws(() => gpu.vmap((x) => gpu.evaluate(x))(m), "argument", "one sample");
  throws(() => gpu.vmap((x) => gpu.explain(x))(m), "argument", "one sample");
  throws(() => gpu.vmap((x) => gpu.random.categorical(x))(m), "argument", "map over seeds");
  throws(() => gpu.vmap((x) => gpu.random.normal([3]).add(x))(m), "argument", "map over seeds");
  const noise = gpu.random.normal([3]);
  equal(gpu.vmap((x) => gpu.random.normal([3], { seed: 1 }).add(noise).add(x))(m).shape, [2, 3]);
  let reading;
  gpu.vmap((x) => {
    reading = gpu.readback(x);
    return x;
  })(m);
  await rejects(reading, "argument", "one sample");
});

test("jvp, vjp and jacobian take trees", async (gpu) => {
  const [a, b] = [gpu.tensor([1, 2]), gpu.tensor(3)];
  const f = (p, scale) => ({ product: p.a.mul(p.b).mul(scale), rest: [null, p.a.sum()] });
  const params = { a, b, none: null };
  const [value, tangent] = gpu.jvp(f, [params, b], [{ a, b: null, none: null }, gpu.tensor(1)]);
  equal(await readAll(gpu, [value.product, tangent.product, tangent.rest[1]]), [[9, 18], [12, 24], [3]]);

  const [result, pullback] = gpu.vjp(f, params, b);
  const [byParams, byScale] = pullback({ product: a, rest: null });
  equal(await readAll(gpu, [result.rest[1], byParams.a, byParams.b, byScale]), [[3], [9, 18], [15], [15]]);
  equal(byParams.none, null);
  throws(() => pullback({ product: a }), "argument", "the cotangent has");
  throws(() => pullback(a), "argument", "the cotangent has");
  throws(() => gpu.jvp(f, params, params), "argument", "array");
  throws(() => gpu.jvp((x) => x, [a], [b]), "argument", "a tangent has shape []");

  const { product, rest } = gpu.jacobian(f)(params, 2);
  equal([product.a.shape, product.b.shape, rest[0], rest[1].a.shape], [[2, 2], [2], null, [2]]);
  equal(await readAll(gpu, [product.a, product.b, rest[1].a, rest[1].b]), [[6, 0, 0, 6], [2, 4], [1, 1], [0]]);
});

test("a number stands for a tangent or a cotangent without axes", async (gpu) => {
  const x = gpu.tensor([1, 2]);
  const [, tangent] = gpu.jvp((scale) => x.mul(scale), [gpu.tensor(3)], [2]);
  const [, pullback] = gpu.vjp((p) => p.square().sum(), x);
  equal(await readAll(gpu, [tangent, pullback(0.5)[0]]), [
    [2, 4],
    [1, 2],
  ]);
  throws(() => gpu.jvp((p) => p, [x], [1]), "argument", "jvp: a tangent has shape []");
  throws(() => gpu.vjp((p) => p, gpu.arange(2)), "argument", "vjp: only f32 and f16");
  throws(() => gpu.jvp((p) => p, x, x), "argument", "not a Tensor");
});

test("jvp refuses a backward function that is not linear in its gradient", async (gpu) => {
  const x = gpu.tensor([1, -2]);
  const tangentBy = (backward) => gpu.jvp(gpu.vmap(gpu.customGrad((p) => p, backward)), [x], [x])[1];
  const nonlinear = [(g) => g.sign(), (g) => g.mul(g), (g) => g.div(g.norm()), (g) => g.greater(0).where(g, 0)];
  for (const backward of nonlinear) throws(() => tangentBy(backward), "argument", "linear in its gradient");
  const linear = (g, [p]) => {
    // What the gradient is not made of does not matter.
    g.norm();
    return p.less(0).where(g.div(p.abs()), g.mul(p.square()).negative());
  };
  equal(await gpu.readback(tangentBy(linear)), [-1, -1]);
});

test("a function may return more than what is differentiated", async (gpu) => {
  const x = gpu.tensor([1, 3]);
  const f = (p) => [p.square().sum(), { best: p.argmax(), name: "kept" }];
  const [[value, aux], gradient] = gpu.valueAndGrad(f, { hasAux: true })(x);
  const [again, alsoAux] = gpu.grad(f, { hasAux: true })(x);
  equal(await readAll(gpu, [value, aux.best, gradient, again, alsoAux.best]), [[10], [1], [2, 6], [2, 6], [1]]);
  equal(aux.name, "kept");
  throws(() => gpu.grad(f)(x), "argument", "hasAux");
  throws(() => gpu.grad((p) => p.sum(), { hasAux: true })(x), "argument", "[value, aux]");
});

test("trees hold null, and map goes over their leaves", async (gpu) => {
  const params = { layers: [{ w: gpu.tensor([1, 2]), bias: null }] };
  const gradient = gpu.grad(({ layers: [{ w }] }) => w.square().sum());
  const step = gpu.record((p) => gpu.tree.map((w, g) => w.sub(g), p, gradient(p)));
  for (const { layers } of [step(params), step(params)]) {
    equal([layers[0].bias, await gpu.readback(layers[0].w)], [null, [-1, -2]]);
  }
  equal(
    gpu.tree.map(({ shape }) => shape, params),
    { layers: [{ w: [2], bias: null }] },
  );
  throws(() => gpu.tree.map((a) => a, params, { layers: [] }), "argument", "arranged");
  throws(() => gpu.evaluate(null), "argument");
});

test("transforms compose with each other and with record", async (gpu) => {
  const doubled = gpu.customGrad(
    (x) => x.square(),
    (g, [x]) => g.mul(x).mul(2),
  );
  const cube = gpu.record((x) => doubled(x).mul(x).sum());
  const hessians = gpu.record(gpu.vmap(gpu.jacobian(gpu.grad(cube))));
  equal(await gpu.readback(hessians(gpu.tensor([[1, 2]]))), [6, 0, 0, 12]);
  equal(await gpu.readback(hessians(gpu.tensor([[3, 4]]))), [18, 0, 0, 24]);
  equal(await gpu.readback(gpu.grad((m) => gpu.vmap(cube)(m).sum())(gpu.tensor([[1], [2]]))), [3, 12]);
});

test("transforms leave nothing behind, and a pullback lives as a tensor does", async (gpu) => {
  const square = (x) => gpu.evaluate(x.square());
  const pullback = gpu.scope(() => gpu.vjp(square, gpu.tensor([1, 2]))[1]);
  const gradient = gpu.scope(() => pullback(gpu.ones(2))[0]);
  equal(await gpu.readback(gradient), [2, 4]);
  gradient.dispose();
  pullback.dispose();
  gpu.scope(() => {
    const x = gpu.tensor(rows);
    throws(() => pullback(x), "disposed", "pullback");
    gpu.vjp(square, x);
    gpu.jvp(square, [x], [x]);
    gpu.vmap(gpu.jacobian((row) => row.square()))(x);
    throws(() => gpu.vjp((y) => square(y).reshape(5), x), "argument");
    throws(() => gpu.jvp(square, [x], [x.sum()]), "argument");
  });
  await gpu.synchronize();
  equal(gpu.stats().liveBytes, 0);
});
