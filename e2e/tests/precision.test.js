// Results that f32, or a careless order of arithmetic, would spoil.
import { checkEach, close, equal, range, test, throws } from "./kit.js";

/** f32 holds only the even numbers near this. */
const big = 20000001;
const i32 = { dtype: "i32" };
const u32 = { dtype: "u32" };

function check(gpu, cases, compare) {
  return checkEach(cases, async (call, want) => compare(await gpu.readback(call()), want));
}

test("integers are made with all their digits", async (gpu) => {
  const cases = [
    [() => gpu.linspace(0, 1000, 31, i32).slice(15), [500]],
    [() => gpu.linspace(big, big + 4, 5, i32), range(5, (i) => big + i)],
    [() => gpu.linspace(2, -3, 4, i32), [2, 0, -2, -3]],
    [() => gpu.linspace(1, 2 ** 32 - 1, 3, u32), [1, 2 ** 31, 2 ** 32 - 1]],
    [() => gpu.arange(big, big + 3), [big, big + 1, big + 2]],
    [() => gpu.arange(-2e9, 2.1e9, 2e9 + 1), [-2e9, 1, 2e9 + 2]],
    [() => gpu.arange(4e9 + 1, 4e9 - 2, -2, u32), [4e9 + 1, 4e9 - 1]],
    [() => gpu.arange(1, 4e9, 3e9, u32), [1, 3e9 + 1]],
    [() => gpu.arange(2e9, -2e9, -3e9), [2e9, -1e9]],
    [() => gpu.full(1, big, i32), [big]],
    [() => gpu.full(1, 2 ** 32 - 1, u32), [2 ** 32 - 1]],
    [() => gpu.tensor([big, -big], 2, i32), [big, -big]],
    [() => gpu.tensor(new Float64Array([big]), 1, i32), [big]],
  ];
  await check(gpu, cases, equal);
  throws(() => gpu.random.uniform(1, i32), "argument", "f32 or f16");
});

test("integers keep all their digits", async (gpu) => {
  const x = gpu.tensor(new Int32Array([big + 2, big, big + 1]));
  const cases = [
    [() => x.sub(big), [2, 0, 1]],
    [() => x.equal(big), [0, 1, 0]],
    [() => x.equal(big + 0.5), [0, 0, 0]],
    [() => x.less(big + 0.5), [0, 1, 0]],
    [() => x.greaterEqual(big + 1.5), [1, 0, 0]],
    [() => x.negative().lessEqual(-big - 0.5), [1, 0, 1]],
    [() => x.negative().less(Number.NaN), [0, 0, 0]],
    [() => x.sub(big).cast("u32").greater(-1.5), [1, 1, 1]],
    [() => x.cast("u32").greater(big), [1, 0, 1]],
    [() => x.clip(big + 1, big + 2), [big + 2, big + 1, big + 1]],
    [() => x.floor().ceil().round().trunc().abs(), [big + 2, big, big + 1]],
    [() => x.floorDivide(1).mod(big), [2, 0, 1]],
    [() => x.sub(big - 4999).pow(2), [5001 ** 2, 4999 ** 2, 5000 ** 2]],
    [() => x.sub(big - 301).pow(3), [303 ** 3, 301 ** 3, 302 ** 3]],
    [() => gpu.where(x.greater(big), x, -big), [big + 2, -big, big + 1]],
    [() => x.slice([0, 1]).pad(1, big), [big, big + 2, big]],
    [() => x.sum(), [3 * big + 3]],
    [() => x.cumsum(), [big + 2, 2 * big + 2, 3 * big + 3]],
    [() => x.min(), [big]],
    [() => x.argmin(), [1]],
    [() => x.sort(), [big, big + 1, big + 2]],
    [() => x.matmul(gpu.tensor([1, 1, -1], 3, i32)), [big + 1]],
    [() => x.reshape([1, 1, 1, 3]).maxPool2d([1, 2], { stride: 1 }), [big + 2, big + 1]],
    [() => x.scatterAdd([1, 1], big), [big + 2, 3 * big, big + 1]],
    [() => x.histogram({ bins: 3 }), [1, 1, 1]],
    [() => x.histogram({ bins: 4, range: [big - 1, big + 3], weights: x }), [0, big, big + 1, big + 2]],
    [() => x.variance(0, { ddof: 1 }), [1]],
  ];
  await check(gpu, cases, equal);
});

test("a large offset does not spoil what rests on differences", async (gpu) => {
  const zeros = range(768, () => 0);
  const repeated = (value, count) => gpu.tensor(range(count, () => value));
  const spread = gpu.tensor([1e7, 1e7 + 1]);
  const logSum = Math.log(1 + Math.E);
  const cases = [
    [() => repeated(1000.1, 768).layerNorm(), zeros],
    [() => repeated(-123456.7, 768).layerNorm(), zeros],
    [() => repeated(1000.1, 768).reshape([384, 2]).layerNorm(0), zeros],
    [() => repeated(1000.1, 768).variance(), [0]],
    [() => spread.layerNorm(-1, { epsilon: 0 }), [-1, 1]],
    [() => spread.variance(), [0.25]],
    [() => repeated(1e7, 3).logSoftmax(), range(3, () => -Math.log(3))],
    [() => repeated(-1e30, 3).logSoftmax(), range(3, () => -Math.log(3))],
    [() => spread.logSoftmax(), [-logSum, 1 - logSum]],
    [() => spread.softmax(), [Math.exp(-logSum), Math.exp(1 - logSum)]],
    [() => gpu.grad((x) => x.logsumexp())(spread), [Math.exp(-logSum), Math.exp(1 - logSum)]],
  ];
  await check(gpu, cases, close);
});
