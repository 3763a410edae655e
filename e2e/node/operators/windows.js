// Operators whose attributes combine in many ways, with seeded random choices. WEFT_CASES asks for more of each.
import { noise } from "../../../bench/page/measure.js";
import { agreesFor } from "./comparing.js";
import { data, floats, list, op, outputs, stored, weights } from "./writing.js";

const cases = Number(process.env.WEFT_CASES ?? 6);

/** `choose` gets a function that picks one of its arguments. */
function drawn(choose) {
  return Array.from({ length: cases }, (_, seed) => {
    const draws = [...noise(100, seed + 1)];
    return choose((...options) => options[Math.floor(((draws.pop() + 1) / 2) * options.length)]);
  });
}

const times = (length, make) => Array.from({ length }, make);

function window(pick, { dilates = true } = {}) {
  const rank = pick(1, 2, 2, 3);
  const auto_pad = pick("NOTSET", "NOTSET", "NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID");
  const kernel_shape = times(rank, () => pick(2, 3));
  return {
    sizes: times(rank, () => pick(5, 6, 9)),
    kernel_shape,
    auto_pad,
    strides: times(rank, () => pick(1, 2, 3)),
    // The peer cannot pad a dilated window by itself.
    dilations: dilates && !auto_pad.startsWith("SAME") ? times(rank, () => pick(1, 2)) : undefined,
    pads: auto_pad === "NOTSET" ? times(2 * rank, () => pick(0, 1)) : undefined,
  };
}

agreesFor(
  "Conv",
  drawn((pick) => ({ ...window(pick), group: pick(1, 2, 4), each: pick(1, 3, 20) })),
  ({ sizes, each, ...a }) =>
    op(
      "Conv",
      [floats([2, 4, ...sizes]), weights([a.group * each, 4 / a.group, ...a.kernel_shape]), weights([a.group * each])],
      a,
    ),
);

agreesFor(
  "ConvTranspose",
  drawn((pick) => {
    const chosen = window(pick);
    return { ...chosen, group: pick(1, 2), output_padding: chosen.strides.map((stride) => pick(0, stride - 1)) };
  }),
  ({ sizes, ...a }) =>
    op("ConvTranspose", [floats([2, 4, ...sizes]), weights([4, 3, ...a.kernel_shape]), weights([3 * a.group])], a),
);

function pool(pick) {
  const chosen = window(pick);
  return { ...chosen, ceil_mode: chosen.auto_pad === "NOTSET" ? pick(0, 1) : 0 };
}

agreesFor(
  "MaxPool",
  drawn((pick) => ({ ...pool(pick), storage_order: pick(0, 0, 1) })),
  ({ sizes, ...attributes }) => outputs(2, "MaxPool", [floats([2, 3, ...sizes])], attributes),
);

agreesFor(
  "AveragePool",
  drawn((pick) => ({ ...pool(pick), count_include_pad: pick(0, 1) })),
  ({ sizes, ...attributes }) => op("AveragePool", [floats([2, 3, ...sizes])], attributes),
);

agreesFor(
  "LpPool",
  drawn((pick) => ({ ...pool(pick), p: pick(1, 2, 3) })),
  ({ sizes, ...attributes }) => op("LpPool", [floats([2, 3, ...sizes])], attributes),
);

const transformations = [
  "half_pixel",
  "half_pixel_symmetric",
  "pytorch_half_pixel",
  "align_corners",
  "asymmetric",
  "tf_crop_and_resize",
];

function resizing(pick, mode) {
  const transformation = pick(...transformations);
  // The peer parts from ONNX's reference where corners are aligned to a size that is not whole, and skips a crop at a scale of 1.
  const scales = { align_corners: [1, 2, 3], tf_crop_and_resize: [0.6, 1.7, 2] }[transformation] ?? [
    0.5, 0.6, 1, 1.7, 2, 3,
  ];
  const target = pick(
    {
      sizes: times(2, () => pick(1, 3, 8, 12, 17)),
      keep_aspect_ratio_policy: pick("stretch", "stretch", "not_larger", "not_smaller"),
    },
    { scales: times(2, () => pick(...scales)) },
  );
  const details = {
    nearest: { nearest_mode: pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil") },
    linear: { antialias: pick(0, 0, 1) },
    cubic: { antialias: pick(0, 0, 1), cubic_coeff_a: pick(-0.5, -0.75), exclude_outside: pick(0, 1) },
  };
  return { mode, coordinate_transformation_mode: transformation, ...target, ...details[mode] };
}

for (const mode of ["nearest", "linear", "cubic"]) {
  agreesFor(
    "Resize",
    drawn((pick) => resizing(pick, mode)),
    ({ sizes, scales, ...attributes }) => {
      const crop =
        attributes.coordinate_transformation_mode === "tf_crop_and_resize" &&
        stored(data("float32", [0.2, -0.1, 0.9, 0.8]));
      const inputs = [floats([2, 3, 6, 7]), crop, scales && stored(data("float32", scales)), sizes && list(...sizes)];
      return op("Resize", inputs, { axes: [2, 3], extrapolation_value: 2.5, ...attributes });
    },
  );
}

agreesFor(
  "GridSample",
  drawn((pick) => {
    const mode = pick("nearest", "linear", "cubic");
    return {
      mode,
      rank: mode === "cubic" ? 2 : pick(2, 3),
      padding_mode: pick("zeros", "border", "reflection"),
      align_corners: pick(0, 1),
    };
  }),
  ({ rank, ...attributes }) =>
    op(
      "GridSample",
      [floats([2, 3, 4, 5, 3].slice(0, 2 + rank)), floats([2, ...times(rank, () => 4), rank], 2)],
      attributes,
    ),
);

agreesFor(
  "Slice",
  drawn((pick) => {
    const bound = () => pick(-(2 ** 62), -9, -3, -1, 0, 2, 5, 2 ** 62);
    return { starts: times(2, bound), ends: times(2, bound), steps: times(2, () => pick(1, 1, 2, -1, -3)) };
  }),
  ({ starts, ends, steps }) =>
    [floats([5, 2, 7]), weights([5, 1, 7])].map((x) =>
      op("Slice", [x, list(...starts), list(...ends), list(0, -1), list(...steps)]),
    ),
);
