// One case for each operation of the generated table. Package tensor tries the edges of each.
import { assert, checkEach, close, equal, range, test, throws } from "./kit.js";

/** By name, functions that return a tensor, and the type, shape and values that it must have. */
const cases = {};

const mixed = [-2.5, -0.75, 0.25, 1.5];
const others = [2, -0.75, -0.5, 4];
const positive = [0.25, 1, 2.5, 40];
const inUnit = [-0.9, -0.25, 0, 0.5];
const special = [Number.NaN, Number.NEGATIVE_INFINITY, 0, 3e38];
const [truths, otherTruths] = [
  [false, false, true, true],
  [false, true, false, true],
];
const [words, otherWords] = [new Int32Array([12, -7, 0, 20000001]), new Int32Array([10, 3, 5, 1])];

/** The first argument is the tensor whose method is called. */
function elementwise(dtype, args, references) {
  for (const [name, reference] of Object.entries(references)) {
    cases[name] = (gpu) => {
      const [self, ...rest] = args.map((values) => gpu.tensor(values));
      const values = range(4, (i) => Number(reference(...args.map((list) => list[i]))));
      return { tensor: self[name](...rest), dtype, shape: [4], values };
    };
  }
}

/** By its Taylor series. */
function erf(x) {
  let [sum, term] = [0, x];
  for (let n = 0; n < 60; n++) {
    sum += term / (2 * n + 1);
    term *= (-x * x) / (n + 1);
  }
  return (2 / Math.sqrt(Math.PI)) * sum;
}

elementwise("f32", [mixed, others], {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  div: (x, y) => x / y,
  floorDivide: (x, y) => Math.floor(x / y),
  mod: (x, y) => x - y * Math.floor(x / y),
  maximum: Math.max,
  minimum: Math.min,
  arctan2: Math.atan2,
});
elementwise("f32", [positive, mixed], { pow: (x, y) => x ** y });
elementwise("bool", [mixed, others], {
  equal: (x, y) => x === y,
  notEqual: (x, y) => x !== y,
  less: (x, y) => x < y,
  lessEqual: (x, y) => x <= y,
  greater: (x, y) => x > y,
  greaterEqual: (x, y) => x >= y,
});
elementwise("bool", [special], {
  isnan: Number.isNaN,
  isinf: (x) => Math.abs(x) === Number.POSITIVE_INFINITY,
  isfinite: Number.isFinite,
});
elementwise("bool", [truths, otherTruths], {
  logicalAnd: (x, y) => x && y,
  logicalOr: (x, y) => x || y,
  logicalXor: (x, y) => x !== y,
});
elementwise("bool", [truths], { logicalNot: (x) => !x });
elementwise("i32", [words, otherWords], {
  bitwiseAnd: (x, y) => x & y,
  bitwiseOr: (x, y) => x | y,
  bitwiseXor: (x, y) => x ^ y,
  leftShift: (x, y) => x << y,
  rightShift: (x, y) => x >> y,
});
elementwise("i32", [words], { bitwiseNot: (x) => ~x });
elementwise("f32", [mixed], {
  negative: (x) => -x,
  abs: Math.abs,
  sign: Math.sign,
  floor: Math.floor,
  ceil: Math.ceil,
  round: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
  trunc: Math.trunc,
  square: (x) => x * x,
  reciprocal: (x) => 1 / x,
  exp: Math.exp,
  exp2: (x) => 2 ** x,
  expm1: Math.expm1,
  sin: Math.sin,
  cos: Math.cos,
  arctan: Math.atan,
  sinh: Math.sinh,
  cosh: Math.cosh,
  tanh: Math.tanh,
  arcsinh: Math.asinh,
  erf,
  relu: (x) => Math.max(x, 0),
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  gelu: (x) => (x * (1 + erf(x / Math.SQRT2))) / 2,
  stopGradient: (x) => x,
});
elementwise("f32", [positive], {
  sqrt: Math.sqrt,
  rsqrt: (x) => x ** -0.5,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  log1p: Math.log1p,
});
elementwise("f32", [inUnit], { tan: Math.tan, arcsin: Math.asin, arccos: Math.acos, arctanh: Math.atanh });
elementwise("f32", [[1, 1.5, 3, 40]], { arccosh: Math.acosh });
elementwise("f32", [truths, mixed, others], { where: (condition, yes, no) => (condition ? yes : no) });
elementwise("f32", [mixed, inUnit, [0, 0, 1, 1]], { clip: (x, low, high) => Math.min(Math.max(x, low), high) });

const rows = [
  [3, 1, 2],
  [4, 6, 5],
];
const total = (values) => values.reduce((sum, x) => sum + x);
const logSumExp = (row) => Math.log(total(row.map(Math.exp)));
const byRow = (fn) => rows.flatMap((row) => row.map((x) => fn(x, row)));

/** Each call gets the tensor of `rows`, and the device. */
function byHand(dtype, table) {
  for (const [name, [call, shape, values]] of Object.entries(table)) {
    cases[name] = (gpu) => ({ tensor: call(gpu.tensor(rows), gpu), dtype, shape, values });
  }
}

const asImage = (m) => m.reshape([1, 1, 2, 3]);
const complex = (gpu) => gpu.tensor([1, 0, 2, 1, 0, 0, 0, -1], [4, 2]);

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
  conv2d: [
    (m, gpu) => asImage(m).conv2d(gpu.tensor([10, 1], [1, 1, 1, 2]), { dilation: [1, 2] }),
    [1, 1, 2, 1],
    [32, 45],
  ],
  maxPool2d: [(m) => asImage(m).maxPool2d([1, 2], { stride: 1 }), [1, 1, 2, 2], [3, 2, 6, 6]],
  avgPool2d: [(m) => asImage(m).avgPool2d(2, { padding: [0, 1] }), [1, 1, 1, 2], [1.75, 3.5]],
  fft: [(_, gpu) => complex(gpu).fft(), [4, 2], [3, 0, 3, -2, -1, 0, -1, 2]],
  ifft: [(_, gpu) => complex(gpu).ifft(), [4, 2], [0.75, 0, -0.25, 0.5, -0.25, 0, 0.75, -0.5]],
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

/** Their values cannot be written down, so these are known by their moments. */
const distributions = { uniform: { mean: 1 / 2, variance: 1 / 12 }, normal: { mean: 0, variance: 1 } };

test("every operation of the table has a case", async () => {
  const table = await (await harness.file("/js/tensor/operations.ts")).text();
  const names = Array.from(table.matchAll(/name: "(\w+)", owner:/g), ([, name]) => name);
  const tested = Object.keys({ ...cases, ...distributions });
  equal({ untested: names.filter((name) => !tested.includes(name)) }, { untested: [] });
  equal({ unknown: tested.filter((name) => !names.includes(name)) }, { unknown: [] });
});

test("every operation gives its type, shape and values", async (gpu) => {
  await checkEach(Object.entries(cases), async (_, make) => {
    const { tensor, dtype, shape, values } = make(gpu);
    equal([tensor.dtype, tensor.shape], [dtype, shape]);
    // WGSL promises no more than this of its sine and cosine.
    close(await gpu.readback(tensor), values, dtype === "f32" ? 5e-4 : 0);
  });
});

test("random values have their distribution's moments", async (gpu) => {
  for (const [name, { mean, variance }] of Object.entries(distributions)) {
    const values = Array.from(await gpu.readback(gpu.random[name]([64, 256], { seed: 7 })));
    close([total(values) / values.length], [mean], 0.03 * Math.sqrt(variance));
    close([total(values.map((x) => (x - mean) ** 2)) / values.length / variance], [1], 0.02);
  }
});

test("no argument is ignored", async (gpu) => {
  const m = gpu.ones([4, 4]);
  const refused = [
    () => m.reshape(-1, 4),
    () => m.flip(0, 1),
    () => m.transpose(1, 0),
    () => m.squeeze(0, 1),
    () => m.broadcastTo(4, 4),
    () => m.matmul(m, false, true),
    () => m.cumsum(0, { exclusive: true }),
    () => m.cumsum(0, true),
    () => m.add(1, 2),
    () => m.round(2),
    () => m.sum(0, 1),
    () => m.sum(0, true),
    () => m.sum(0, { keepdims: true }),
    () => m.sum({ axis: 0 }),
    () => m.softmax(-1, { temperature: 2 }),
    () => m.topk(1, -1, false),
    () => m.slice([0, 4, 1, 1]),
    () => m.slice(0, 0, 0),
    () => m.pad([[1, 1]]),
    () => m.pad([[1, 1, 1], 1]),
    () => m.fft(0),
    () => m.clone({}),
    () => gpu.zeros(2, 3),
    () => gpu.ones([2], "i32"),
    () => gpu.eye(2, 2, 1),
    () => gpu.arange(0, 4, 1, 1),
    () => gpu.arange(4, "f32"),
    () => gpu.linspace(0, 1, 4, { endpoint: false }),
    () => gpu.concat(m, m),
    () => gpu.random.uniform(2, 0, 10),
    () => gpu.random.normal(2, { mean: 1 }),
    () => gpu.tensor([1], { dtype: "i32" }),
    () => gpu.where(m, 1, 0, 0),
    () => gpu.evaluate(m, m),
    () => gpu.explain(m, m),
    () => gpu.grad((x) => x, 1),
    () => gpu.record((x) => x, {}),
    () => gpu.optim.sgd(m, 0.1),
    () => gpu.optim.sgd(m, { beta1: 0.5 }),
    () => gpu.optim.adam(m).step(m, 0.1),
  ];
  await checkEach(
    refused.map((call) => [call]),
    (call) => throws(call, "argument"),
  );
  throws(() => m.reshape(-1, 4), "argument", "write reshape([-1, 4])");
  throws(() => m.flip(0, 1), "argument", "write flip([0, 1])");
});

test("a shape cannot be changed", async (gpu) => {
  const given = [2, 3];
  const m = gpu.tensor(range(6), given);
  given.reverse();
  const changes = [
    () => m.shape.reverse(),
    () => m.shape.push(1),
    () => Object.assign(m.shape, [6, 1]),
    () => Object.assign(m, { shape: [6] }),
    () => Object.assign(m, { dtype: "i32" }),
  ];
  for (const change of changes) {
    let error;
    try {
      change();
    } catch (thrown) {
      error = thrown;
    }
    assert(error instanceof TypeError, `${change} was allowed`);
  }
  equal([m.shape, m.size, m.dtype, await gpu.readback(m.sum(1))], [[2, 3], 6, "f32", [3, 12]]);
});
