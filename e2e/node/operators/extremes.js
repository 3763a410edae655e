// Tensors without elements, as after a detector that finds nothing, and very long ones.
import { agrees } from "./comparing.js";
import { cast, data, floats, integers, list, op, outputs, scalar, stored, weights } from "./writing.js";

const none = (...shape) => floats(shape);
const noPlaces = (...shape) => data("int64", [], shape);

const empties = {
  "a suppression of all boxes": () => {
    const boxes = floats([1, 9, 4]);
    const chosen = op("NonMaxSuppression", [boxes, floats([1, 2, 9]), list(5), scalar(0.5), scalar(2)]);
    const places = op("Gather", [chosen, scalar(2, "int64")], { axis: 1 });
    return [chosen, op("Gather", [boxes, places], { axis: 1 })];
  },
  "NonZero of zeros": () => {
    const found = op("Transpose", [op("NonZero", [integers("int32", [9, 9], 0, 0)])]);
    return [found, op("GatherND", [floats([9, 9, 2]), found])];
  },
  "RoiAlign without boxes": () => op("RoiAlign", [floats([1, 2, 5, 5]), none(0, 4), noPlaces(0)], { output_height: 2 }),
  "layers without a batch": () => [
    op("Conv", [none(0, 3, 5, 5), weights([4, 3, 3, 3]), weights([4])]),
    op("MaxPool", [none(0, 3, 5, 5)], { kernel_shape: [2, 2] }),
    op("Gemm", [none(0, 3), weights([3, 4]), weights([4])]),
    op("Softmax", [none(0, 3)]),
    op("Flatten", [none(0, 3, 2)]),
    op("Reshape", [none(0, 12), list(-1, 3, 4)]),
  ],
  "scatters of nothing": () => [
    op("ScatterND", [floats([4, 2]), noPlaces(0, 1), none(0, 2)]),
    op("ScatterElements", [floats([4, 2]), noPlaces(0, 2), none(0, 2)]),
  ],
  "sorts and joins of nothing": () => [
    ...outputs(2, "TopK", [floats([3, 4]), list(0)]),
    op("Concat", [none(2, 0, 4), floats([2, 3, 4])], { axis: 1 }),
    op("MatMul", [none(2, 0), none(0, 3)]),
    op("CumSum", [none(2, 0), scalar(1, "int64")]),
    op("Tile", [floats([2, 3]), list(0, 2)]),
    op("Range", [scalar(3, "int64"), scalar(3, "int64"), scalar(1, "int64")]),
    op("Pad", [none(0, 3), list(1, 0, 1, 0)]),
  ],
};
for (const [name, build] of Object.entries(empties)) agrees(name, build, { opset: 21 });

agrees("counting by NonZero, as old exporters do", () => {
  const ones = op("ConstantOfShape", [op("Shape", [floats([90])])], { value: data("float32", [1]) });
  return op("NonZero", [cast(ones, "float32")]);
});

/** A sound that is made within the model, which is quicker than one that is passed in. */
function longSound(...shape) {
  const repeated = op("Tile", [floats([1001]), list(1100)]);
  return op("Reshape", [repeated, stored(data("int64", shape))]);
}

agrees("a long sound through long filters", () =>
  op("Conv", [longSound(1, 1, -1), weights([2, 1, 2048])], { strides: [4000], pads: [700, 900] }),
);

agrees(
  "the STFT of a long sound",
  () => op("STFT", [longSound(1, -1, 1), scalar(400, "int64"), null, scalar(16, "int64")]),
  { opset: 21 },
);
