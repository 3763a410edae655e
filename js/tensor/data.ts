import { choice, integers, refuse } from "../check.ts";
import type { DType } from "../computed.ts";
import { bytesOf, encode, naturalType, scalarOf } from "../data.ts";
import { isList, type Scalar } from "../layout.ts";
import { inner } from "../resource.ts";
import { resolveType } from "../type.ts";
import type { TensorContext } from "./context.ts";
import { dtypes } from "./tensor.ts";

// What a tensor is made of, as wasm/tensor_calls.go numbers it. 1 is a buffer.
const ofWholeElements = 0;
const ofNarrowNumbers = 2;

/** The types that hold every value of a narrow array, and in which it therefore stays packed. */
const packedAs: Partial<Record<Scalar, DType[]>> = {
  i8: ["i32", "f32"],
  i16: ["i32", "f32"],
  u8: ["u32", "i32", "f32"],
  u16: ["u32", "i32", "f32"],
  f16: ["f32"],
};

/** Flattens nested arrays, and returns their shape. */
function flatten(data: unknown, into: unknown[]): number[] {
  const shape: number[] = [];
  for (let part = data; isList(part) && shape.length < 64; part = part[0]) shape.push(part.length);
  const walk = (part: unknown, depth: number): void => {
    if (depth === shape.length && !isList(part)) {
      into.push(part);
    } else if (isList(part) && part.length === shape[depth]) {
      for (let i = 0; i < part.length; i++) walk(part[i], depth + 1);
    } else {
      refuse("tensor", `the arrays are ragged: they start as shape [${shape.join(" ")}], and differ at depth ${depth}`);
    }
  };
  walk(data, 0);
  return shape;
}

/** @internal Returns the arguments by which Go makes a tensor of data. */
export function describeData(context: TensorContext, data: unknown, shape: unknown, dtype: unknown): unknown[] {
  const op = "tensor";
  let values: unknown = data;
  let natural: number[];
  let absent: DType;
  if (ArrayBuffer.isView(data) && isList(data)) {
    const scalar = dtype === undefined ? naturalType(op, data, "dtype") : (scalarOf(data) ?? "f32");
    natural = [data.length];
    absent = (
      scalar === "f16" && context.gpu.info.features.includes("shader-f16") ? scalar : `${scalar[0]}32`
    ) as DType;
  } else {
    const flat: unknown[] = [];
    natural = flatten(data, flat);
    absent = typeof flat[0] === "boolean" ? "bool" : "f32";
    values = flat;
  }
  const code = choice(op, "dtype", dtype === undefined ? absent : dtype, dtypes);
  const sizes = integers(op, "the shape", shape === undefined ? natural : shape);
  const given = scalarOf(data);
  if (given !== undefined && packedAs[given]?.includes(dtypes[code] as DType)) {
    return [...sizes, ofNarrowNumbers, resolveType(context, op, given)[inner].handle.id, code, bytesOf(data)];
  }
  // Go makes a bool of whatever is not 0.
  const { layout } = resolveType(context, op, dtypes[code] === "bool" ? "f32" : dtypes[code])[inner];
  return [...sizes, ofWholeElements, code, encode(op, values, layout)];
}
