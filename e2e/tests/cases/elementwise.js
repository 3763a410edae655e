import { range } from "../kit.js";
import { cases } from "./table.js";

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
