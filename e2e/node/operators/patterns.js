// Exporters write some operations out as several nodes. Each must give the same values, and take Weft's fused kernel.
import assert from "node:assert/strict";
import { test } from "node:test";
import { agrees, inHalves, kernelsOf } from "./comparing.js";
import {
  cast,
  data,
  floats,
  integers,
  list,
  mapped,
  op,
  outputs,
  positive,
  scalar,
  stored,
  weights,
} from "./writing.js";

/** `labels` are those of all the kernels that it may take. */
function fuses(name, labels, build, settings) {
  agrees(name, build, settings);
  test(`${name} is fused`, async () => {
    for (const kernels of await kernelsOf(build, settings)) {
      assert.deepEqual(
        kernels.map(({ label }) => label),
        labels,
      );
    }
  });
}

const statistics = (count) => [weights([count]), weights([count]), weights([count]), stored(positive([count]))];
const convolved = () => op("Conv", [floats([1, 8, 9, 9]), weights([32, 8, 3, 3]), weights([32])]);

fuses("a convolution with its batch norm", ["matmul slices"], () =>
  op("Relu", [op("BatchNormalization", [convolved(), ...statistics(32)])]),
);

test("a batch norm leaves no arithmetic behind in its convolution", async () => {
  const [[normalised]] = await kernelsOf(() => op("BatchNormalization", [convolved(), ...statistics(32)]));
  const [[plain]] = await kernelsOf(convolved);
  assert.equal(normalised.wgsl, plain.wgsl);
});

fuses("a convolution of many weights with its batch norm", ["matmul slices"], () => {
  const y = op("Conv", [floats([1, 64, 9, 9]), weights([128, 64, 3, 3], 0.1)]);
  return op("Relu", [op("BatchNormalization", [y, ...statistics(128)])]);
});

agrees("a batch norm whose convolution has another use", () => {
  const y = convolved();
  return [y, op("BatchNormalization", [y, ...statistics(32)], { epsilon: 0.1 })];
});

const mean = (x) => op("ReduceMean", [x, list(-1)]);
const deviation = (x) => op("Sqrt", [op("Add", [mean(op("Pow", [x, scalar(2)])), scalar(1e-3)])]);

fuses("a written layer norm", ["layerNorm"], () => {
  const x = floats([6, 64]);
  const centred = op("Sub", [x, mean(x)]);
  return op("Add", [op("Mul", [op("Div", [centred, deviation(centred)]), weights([64])]), weights([64])]);
});

fuses("a written RMS norm", ["rmsNorm"], () => {
  const x = floats([6, 64]);
  return op("Mul", [weights([64]), op("Mul", [x, op("Div", [scalar(1), deviation(x)])])]);
});

agrees("a division by the deviation of another tensor", () => op("Div", [floats([6, 64]), deviation(floats([6, 64]))]));

function writtenGelu(x, half) {
  const cdf = op("Add", [op("Erf", [op("Div", [x, scalar(Math.SQRT2)])]), scalar(1)]);
  return op("Mul", [op("Mul", [x, cdf]), scalar(half)]);
}

fuses("a written GELU", ["matmul slices"], () => writtenGelu(op("MatMul", [floats([32, 32]), weights([32, 32])]), 0.5));
agrees("what only looks like a GELU", () => writtenGelu(floats([70], 3), 0.51));

function writtenAttention({ type = "float32", adjust = (scores) => scores, guarded, sharedKeys, axis = -1 }) {
  const [q, k, v] = [floats([2, 3, 20, 16]), floats([2, sharedKeys ? 1 : 3, 16, 24]), floats([2, 3, 24, 16])].map((x) =>
    cast(x, type),
  );
  const scores = adjust(op("Div", [op("MatMul", [q, k]), scalar(4, type)]));
  let chances = cast(op("Softmax", [cast(scores, "float32")], { axis }), type);
  if (guarded) chances = op("Where", [op("IsNaN", [chances]), scalar(0, type), chances]);
  return cast(op("MatMul", [chances, v]), "float32");
}

const padded = (scores) => op("Add", [scores, floats([2, 1, 1, 24])]);
const blinded = (scores) => op("Add", [scores, data("float32", [0, -Infinity], [2, 1, 1, 1])]);
/** Its first query sees no key at all. */
const filled = (scores, fill) => {
  const hidden = mapped(integers("bool", [20, 24], 0, 1), (x, i) => (i < 24 ? 1 : x));
  return op("Where", [hidden, scalar(fill), scores]);
};
const leastFloat = -3.4028234e38;

fuses("written attention", ["attention"], () => writtenAttention({ adjust: padded }));
fuses("written attention that guards against NaN", ["attention"], () =>
  writtenAttention({ adjust: blinded, guarded: true }),
);
fuses("written attention with a bias and a mask", ["attention"], () =>
  writtenAttention({ adjust: (scores) => padded(op("Add", [weights([3, 20, 24]), scores])) }),
);
fuses("written attention with a fill and a mask", ["attention"], () =>
  writtenAttention({ adjust: (scores) => padded(filled(scores, leastFloat)) }),
);
agrees("written attention with a mild fill", () =>
  writtenAttention({ adjust: (scores) => filled(padded(scores), -3) }),
);
agrees("written attention that scales its mask", () =>
  writtenAttention({ adjust: (scores) => op("Mul", [padded(scores), scalar(3)]) }),
);
agrees("written attention with a scale for each head", () =>
  writtenAttention({ adjust: (scores) => op("Mul", [weights([3, 1, 1]), scores]) }),
);
agrees("written attention of f16", () => writtenAttention({ type: "float16" }), inHalves);
agrees("written attention with broadcast keys", () => writtenAttention({ sharedKeys: true }));
agrees("a softmax along the queries", () => writtenAttention({ axis: 2 }));

fuses("arithmetic on shapes", ["map"], () => {
  const x = floats([2, 6, 4]);
  const size = (axis) => op("Gather", [op("Shape", [x]), list(axis)]);
  // This passes through numbers that no i32 holds.
  const huge = list(2 ** 40);
  const half = op("Div", [op("Mul", [size(1), huge]), op("Add", [huge, huge])]);
  const scaled = cast(op("Floor", [op("Mul", [cast(size(2), "float32"), scalar(0.6)])]), "int64");
  return op("Relu", [op("Reshape", [x, op("Concat", [half, scaled, list(-1)], { axis: 0 })])]);
});

agrees(
  "a network of f16",
  () => {
    const half = (value) => ({ ...value, type: "float16" });
    const x = op("Conv", [cast(floats([1, 8, 9, 9]), "float16"), half(weights([32, 8, 3, 3], 0.2))]);
    const y = op("BatchNormalization", [x, ...statistics(32).map(half)]);
    const pooled = op("MaxPool", [op("HardSwish", [y])], { kernel_shape: [2, 2] });
    const z = op("LayerNormalization", [op("Flatten", [pooled], { axis: 2 }), half(weights([36]))]);
    const rows = op("Gather", [half(weights([9, 36])), integers("int64", [32], 0, 8)]);
    const [best] = outputs(2, "TopK", [
      op("Gemm", [op("Add", [z, rows]), half(weights([10, 36]))], { transB: 1 }),
      list(3),
    ]);
    return cast(best, "float32");
  },
  inHalves,
);

fuses("a product that a file repeats", ["matmul slices"], () => {
  const [x, w] = [floats([32, 32]), weights([32, 32])];
  const product = () => op("MatMul", [op("Reshape", [x, list(2, 16, 32)]), op("Identity", [w])]);
  return op("Mul", [product(), product()]);
});

agrees("steps that differ only in an attribute, a constant or an output", () => {
  const x = floats([4, 6]);
  const [, places] = outputs(2, "TopK", [x, list(2)]);
  const made = [0, 1].flatMap((axis) => [op("Softmax", [x], { axis }), op("ReduceSum", [x, list(axis)])]);
  return [...made, places, ...outputs(2, "TopK", [x, list(2)], { largest: 0 })].map((y) => op("Neg", [y]));
});

fuses(
  "products that share an input which is quantised on the fly",
  ["reduce", "reduce", "map", "matmul slices", "matmul slices"],
  () => {
    const [x, scale, zero] = outputs(3, "DynamicQuantizeLinear", [floats([32, 32])]);
    const product = () => op("MatMulInteger", [x, stored(integers("int8", [32, 32], -128, 127)), zero]);
    return [product(), product()].map((sums) => op("Mul", [cast(sums, "float32"), scale]));
  },
);
