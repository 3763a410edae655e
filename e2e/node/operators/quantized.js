import assert from "node:assert/strict";
import { test } from "node:test";
import { agrees, agreesFor, inHalves, kernelsOf } from "./comparing.js";
import {
  cast,
  data,
  floats,
  integers,
  mapped,
  op,
  outputs,
  positive,
  scalar,
  stored,
  types,
  weights,
} from "./writing.js";

const ranges = {
  uint2: [0, 3],
  int2: [-2, 1],
  uint4: [0, 15],
  int4: [-8, 7],
  uint8: [0, 255],
  int8: [-128, 127],
  uint16: [0, 65535],
  int16: [-32768, 32767],
};

const steps = (type, shape) => integers(type, shape, ...ranges[type]);
const scales = (shape, size = 0.01) => stored(positive(shape, size));
const halves = (value) => ({ ...value, type: "float16" });
/** A tensor with its scale and its zero point. */
const triple = (type, shape) => [steps(type, shape), scales([]), scalar(type === "int8" ? -3 : 120, type)];
const result = (type, scale) => [scalar(scale), scalar(type === "int8" ? 5 : 131, type)];

/** A rounding of f32 may take a result to the next step. */
const nearly = { steps: 1 };

const layouts = [
  { type: "int8", parameters: [] },
  { type: "uint8", parameters: [10], axis: 1 },
  { type: "int16", parameters: [3], axis: 0 },
  { type: "uint16", parameters: [], symmetric: true },
  { type: "int4", parameters: [3, 3, 5], axis: 1, block_size: 4 },
  { type: "uint4", parameters: [3, 10, 1], axis: -1, block_size: 5 },
  { type: "uint2", parameters: [] },
  { type: "int2", parameters: [] },
];

agreesFor("DequantizeLinear", layouts, ({ type, parameters, symmetric, ...attributes }) => {
  const inputs = [stored(steps(type, [3, 10, 5])), positive(parameters), !symmetric && stored(steps(type, parameters))];
  return op("DequantizeLinear", inputs, attributes);
});

agreesFor("QuantizeLinear", layouts, ({ type, parameters, symmetric, ...attributes }) => {
  const given = [scales(parameters, 0.02), !symmetric && stored(steps(type, parameters))];
  const quantized = op("QuantizeLinear", [floats([3, 10, 5]), ...given], {
    ...attributes,
    output_dtype: types[type].code,
  });
  return op("DequantizeLinear", [quantized, ...given], attributes);
});

agrees("QuantizeLinear rounds ties to even, and saturates", () =>
  op("QuantizeLinear", [data("float32", [1, 3, 5, -1, -3, 1e9, -1e9, Infinity]), scalar(2), scalar(1, "int8")]),
);

agreesFor(
  "DynamicQuantizeLinear",
  [{ shift: 0 }, { shift: 2 }, { shift: -2 }, { shift: 0, size: 0 }],
  ({ shift, size = 1 }) => outputs(3, "DynamicQuantizeLinear", [mapped(floats([7, 11]), (x) => size * x + shift)]),
);

agreesFor(
  "MatMulInteger",
  [
    { depth: 40, type: "int8" },
    { depth: 40, type: "uint8", perColumn: true },
  ],
  ({ depth, type, perColumn }) => {
    const zeros = [steps("uint8", []), stored(steps(type, perColumn ? [12] : []))];
    return op("MatMulInteger", [steps("uint8", [2, 9, depth]), stored(steps(type, [depth, 12])), ...zeros]);
  },
);

agrees("MatMulInteger is exact beyond what f32 holds", () =>
  op("MatMulInteger", [integers("uint8", [3, 2001], 250, 255), stored(integers("uint8", [2001, 5], 250, 255))]),
);

agrees("ConvInteger is exact beyond what f32 holds", () =>
  op("ConvInteger", [integers("uint8", [1, 99, 4, 4], 250, 255), stored(integers("uint8", [3, 99, 3, 3], 250, 255))]),
);

agrees("ConvInteger pads with its zero point", () => {
  const inputs = [
    steps("uint8", [2, 4, 6, 5]),
    stored(steps("uint8", [6, 2, 3, 3])),
    steps("uint8", []),
    scalar(99, "uint8"),
  ];
  return op("ConvInteger", inputs, { group: 2, pads: [1, 2, 0, 1], strides: [2, 1] });
});

agrees("a layer that was quantised dynamically", () => {
  const [x, scale, zero] = outputs(3, "DynamicQuantizeLinear", [floats([2, 9, 300])]);
  const sums = op("MatMulInteger", [x, stored(steps("int8", [300, 20])), zero, scalar(0, "int8")]);
  return op("Mul", [cast(sums, "float32"), op("Mul", [scale, scales([20])])]);
});

const bothSigns = [{ type: "uint8" }, { type: "int8" }];

agreesFor(
  "QLinearConv",
  bothSigns,
  ({ type }) => {
    const filters = [stored(steps("int8", [6, 4, 3, 3])), scales([6]), stored(data("int8", Array(6).fill(0)))];
    const bias = stored(integers("int32", [6], -9000, 9000));
    return op("QLinearConv", [...triple(type, [2, 4, 6, 5]), ...filters, ...result(type, 0.1), bias], {
      pads: [1, 1, 1, 1],
    });
  },
  nearly,
);

agreesFor(
  "QLinearMatMul",
  bothSigns,
  ({ type }) => {
    const right = [stored(steps("int8", [20, 9])), scales([9]), stored(steps("int8", [9]))];
    return op("QLinearMatMul", [...triple(type, [2, 9, 20]), ...right, ...result(type, 0.1)]);
  },
  nearly,
);

agreesFor(
  "QGemm",
  [
    { transB: 1, quantizes: true },
    { transA: 1, alpha: 0.5 },
  ],
  ({ quantizes, ...attributes }) => {
    const right = [stored(steps("int8", [9, 9])), scales([9]), stored(steps("int8", [9]))];
    const rest = [stored(integers("int32", [9], -9000, 9000)), ...(quantizes ? result("uint8", 0.1) : [])];
    return op("ms.QGemm", [...triple("uint8", [9, 9]), ...right, ...rest], attributes);
  },
  nearly,
);

agrees("MatMulIntegerToFloat", () => {
  const parameters = [positive([1]), scales([12]), steps("uint8", [1]), stored(steps("int8", [12])), weights([12])];
  return op("ms.MatMulIntegerToFloat", [steps("uint8", [2, 9, 40]), stored(steps("int8", [40, 12])), ...parameters]);
});

agrees("QAttention", () => {
  const operands = [steps("uint8", [2, 5, 16]), stored(steps("int8", [16, 48])), weights([48])];
  const parameters = [scales([]), scales([48], 0.002), data("int32", [5, 3]), steps("uint8", []), scalar(0, "int8")];
  return op("ms.QAttention", [...operands, ...parameters], { num_heads: 2 });
});

agrees("DynamicQuantizeMatMul", () =>
  op("ms.DynamicQuantizeMatMul", [
    floats([2, 9, 40]),
    stored(steps("int8", [40, 12])),
    scales([12]),
    null,
    weights([12]),
  ]),
);

agrees(
  "DynamicQuantizeLSTM, but for the peer's rounding of its inputs",
  () => {
    const matrices = [stored(steps("int8", [2, 6, 20])), stored(steps("int8", [2, 5, 20]))];
    const parameters = [
      scales([2, 20], 0.003),
      stored(data("int8", Array(40).fill(0), [2, 20])),
      scales([2], 0.003),
      stored(data("int8", [3, -2])),
    ];
    const inputs = [floats([3, 2, 6]), ...matrices, weights([2, 40]), null, null, null, null, ...parameters];
    return outputs(3, "ms.DynamicQuantizeLSTM", inputs, { hidden_size: 5, direction: "bidirectional" });
  },
  { tolerance: 1e-2 },
);

const image = [2, 3, 6, 5];
const layers = {
  QLinearAdd: (type) => [[...triple(type, image), ...triple(type, [3, 1, 1]), ...result(type, 0.02)]],
  QLinearMul: (type) => [[...triple(type, image), ...triple(type, image), ...result(type, 0.02)]],
  QLinearSigmoid: (type) => [[...triple(type, image), ...result(type, 0.01)]],
  QLinearLeakyRelu: (type) => [[...triple(type, image), ...result(type, 0.01)], { alpha: 0.2 }],
  QLinearGlobalAveragePool: (type) => [[...triple(type, image), ...result(type, 0.003)]],
  QLinearAveragePool: (type) => [
    [...triple(type, image), ...result(type, 0.01)],
    { kernel_shape: [3, 2], pads: [1, 0, 1, 0] },
  ],
  QLinearSoftmax: (type) => [[...triple(type, image), scalar(1 / 256), scalar(ranges[type][0], type)], { opset: 13 }],
  QLinearConcat: (type) => [[...result(type, 0.01), ...triple(type, image), ...triple(type, image)], { axis: 1 }],
  QLinearWhere: (type) => [
    [integers("bool", image, 0, 1), ...triple(type, image), ...triple(type, image), ...result(type, 0.01)],
  ],
};
for (const [name, layer] of Object.entries(layers))
  agreesFor(name, bothSigns, ({ type }) => op(`ms.${name}`, ...layer(type)), nearly);

function matMulNBits({ rows = 3, K = 64, N = 40, bits = 4, block_size = 32, zeros, bias, half }) {
  const blocks = Math.ceil(K / block_size);
  const float = half ? halves : (value) => value;
  const zeroPoints = {
    packed: steps("uint8", [N, Math.ceil((blocks * bits) / 8)]),
    float: float(positive([N, blocks], 5)),
  };
  const x = floats([1, rows, K]);
  const inputs = [half ? cast(x, "float16") : x, stored(steps("uint8", [N, blocks, (block_size * bits) / 8]))];
  inputs.push(float(scales([N * blocks])), stored(zeroPoints[zeros]), null, bias && float(weights([N])));
  return cast(op("ms.MatMulNBits", inputs, { K, N, bits, block_size }), "float32");
}

agreesFor(
  "MatMulNBits",
  [
    { rows: 1, K: 256, N: 256 },
    { rows: 1, K: 288, N: 256, zeros: "packed" },
    { rows: 20, K: 70, block_size: 16, bias: true },
    { K: 70, zeros: "packed" },
    { zeros: "float" },
    { bits: 8, zeros: "packed" },
    { bits: 8 },
    { bits: 2 },
    { K: 16, N: 2, block_size: 16 },
  ],
  matMulNBits,
);
agreesFor(
  "MatMulNBits of f16",
  [
    { half: true, rows: 1, K: 256, N: 256 },
    { half: true, rows: 20, zeros: "packed" },
  ],
  matMulNBits,
  inHalves,
);

agreesFor("MatMulBnb4", [{ quant_type: 0 }, { quant_type: 1 }], ({ quant_type }) =>
  op("ms.MatMulBnb4", [floats([3, 24]), stored(steps("uint8", [120])), scales([15])], {
    K: 24,
    N: 10,
    block_size: 16,
    quant_type,
  }),
);

agreesFor(
  "GatherBlockQuantized",
  [
    { type: "int4" },
    { type: "uint4" },
    { type: "uint4", zeros: true },
    { type: "uint8" },
    { type: "uint8", zeros: true },
    { type: "uint8", bits: 8 },
  ],
  ({ type, zeros, bits }) => {
    const perElement = type === "uint8" && bits !== 8 ? 2 : 1;
    const inputs = [stored(steps(type, [9, 48 / perElement])), integers("int64", [2, 3], -9, 8), scales([9, 3])];
    inputs.push(zeros && stored(steps(type, [9, Math.ceil(3 / perElement)])));
    return op("ms.GatherBlockQuantized", inputs, { block_size: 16, bits });
  },
);

function dequantizedProduct({ rows, type, parameters, half, ...attributes }) {
  const scale = half ? halves(scales(parameters)) : scales(parameters);
  const right = op(
    "DequantizeLinear",
    [stored(steps(type, [256, 256])), scale, stored(steps(type, parameters))],
    attributes,
  );
  return op("MatMul", [cast(floats([rows, 256]), half ? "float16" : "float32"), right]);
}

for (const rows of [1, 64]) {
  const sizes = { rows, K: 256, N: 256 };
  const products = {
    "4 bits": (half) => matMulNBits({ ...sizes, half }),
    "4 bits with zero points": (half) => matMulNBits({ ...sizes, half, zeros: "packed" }),
    "4 bits in an odd number of blocks": (half) => matMulNBits({ ...sizes, half, K: 280, zeros: "packed" }),
    "8 bits": (half) => matMulNBits({ ...sizes, half, bits: 8 }),
    "dequantised columns": (half) => dequantizedProduct({ rows, half, type: "int8", parameters: [256] }),
    "dequantised blocks": (half) =>
      dequantizedProduct({ rows, half, type: "uint4", parameters: [8, 256], axis: 0, block_size: 32 }),
    integers: () =>
      cast(
        op("MatMulInteger", [
          steps("uint8", [rows, 256]),
          stored(steps("int8", [256, 256])),
          null,
          stored(steps("int8", [256])),
        ]),
        "float32",
      ),
  };
  for (const [name, product] of Object.entries(products)) {
    test(`a product of ${rows} rows unpacks weights of ${name} as it reads them`, async () => {
      for (const half of [false, true]) {
        for (const kernels of await kernelsOf(() => product(half), inHalves)) {
          const unpacking = kernels.filter(({ operations }) => operations.includes("widen"));
          assert.deepEqual(
            unpacking.map(({ label }) => label),
            [rows === 1 ? "matmul packed" : "matmul slices"],
          );
        }
      }
    });
  }
}
