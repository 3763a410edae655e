// The forms that came after opset 17, those that ONNX's own cases leave out, and Microsoft's simpler operators.
import { agrees, agreesFor, agreesWith, inHalves } from "./comparing.js";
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
  real,
  scalar,
  stored,
  weights,
} from "./writing.js";

const image = () => floats([2, 6, 7, 5]);
const rows = () => floats([2, 5, 24], 3);
const gain = () => weights([24]);

agrees("activations", () => [
  op("Gelu", [rows()]),
  op("Gelu", [rows()], { approximate: "tanh" }),
  op("Mish", [rows()]),
  op("ms.Gelu", [rows()]),
  op("ms.BiasGelu", [rows(), gain()]),
  op("ms.FastGelu", [rows(), gain()]),
  op("ms.QuickGelu", [rows()]),
]);

const swish = (x) => op("ms.QuickGelu", [x], { alpha: 1.5 });

agreesWith(
  "Swish and SwiGLU",
  () => [op("Swish", [rows()], { alpha: 1.5 }), op("SwiGLU", [rows(), rows()], { alpha: 1.5 })],
  () => [swish(rows()), op("Mul", [swish(rows()), rows()])],
  28,
);

agreesWith(
  "BiasAdd",
  () => op("ms.BiasAdd", [rows(), gain(), rows()]),
  () => op("Sum", [rows(), gain(), rows()]),
  21,
);

agreesWith(
  "BiasSplitGelu",
  () => op("ms.BiasSplitGelu", [rows(), gain()]),
  () => {
    const [left, right] = outputs(2, "Split", [op("Add", [rows(), gain()])], { axis: -1, num_outputs: 2 });
    return op("Mul", [left, op("Gelu", [right])]);
  },
  21,
);

agreesWith(
  "GroupNorm with its channels last",
  () => op("ms.GroupNorm", [image(), weights([5]), weights([5])], { groups: 1, activation: 1 }),
  () => {
    const first = op("Transpose", [image()], { perm: [0, 3, 1, 2] });
    const y = op("GroupNormalization", [first, weights([5]), weights([5])], { num_groups: 1 });
    return op("Transpose", [op("Mul", [y, op("Sigmoid", [y])])], { perm: [0, 2, 3, 1] });
  },
  21,
);

agreesWith(
  "MultiHeadAttention with packed operands",
  () => [
    op("ms.MultiHeadAttention", [floats([2, 5, 3, 3, 8])], { num_heads: 3 }),
    op("ms.MultiHeadAttention", [rows(), floats([2, 7, 3, 2, 8])], { num_heads: 3 }),
  ],
  () => {
    const apart = (x, count) =>
      outputs(count, "Split", [x], { axis: 3, num_outputs: count }).map((part) =>
        op("Reshape", [part, list(0, 0, -1)]),
      );
    return [apart(floats([2, 5, 3, 3, 8]), 3), [rows(), ...apart(floats([2, 7, 3, 2, 8]), 2)]].map((operands) =>
      op("ms.MultiHeadAttention", operands, { num_heads: 3 }),
    );
  },
  21,
);

agrees("bitwise operators", () => {
  const bytes = (type) => integers(type, [70], type === "int8" ? -128 : 0, 127);
  return ["int8", "uint8", "int32"].flatMap((type) => [
    op("BitwiseNot", [bytes(type)]),
    ...["And", "Or", "Xor"].map((name) => op(`Bitwise${name}`, [bytes(type), bytes(type)])),
  ]);
});

agrees("BitCast", () => [
  op("BitCast", [floats([70])], { to: 6 }),
  op("BitCast", [integers("int8", [70], -128, 127)], { to: 2 }),
]);

agreesFor("CumProd", [{}, { exclusive: 1, reverse: 1 }], (attributes) =>
  op("CumProd", [floats([2, 11, 3], 2), scalar(1, "int64")], attributes),
);

agrees("division and remainders of integers", () => {
  const [a, b] = [integers("int64", [70], -50, 50), mapped(integers("int64", [70], -9, 9), (x) => x || 4)];
  const [c, d] = [stored(data("int64", [-7, 7, -7, 7])), stored(data("int64", [2, -2, -2, 2]))];
  return [
    [a, b],
    [c, d],
  ].flatMap((pair) => [op("Div", pair), op("Mod", pair), op("Mod", pair, { fmod: 1 })]);
});

agreesFor(
  "Cast",
  [{ type: "float16" }, { type: "bfloat16" }, { type: "float8e4m3fn" }, { type: "float8e5m2" }],
  ({ type }) => {
    const values = [0.3, -1e-3, 1.0625, 1.1875, 447, 465, 1e4, -7e4, Infinity, NaN];
    // The first is cast on the GPU, and the second on the CPU.
    return [data("float32", values), stored(data("float32", values))].map((x) => cast(cast(x, type), "float32"));
  },
  { tolerance: 0, devices: inHalves.devices },
);

agrees("reductions with their axes as an input", () =>
  ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"].map((name) =>
    op(`Reduce${name}`, [positive([3, 4, 5]), list(0, -1)], { keepdims: 0 }),
  ),
);

agrees("reductions without axes, or without elements", () => [
  ...["Max", "Sum"].map((name) => op(`Reduce${name}`, [floats([3, 4]), list()], { noop_with_empty_axes: 1 })),
  ...["L2", "Max", "Min", "Prod", "Sum"].map((name) => op(`Reduce${name}`, [floats([3, 0]), list(1)])),
]);

agrees("Split into uneven parts", () => outputs(3, "Split", [image()], { axis: 2, num_outputs: 3 }));

agrees("CenterCropPad", () => op("CenterCropPad", [image(), list(4, 8)], { axes: [2, -1] }));

agreesFor(
  "Pad",
  ["constant", "reflect", "edge", "wrap"].map((mode) => ({ mode })),
  (attributes) => [
    op("Pad", [image(), list(2, 1, 3, 0), floats([]), list(-1, 1)], attributes),
    op("Pad", [image(), list(0, 0, -1, 2, 0, 0, 1, -1)], attributes),
  ],
);

agrees("Col2Im", () =>
  op("Col2Im", [floats([2, 12, 9]), list(5, 6), list(2, 3)], {
    pads: [1, 0, 1, 1],
    strides: [2, 1],
    dilations: [1, 2],
  }),
);

agreesFor(
  "scatters",
  ["add", "mul", "max", "min"].map((reduction) => ({ reduction })),
  (attributes) => [
    op("ScatterElements", [floats([4, 5]), integers("int64", [3, 7], -5, 4), floats([3, 7])], {
      axis: 1,
      ...attributes,
    }),
    op("ScatterND", [floats([4, 5, 2]), integers("int64", [9, 2], -2, 1), floats([9, 2])], attributes),
  ],
);

agreesFor("TensorScatter", [{ starts: [0, 3] }, { starts: [5, 2], mode: "circular" }], ({ starts, mode }) =>
  op("TensorScatter", [floats([2, 3, 6, 4]), floats([2, 3, 2, 4]), data("int64", starts)], { mode }),
);

agrees("GatherND with a batch", () =>
  op("GatherND", [image(), integers("int64", [2, 3, 2], -6, 5)], { batch_dims: 1 }),
);

agrees("NonZero, Compress and Unique of values on the GPU", () => [
  op("NonZero", [integers("int32", [3, 4, 9], -1, 1)]),
  op("Compress", [image(), integers("bool", [6], 0, 1)], { axis: 2 }),
  ...outputs(4, "Unique", [integers("int64", [80], -9, 9)], { sorted: 0 }),
]);

agreesFor("TopK with ties", [{ largest: 1 }, { largest: 0 }], (attributes) =>
  outputs(2, "TopK", [integers("float32", [3, 90, 2], -9, 9), list(7)], { axis: 1, ...attributes }),
);

agreesFor("NonMaxSuppression", [{ center_point_box: 0 }, { center_point_box: 1 }], (attributes) =>
  op("NonMaxSuppression", [positive([2, 60, 4]), floats([2, 3, 60]), list(9), scalar(0.2), scalar(0.1)], attributes),
);

agrees("normalisations", () => [
  op("GroupNormalization", [image(), weights([6]), weights([6])], { num_groups: 3 }),
  op("RMSNormalization", [rows(), weights([5, 24])], { axis: 1, epsilon: 0.1 }),
  op("SimplifiedLayerNormalization", [rows(), gain()]),
  op("LayerNormalization", [rows(), weights([5, 1]), gain()]),
  op("LpNormalization", [rows()], { p: 1, axis: 1 }),
]);

const withSum = ([y, , , sum]) => [y, sum];

agrees("skip normalisations", () => [
  ...withSum(outputs(4, "ms.SkipLayerNormalization", [rows(), rows(), gain(), gain(), gain()], { epsilon: 0.1 })),
  ...withSum(outputs(4, "ms.SkipSimplifiedLayerNormalization", [rows(), floats([5, 24]), gain(), gain()])),
  op("ms.SkipLayerNormalization", [rows(), floats([1, 5, 24]), gain()]),
]);

agrees("EmbedLayerNormalization", () => {
  const tokens = [integers("int32", [2, 3], 0, 8), integers("int32", [2, 3], 0, 1)];
  const tables = [weights([9, 24]), weights([5, 24]), weights([2, 24])];
  return outputs(3, "ms.EmbedLayerNormalization", [
    ...tokens,
    ...tables,
    gain(),
    gain(),
    data("int32", [1, 1, 1, 1, 0, 0], [2, 3]),
  ]);
});

agrees("FusedConv and FusedMatMul", () => [
  op("ms.FusedConv", [image(), weights([4, 6, 3, 3]), weights([4])], {
    activation: "HardSigmoid",
    activation_params: [0.3, 0.4],
  }),
  op("ms.FusedConv", [image(), weights([4, 6, 1, 1]), null, floats([2, 4, 7, 5])], { activation: "Relu" }),
  op("ms.FusedMatMul", [rows(), rows()], { transB: 1, alpha: 0.5 }),
]);

agreesFor(
  "DFT",
  [
    { parts: 1, onesided: 1 },
    { parts: 2, length: 16 },
    { parts: 2, inverse: 1, length: 7 },
    { parts: 2, inverse: 1, onesided: 1 },
  ],
  ({ parts, length, ...attributes }) =>
    op("DFT", [floats([2, 10, 3, parts]), length && scalar(length, "int64"), scalar(-3, "int64")], attributes),
);

agreesFor(
  "STFT",
  [{ shape: [2, 100, 1] }, { shape: [2, 100] }, { shape: [1, 100, 1], onesided: 0 }],
  ({ shape, onesided }) =>
    op("STFT", [floats(shape), scalar(7, "int64"), op("HannWindow", [scalar(20, "int64")]), scalar(20, "int64")], {
      onesided,
    }),
);

agrees("MelWeightMatrix", () =>
  op("MelWeightMatrix", [...[20, 400, 16000].map((n) => scalar(n, "int64")), scalar(20), scalar(7600)]),
);

agreesFor(
  "AffineGrid",
  [{ sizes: [2, 3, 4, 5] }, { sizes: [2, 3, 4, 5, 2], align_corners: 1 }],
  ({ sizes, align_corners }) =>
    op("AffineGrid", [floats([2, sizes.length - 2, sizes.length - 1]), list(...sizes)], { align_corners }),
);

agreesFor(
  "RoiAlign",
  [{ sampling_ratio: 0 }, { sampling_ratio: 2, coordinate_transformation_mode: "output_half_pixel", mode: "max" }],
  (attributes) => {
    const boxes = data("float32", [0, 0, 9, 12, 2.5, 1, 6, 5.5, -3, 4, 14, 20], [3, 4]);
    return op("RoiAlign", [image(), boxes, data("int64", [1, 0, 1])], {
      output_height: 3,
      output_width: 2,
      spatial_scale: 0.5,
      ...attributes,
    });
  },
  { opset: 21 },
);

agreesFor(
  "DeformConv",
  [{}, { masked: true, group: 2, offset_group: 3, pads: [1, 0, 1, 0], strides: [2, 1] }],
  ({ masked, ...attributes }) => {
    const [taps, size] = [6 * (attributes.offset_group ?? 1), attributes.strides ? [4, 4] : [5, 4]];
    const filters = weights([4, 6 / (attributes.group ?? 1), 3, 2]);
    return op(
      "DeformConv",
      [image(), filters, floats([2, 2 * taps, ...size], 2), weights([4]), masked && floats([2, taps, ...size])],
      attributes,
    );
  },
);

const gates = { RNN: 1, GRU: 3, LSTM: 4 };

agreesFor(
  "recurrent layers",
  [
    { name: "LSTM", direction: "bidirectional", lengths: [4, 2, 1], peepholes: true },
    { name: "LSTM", direction: "reverse", input_forget: 1, clip: 0.8 },
    {
      name: "LSTM",
      activations: ["HardSigmoid", "LeakyRelu", "Softsign"],
      activation_alpha: [0.3, 0.1],
      activation_beta: [0.4],
    },
    { name: "GRU", direction: "bidirectional", lengths: [4, 2, 1], linear_before_reset: 1 },
    { name: "GRU", direction: "reverse" },
    { name: "RNN", direction: "bidirectional", lengths: [4, 2, 1] },
  ],
  ({ name, lengths, peepholes, ...attributes }) => {
    const [directions, width] = [attributes.direction === "bidirectional" ? 2 : 1, 5 * gates[name]];
    const states = Array.from({ length: name === "LSTM" ? 2 : 1 }, () => floats([directions, 3, 5]));
    const parameters = [
      weights([directions, width, 6]),
      weights([directions, width, 5]),
      weights([directions, 2 * width]),
    ];
    const inputs = [floats([4, 3, 6]), ...parameters, lengths && data("int32", lengths), ...states];
    if (peepholes) inputs.push(weights([directions, 15]));
    return outputs(1 + states.length, name, inputs, { hidden_size: 5, ...attributes });
  },
  { tolerance: 1e-4 },
);

agrees(
  "Resize of opset 10",
  () =>
    ["nearest", "linear"].map((mode) => op("Resize", [image(), stored(data("float32", [1, 1, 0.6, 2.5]))], { mode })),
  { opset: 10 },
);
agrees(
  "Upsample of opset 7",
  () => ["nearest", "linear"].map((mode) => op("Upsample", [image()], { mode, scales: real([1, 1, 2, 3]) })),
  { opset: 7 },
);

agrees(
  "attributes that later became inputs",
  () => [
    op("Slice", [image()], { starts: [1, -4], ends: [1000, -1], axes: [1, 3] }),
    op("Pad", [image()], { pads: [0, 0, 1, 2, 0, 0, 0, 1], value: 1.5 }),
    op("Clip", [image()], { min: -0.5 }),
    op("Softmax", [image()]),
    op("Squeeze", [op("Unsqueeze", [image()], { axes: [0, 3] })], { axes: [3] }),
    ...outputs(2, "TopK", [image()], { k: 2 }),
    ...outputs(2, "Split", [image()], { axis: 1, split: [2, 4] }),
  ],
  { opset: 9 },
);
