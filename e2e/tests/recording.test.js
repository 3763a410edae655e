// What varies between replays, and what a refusal leaves behind.
import { assert, close, equal, floats, range, readAll, scaleSource, test, throws } from "./kit.js";

test("a buffer is an argument in one place and fixed in another", async (gpu) => {
  const [base, other] = await Promise.all([100, 1].map((n) => gpu.upload(floats(n))));
  const f = gpu.record((b) => gpu.tensor(b).sub(gpu.tensor(base)));
  equal(await readAll(gpu, [f(base), f(other), f(base)]), [[0], [-99], [0]]);
  gpu.write(base, [50]);
  equal(await gpu.readback(f(other)), [-49]);

  const pair = gpu.record((a, b) => gpu.tensor(a).sub(gpu.tensor(b)));
  equal(await readAll(gpu, [pair(base, base), pair(base, other)]), [[0], [49]]);

  const scale = await gpu.compile(scaleSource);
  const double = gpu.record((y) => void gpu.dispatch(scale, { x: base, y, params: { factor: 2 } }, { threads: 1 }));
  double(base);
  double(other);
  equal(await readAll(gpu, [base, other]), [[100], [200]]);
});

test("a tensor is an argument in one place and fixed in another", async (gpu) => {
  for (const base of [gpu.tensor([100]), gpu.tensor([50]).mul(2)]) {
    const f = gpu.record((x) => x.sub(base));
    equal(await readAll(gpu, [f(base), f(gpu.tensor([1]))]), [[0], [-99]]);
  }
  const pair = gpu.record(({ a, b }) => a.sub(b));
  const [a, b] = [gpu.tensor([5]), gpu.tensor([3])];
  equal(await readAll(gpu, [pair({ a, b: a }), pair({ a, b }), pair({ b: a, a: b })]), [[0], [2], [-2]]);
});

test("a recorded number is a uniform, or a member of one", async (gpu) => {
  const kernel = await gpu.compile(`
    struct Params { count: u32, shift: i32, pair: vec2f }
    @group(0) @binding(0) var<uniform> rate: f32;
    @group(0) @binding(1) var<uniform> whole: u32;
    @group(0) @binding(2) var<uniform> params: Params;
    @group(0) @binding(3) var<storage, read_write> out: array<i32>;
    @compute @workgroup_size(1)
    fn main() {
      out[0] = i32(rate * 4);
      out[1] = i32(whole);
      out[2] = i32(params.count) + params.shift;
      out[3] = i32(params.pair.x + params.pair.y * 4);
    }`);
  const out = await gpu.alloc({ type: "i32", length: 4 });
  const f = gpu.record((rate, { count, shift }) => {
    const params = { count, shift, pair: [100, rate] };
    gpu.dispatch(kernel, { rate, whole: count, params, out }, { threads: 1 });
  });
  f(1, { count: 2, shift: 3 });
  equal(await gpu.readback(out), [4, 2, 5, 104]);
  f(0.25, { count: 20000001, shift: -2 });
  const last = [1, 20000001, 19999999, 101];
  equal(await gpu.readback(out), last);
  for (const count of [0.5, -1, 2 ** 32, Number.NaN]) throws(() => f(9, { count, shift: 0 }), "argument", "u32");
  equal(await gpu.readback(out), last);
});

test("a recorded number is a count of threads", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [x, y] = await Promise.all([floats(1, 1, 1), floats(0, 0, 0)].map((data) => gpu.upload(data)));
  const f = gpu.record((n) => void gpu.dispatch(scale, { x, y, params: { factor: n } }, { threads: n }));
  for (const n of [2, 1]) f(n);
  equal(await gpu.readback(y), [1, 2, 0]);
  throws(() => f(1.5), "argument");
});

test("a recorded number is an index", async (gpu) => {
  const m = gpu.tensor(range(6), [3, 2]);
  let runs = 0;
  const f = gpu.record((i) => {
    runs++;
    return [m.slice(i), m.transpose().slice(1, i), m.gather(i), gpu.zeros(3).scatterAdd(i, 1)];
  });
  equal(await readAll(gpu, f(0)), [[0, 1], [1], [0, 1], [1, 0, 0]]);
  equal(await readAll(gpu, f(2)), [[4, 5], [5], [4, 5], [0, 0, 1]]);
  equal(await readAll(gpu, f(-2)), [[2, 3], [3], [2, 3], [0, 1, 0]]);
  equal(runs, 1);
  for (const outside of [3, -4, 0.5]) throws(() => f(outside), "argument", "outside");

  throws(() => gpu.record((i) => m.gather(i.add(1)))(0), "argument", "cast them first");
  const next = gpu.record((i) => m.gather(i.cast("i32").add(1)));
  equal(await readAll(gpu, [next(0), next(1)]), [
    [2, 3],
    [4, 5],
  ]);
});

test("a recorded number takes its type as a plain one does", async (gpu) => {
  const big = gpu.tensor(new Int32Array([20000001]));
  const calls = [
    (n) => big.add(n),
    (n) => big.cast("u32").maximum(n),
    (n) => gpu.record((inner) => big.sub(inner))(n),
    (n) => big.equal(n),
    (n) => big.less(n),
    (n) => big.greater(n),
    (n) => gpu.where(big.less(0), big, n),
  ];
  for (const call of calls) {
    const f = gpu.record(call);
    for (const n of [1, 20000001, 20000002, 0.5, 20000000.5, 20000001.5, 3]) {
      const [got, want] = [f(n), call(n)];
      equal(
        [`${call} of ${n}`, got.dtype, await gpu.readback(got)],
        [`${call} of ${n}`, want.dtype, await gpu.readback(want)],
      );
    }
  }
  equal(await gpu.readback(gpu.record((n) => big.add(n))(1)), new Int32Array([20000002]));
  const first = gpu.record((n) => [n.sub(big), n.equal(big), n.greater(big), n.cast("i32")]);
  equal(await readAll(gpu, first(20000003)), [[2], [0], [1], [20000003]]);
  equal(await readAll(gpu, first(20000000.5).slice(1)), [[0], [0], [20000000]]);
});

test("a recorded number is a seed, and never a fraction", async (gpu) => {
  const draw = (seed) => gpu.random.uniform(4, { seed });
  const f = gpu.record(draw);
  const seen = new Set();
  for (const seed of [0, 1, 20000000, 20000001, 2 ** 32, 2 ** 32 + 1]) {
    const [got, want] = await readAll(gpu, [f(seed), draw(seed)]);
    equal(got, want);
    seen.add(got.join());
  }
  equal(seen.size, 6);
  for (const call of [f, gpu.record(draw), draw]) {
    for (const seed of [0.5, -1, Number.NaN]) throws(() => call(seed), "argument", "whole number");
  }
  const derived = gpu.record((time) => draw(time.mul(0.5)));
  const drawn = await readAll(
    gpu,
    [0, 0.5, 1].map((time) => derived(time)),
  );
  equal(new Set(drawn.map(String)).size, 3);
});

test("a recorded number is no JavaScript number", (gpu) => {
  const x = gpu.ones(2);
  const uses = [(n) => n * 0.5, (n) => n + 1, (n) => -n, (n) => (n > 1 ? 1 : 0), Math.sqrt, (n) => n.mul(2) * 2];
  for (const use of uses) throws(() => gpu.record((n) => x.mul(use(n)))(2), "argument", "number");
  throws(() => gpu.record((n) => x.mul(n.mul(2) + 1))(2), "argument");
  for (const asSize of [(n) => gpu.zeros(n), (n) => x.sum(n), (n) => gpu.arange(0, n), (n) => x.slice([n])]) {
    throws(() => gpu.record(asSize)(0), "argument");
  }
});

test("a call that is refused during capture fails the recording", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [x, y, gone] = await Promise.all([1, 2, 3].map((n) => gpu.upload(floats(n))));
  const integers = await gpu.upload(new Int32Array(1));
  gone.dispose();
  const params = { factor: 5 };
  const refused = [
    ["argument", () => gpu.dispatch(scale, { x, y }, { threads: 1 })],
    ["argument", () => gpu.dispatch(scale, { x, y, params: { factr: 1 } }, { threads: 1 })],
    ["argument", () => gpu.dispatch(scale, { x: integers, y, params }, { threads: 1 })],
    ["argument", () => gpu.dispatch(scale, { x, y, params }, { threads: -1 })],
    ["disposed", () => gpu.dispatch(scale, { x: gone, y, params }, { threads: 1 })],
    ["argument", () => gpu.write(y, [1, 2])],
    ["argument", () => gpu.copy(gpu.ones(2), y)],
    ["disposed", () => gpu.clear(gone)],
  ];
  for (const [code, call] of refused) {
    const f = gpu.record(() => {
      gpu.dispatch(scale, { x, y, params }, { threads: 1 });
      call().catch(() => undefined);
    });
    throws(f, code);
    throws(f, code);
  }
  equal(await gpu.readback(y), [2]);
});

test("a recording that fails has no effect", async (gpu) => {
  const optimizer = gpu.optim.sgd(gpu.tensor([10]), { learningRate: 1, momentum: 0.5 });
  const { params } = optimizer;
  const buffer = await gpu.upload(floats(1));
  const gradient = gpu.tensor([1]);
  const stepThen = (end) =>
    gpu.record(() => {
      optimizer.step(gradient);
      gpu.write(buffer, [2]);
      return end();
    });
  const { liveBytes } = gpu.stats();
  const ends = [() => "done", () => ({ loss: 1 }), async () => undefined, () => params.add(gpu.ones([2]).sum(3))];
  for (const end of ends) throws(stepThen(end), "argument");
  equal(gpu.stats().liveBytes, liveBytes);
  equal(await readAll(gpu, [params, optimizer.params, buffer]), [[10], [10], [1]]);
  stepThen(() => undefined)();
  equal(await readAll(gpu, [optimizer.params, buffer]), [[9], [2]]);
});

test("a replay that is refused has no effect", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const optimizer = gpu.optim.sgd(gpu.tensor([10]), { learningRate: 1 });
  const [counter, early, late, spare] = await Promise.all([1, 2, 3, 4].map((n) => gpu.upload(floats(n))));
  const f = gpu.record((gradient, y) => {
    optimizer.step(gradient);
    gpu.dispatch(scale, { x: counter, y: counter, params: { factor: 2 } }, { threads: 1 });
    gpu.copy(late, y);
  });
  const [gradient, gone] = [gpu.tensor([1]), gpu.tensor([1])];
  f(gradient, early);
  const { params } = optimizer;
  for (const resource of [gone, early]) resource.dispose();
  throws(() => f(gone, spare), "disposed");
  throws(() => f(gradient, early), "disposed");
  throws(() => f(gradient, "text"), "argument");
  throws(() => f(gpu.ones(2), spare), "argument", "does not fit");
  late.dispose();
  throws(() => f(gradient, spare), "disposed");
  equal(await readAll(gpu, [params, optimizer.params, counter, spare]), [[9], [9], [2], [4]]);
});

test("an optimiser's step that is refused has no effect", async (gpu) => {
  const one = gpu.tensor([1]);
  const optimizer = gpu.optim.adam({ a: one, b: one }, { learningRate: 0.25 });
  const { params } = optimizer;
  const [big, gone] = [gpu.tensor([-100]), gpu.tensor([1])];
  gone.dispose();
  for (const b of [gpu.ones(2), 1, null, [one]]) throws(() => optimizer.step({ a: big, b }), "argument");
  throws(() => optimizer.step({ a: big }), "argument", "arranged");
  throws(() => optimizer.step({ a: big, b: gone }), "disposed");
  for (const learningRate of ["1", one, Number.NaN, Number.POSITIVE_INFINITY]) {
    throws(() => optimizer.step({ a: big, b: big }, { learningRate }), "argument");
  }
  equal(await readAll(gpu, [params.a, params.b]), [[1], [1]]);
  // Only Adam's first step is as long as the rate, whatever the gradient.
  close(await gpu.readback(optimizer.step({ a: gpu.tensor([3]), b: one }).a), [0.75]);
});

test("an optimiser takes 5000 parameters", async (gpu) => {
  const first = range(5000, (i) => gpu.tensor([i]));
  const optimizer = gpu.optim.sgd(first, { learningRate: 0.25 });
  const gradients = gpu.grad((params) => params[7].mul(params[4999]))(optimizer.params);
  const params = optimizer.step(gradients);
  equal(await readAll(gpu, [params[7], params[2500], params[4999]]), [[7 - 4999 / 4], [2500], [4999 - 7 / 4]]);
});

test("an optimiser leaves alive the tensors that it was started from", async (gpu) => {
  for (const kind of ["sgd", "adam"]) {
    const first = { stored: gpu.tensor([1]), lazy: gpu.ones(1).add(1) };
    const optimizer = gpu.optim[kind](first);
    optimizer.step(first);
    gpu.record(() => void optimizer.step(first))();
    const heir = gpu.optim[kind](optimizer.params);
    heir.step(first);
    heir.dispose();
    assert(!optimizer.params.stored.disposed);
    optimizer.dispose();
    equal(await readAll(gpu, [first.stored, first.lazy]), [[1], [2]]);
  }
});

test("parameters last until a step, and a clone is a snapshot", async (gpu) => {
  const optimizer = gpu.optim.sgd(gpu.tensor([10]), { learningRate: 1 });
  const gradient = gpu.tensor([1]);
  const predict = gpu.record((x) => optimizer.params.mul(x));
  let want = 10;
  for (const step of [() => optimizer.step(gradient), gpu.record(() => optimizer.step(gradient))]) {
    const { params } = optimizer;
    const snapshot = params.clone();
    const frozen = gpu.record(() => snapshot.add(optimizer.params));
    equal(await readAll(gpu, [predict(2), predict(3), frozen(), params]), [[2 * want], [3 * want], [2 * want], [want]]);
    step();
    throws(() => params.add(1), "disposed", "optimiser", "clone()");
    equal(await readAll(gpu, [snapshot, predict(1), frozen()]), [[want], [want - 1], [2 * want - 1]]);
    want--;
  }
});
