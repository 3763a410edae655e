import { agrees, agreesFor } from "./comparing.js";
import { cast, data, define, floats, graph, list, op, outputs, scalar, weights } from "./writing.js";

const float = { type: "float32" };
const turn = { type: "int64", shape: [] };
const truth = { type: "bool", shape: [] };
const total = (x) => op("ReduceSum", [x], { keepdims: 0 });

agreesFor("If, within If, on values that the GPU computes", [{ bound: -99 }, { bound: 99 }], ({ bound }) => {
  const x = op("Relu", [floats([4, 3])]);
  const choose = (condition, yes, no) =>
    op("If", [condition], { then_branch: graph([], yes), else_branch: graph([], no) });
  const isLarge = op("Greater", [total(x), scalar(bound)]);
  const inner = () =>
    choose(
      op("Not", [isLarge]),
      () => op("Transpose", [x]),
      () => op("Neg", [x]),
    );
  return choose(isLarge, () => op("MatMul", [x, weights([3, 5])]), inner);
});

agrees("If leaves alone a branch that could not run", () => {
  const x = op("Relu", [floats([4, 3])]);
  const isSingle = op("Equal", [op("Size", [x]), scalar(1, "int64")]);
  const [squeezed, kept] = [() => op("Reshape", [x, op("Shape", [x], { start: 1 })]), () => op("Identity", [x])];
  return op("If", [isSingle], { then_branch: graph([], squeezed), else_branch: graph([], kept) });
});

agrees("Loop ends by a condition, grows a value, and gathers another", () => {
  const body = graph([turn, truth, float], (index, _, sofar) => {
    const longer = op("Concat", [sofar, op("Unsqueeze", [total(sofar), list(0)])], { axis: 0 });
    return [op("Less", [total(longer), scalar(50)]), longer, cast(index, "float32")];
  });
  return outputs(2, "Loop", [null, scalar(1, "bool"), data("float32", [1, 0.5])], { body });
});

agreesFor("Loop counts", [{ turns: 0 }, { turns: 200 }], ({ turns }) => {
  const body = graph([turn, truth, float], (_, goesOn, x) => [
    op("Identity", [goesOn]),
    op("Tanh", [op("Add", [x, weights([5])])]),
  ]);
  return op("Loop", [data("int64", [turns], []), null, floats([5])], { body });
});

agrees("Scan along other axes, and backwards", () => {
  const body = graph([float, float], (state, x) => {
    const next = op("Add", [op("Mul", [state, scalar(0.5)]), x]);
    return [next, op("Neg", [next])];
  });
  const directions = {
    scan_input_axes: [1],
    scan_input_directions: [1],
    scan_output_axes: [-1],
    scan_output_directions: [1],
  };
  return outputs(2, "Scan", [floats([2, 3]), floats([2, 5, 3])], { body, num_scan_inputs: 1, ...directions });
});

agrees(
  "Scan over a batch, as opset 8 has it",
  () => {
    const body = graph([float, float, float], (state, x, y) => {
      const next = op("Add", [op("Mul", [state, y]), x]);
      return [next, op("Neg", [next])];
    });
    const inputs = [null, floats([3, 2]), floats([3, 4, 2]), floats([3, 4, 2])];
    return outputs(2, "Scan", inputs, { body, num_scan_inputs: 2, directions: [0, 1] });
  },
  { opset: 8 },
);

agrees("a sequence within a model", () => {
  const parts = op("SplitToSequence", [floats([7, 3]), scalar(2, "int64")]);
  const changed = op("SequenceInsert", [op("SequenceErase", [parts, scalar(1, "int64")]), floats([4, 3])]);
  return [op("ConcatFromSequence", [changed], { axis: 0 }), op("SequenceAt", [parts, scalar(-1, "int64")])];
});

agrees("functions call each other, and pass attributes on", () => {
  const slope = (reference) => ({ reference, kind: "FLOAT" });
  define("Leak", 1, ["slope"], (x) => op("LeakyRelu", [x], { alpha: slope("slope") }));
  define("Block", 2, ["outer"], (x, y) => {
    const sum = op("Add", [x, op("Constant", [], { value: floats([70]) })]);
    return [op("local.Leak", [sum], { slope: slope("outer") }), op("Mul", [sum, y])];
  });
  const first = outputs(2, "local.Block", [floats([70]), floats([70])], { outer: 0.3 });
  return outputs(2, "local.Block", first);
});
