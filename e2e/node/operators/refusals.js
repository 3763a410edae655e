import assert from "node:assert/strict";
import { test } from "node:test";
import { resultsOf, usual } from "./comparing.js";
import { data, floats, graph, list, op, scalar, stored, weights, write } from "./writing.js";

function refuses(name, build, texts, opset = 21) {
  test(`${name} is refused`, async () => {
    await assert.rejects(resultsOf(usual, write(build, opset)), (error) => {
      assert.match(error.code, /^(argument|limit)$/);
      for (const text of texts) assert(error.message.includes(text), `"${error.message}" lacks "${text}"`);
      return true;
    });
  });
}

refuses("all that a model lacks, at once,", () => {
  const x = op("Frobnicate", [op("ms.MoE", [floats([3])])]);
  const branch = () => graph([], () => op("StringNormalizer", [x]));
  const chosen = op("If", [scalar(1, "bool")], { then_branch: branch(), else_branch: branch() });
  return [
    op("Pad", [chosen, list(1, 1)], { mode: "mirror" }),
    op("Relu", [x], { bound: 6 }),
    op("Cast", [x], { to: 14 }),
  ];
}, [
  "Frobnicate",
  "com.microsoft.MoE",
  "StringNormalizer",
  "Pad with mode = mirror",
  "Relu with the attribute bound",
  "complex64",
]);

refuses("an opset from the future", () => op("Relu", [floats([3])]), ["version 99"], 99);

const wide = 2 ** 40;
refuses("a constant of more than 32 bits on the GPU", () => op("Add", [data("int64", [1]), list(wide)]), [
  `${wide} does not fit`,
  "Add node",
]);
refuses("a weight of more than 32 bits", () => op("Add", [data("int64", [1]), list(...Array(5000).fill(1), wide)]), [
  `${wide}`,
]);
refuses("an output of more than 32 bits", () => op("Mul", [op("Size", [floats([4096])]), scalar(2 ** 28, "int64")]), [
  `${wide} does not fit`,
]);
refuses(
  "a range beyond 32 bits",
  () =>
    op(
      "Range",
      [0, wide, wide / 128].map((n) => scalar(n, "int64")),
    ),
  ["does not fit"],
);

refuses("a known index outside its axis", () => op("Gather", [floats([3, 2]), list(3)]), ["index 3 is outside axis 0"]);
refuses("a shape with other elements", () => op("Reshape", [floats([3, 2]), list(4, -1)]), [
  "Reshape node",
  "[3 2] cannot become [4 -1]",
]);
refuses("a filter with other channels", () => op("Conv", [floats([1, 3, 5, 5]), weights([2, 4, 3, 3])]), ["Conv node"]);
refuses(
  "a table too large for the CPU",
  () => op("Resize", [floats([2]), null, stored(data("float32", [1e8 + 0.5]))]),
  ["limit"],
);
refuses(
  "a Scan with lengths",
  () => {
    const body = graph([{ type: "float32" }], (x) => op("Neg", [x]));
    return op("Scan", [data("int64", [2]), floats([1, 3])], { body, num_scan_inputs: 1 });
  },
  ["loadOnnx", "sequence_lens"],
  8,
);
refuses("dropout that trains", () => op("Dropout", [floats([3]), scalar(0.5), scalar(1, "bool")]), [
  "export the model for inference",
]);
