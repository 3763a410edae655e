// Products of f16. Where the adapter has subgroup matrices, as lavapipe has in Node, they are on tensor cores.
import { assert, checkEach, close, equal, inPage, ofWebGpu, onCpu, range, test } from "./kit.js";

const feature = "chromium-experimental-subgroup-matrix";
const mustHaveCores = !inPage && !onCpu && harness.featureLevel === "core";
const onCores = (gpu, tensor) => gpu.explain(tensor).some(({ wgsl }) => wgsl.includes("subgroupMatrixMultiply"));

/** Large tiles take a CPU minutes to compile. */
const isCard = (gpu) => inPage && !gpu.info.software && gpu.info.features.includes(feature);

/** Small whole numbers, whose sums are exact in any order. */
const whole = (gpu, shape, seed) => gpu.evaluate(gpu.random.uniform(shape, { seed }).mul(5).floor().sub(2));

/** Without f16 there is only the f32 product to check. */
const halfOf = (gpu) => (gpu.info.features.includes("shader-f16") ? "f16" : "f32");

function product(a, b, [batch, rows, depth, columns]) {
  return range(batch * rows * columns, (i) => {
    const [z, row, column] = [Math.floor(i / (rows * columns)), Math.floor(i / columns) % rows, i % columns];
    let sum = 0;
    for (let k = 0; k < depth; k++) sum += a[(z * rows + row) * depth + k] * b[(z * depth + k) * columns + column];
    return sum;
  });
}

test("products of f16 are right in every layout", async (gpu) => {
  // Only an adapter with the feature has more than one kernel for these.
  const layouts = [
    ["whole octets", [2, 40, 72, 48], false, false],
    ["both transposed", [1, 40, 24, 56], true, true],
    ["odd sizes", [2, 33, 19, 37], false, true],
    ["in parts", [1, 17, 1000, 24], true, false],
    ...(isCard(gpu) ? [["a large tile", [16, 380, 72, 376], false, true]] : []),
  ].slice(0, gpu.info.features.includes(feature) ? undefined : 1);
  await checkEach(layouts, async (_, sizes, ...transposed) => {
    const [batch, rows, depth, columns] = sizes;
    const inputs = [whole(gpu, [batch, rows, depth], 1), whole(gpu, [batch, depth, columns], 2)];
    const [a, b] = inputs.map((x, i) => {
      const turn = (y) => (transposed[i] ? y.swapaxes(1, 2) : y);
      return turn(gpu.evaluate(turn(x).cast(halfOf(gpu))));
    });
    const result = a.matmul(b).add(1);
    if (mustHaveCores) assert(onCores(gpu, result), "it is not on tensor cores");
    const want = product(await gpu.readback(inputs[0]), await gpu.readback(inputs[1]), sizes).map((sum) => sum + 1);
    equal(await gpu.readback(result.cast("f32")), want);
  });
});

test("convolutions and gradients of f16 agree with those of f32, which is never rounded", async (gpu) => {
  const [x, filters] = [whole(gpu, [1, 4, 6, 7], 3), whole(gpu, [24, 4, 3, 3], 4)];
  const run = (dtype) => {
    const [y, pullback] = gpu.vjp((f) => x.cast(dtype).conv2d(f, { padding: 1 }), filters.cast(dtype));
    return [y, pullback(y.sign())[0]].map((result) => result.cast("f32"));
  };
  const [halves, singles] = [run(halfOf(gpu)), run("f32")];
  if (mustHaveCores)
    assert(
      halves.every((result) => onCores(gpu, result)),
      "one is not on tensor cores",
    );
  assert(!onCores(gpu, singles), "f32 is on tensor cores");
  const square = whole(gpu, [32, 32], 5);
  assert(!onCores(gpu, square.cast(halfOf(gpu)).matmul(square)), "a product with f32 is on tensor cores");
  for (const [i, half] of halves.entries()) equal(await gpu.readback(half), await gpu.readback(singles[i]));
});

test("attention of f16 agrees with that of f32", async (gpu) => {
  const half = halfOf(gpu);
  const noise = (shape, seed) => gpu.evaluate(gpu.random.normal(shape, { seed }).cast(half));
  // The second query sees no key at all.
  const mask = gpu.evaluate(noise([70, 45], 4).greater(-1).logicalAnd(gpu.arange(70).notEqual(1).expandDims(1)));
  const cases = [
    ["causal, with shared heads and a mask", [1, 4, 70, 16], [1, 2, 45, 16], 32, { causal: true, mask }],
    ...(isCard(gpu) ? [["wide", [2, 9, 700, 128], [2, 9, 233, 128], 64, { scale: 0.3 }]] : []),
  ].slice(0, gpu.info.features.includes(feature) ? undefined : 0);
  await checkEach(cases, async (_, ofQ, ofK, width, options) => {
    const inputs = [noise(ofQ, 1), noise(ofK, 2), noise([...ofK.slice(0, 3), width], 3)];
    const attend = (dtype) => gpu.attention(...inputs.map((x) => x.cast(dtype)), options);
    if (!inPage) assert(onCores(gpu, attend(half)), "it is not on tensor cores");
    assert(!onCores(gpu, attend("f32")), "f32 is on tensor cores");
    close(await gpu.readback(attend(half).cast("f32")), Array.from(await gpu.readback(attend("f32"))), 2e-3);
  });
  const ones = gpu.ones([1, 1, 16, 16], { dtype: half });
  equal(await gpu.readback(gpu.attention(ones, ones, ones, { scale: 0 }).cast("f32").mean()), [1]);
});

ofWebGpu(test)("a browser that refuses the shaders of tensor cores gets the usual ones", async (gpu) => {
  const { device } = gpu;
  const create = device.createShaderModule.bind(device);
  device.createShaderModule = (about) =>
    create({ ...about, code: about.code.replaceAll("subgroupMatrixLoad", "renamed") });
  const other = await weft.init({ device });
  const ones = other.ones([32, 32], { dtype: halfOf(other) });
  const square = other.evaluate(ones).matmul(ones);
  assert(!onCores(other, square), "it is on tensor cores");
  equal(await other.readback(square.cast("f32").mean()), [32]);
  other.dispose();
});
