import { choice, integers, refuse } from "../check.ts";
import type { DType } from "../computed.ts";
import { encode, naturalType, scalarOf } from "../data.ts";
import { isList } from "../layout.ts";
import { inner } from "../resource.ts";
import { resolveType } from "../type.ts";
import type { TensorContext } from "./context.ts";
import { dtypes } from "./tensor.ts";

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
    absent = (scalar.startsWith("f") ? scalar : `${scalar[0]}32`) as DType;
  } else {
    const flat: unknown[] = [];
    natural = flatten(data, flat);
    absent = typeof flat[0] === "boolean" ? "bool" : "f32";
    values = flat;
  }
  const code = choice(op, "dtype", dtype === undefined ? absent : dtype, dtypes);
  // Go makes a bool of whatever is not 0.
  const { layout } = resolveType(context, op, dtypes[code] === "bool" ? "f32" : dtypes[code])[inner];
  return [...integers(op, "the shape", shape === undefined ? natural : shape), 0, code, encode(op, values, layout)];
}
