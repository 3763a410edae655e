import { isRecord } from "./check.ts";
import { Computed } from "./computed.ts";
import { describe } from "./errors.ts";
import { toHalf } from "./half.ts";
import { numberReaders } from "./unpack.ts";

export type Scalar = "f32" | "f16" | "i32" | "u32" | "i8" | "u8" | "i16" | "u16";

/** A type's memory layout, as Go worked it out. */
export class Layout {
  readonly members: readonly { readonly name: string; readonly offset: number; readonly type: Layout }[];
  /** The runtime-sized array that the type is or ends in. */
  readonly tail: { readonly offset: number; readonly elem: Layout } | undefined;

  constructor(
    readonly name: string,
    readonly kind: "number" | "vector" | "matrix" | "array" | "struct",
    readonly scalar: Scalar | "mixed",
    readonly size: number,
    readonly align: number,
    readonly stride: number,
    readonly padded: boolean,
    readonly length: number,
    readonly elem: Layout | undefined,
    members: [string, number, Layout][],
  ) {
    this.members = members.map(([name, offset, type]) => ({ name, offset, type }));
    const last = this.members.at(-1) ?? { offset: 0, type: this };
    this.tail = last.type.elem && last.type.length === 0 ? { offset: last.offset, elem: last.type.elem } : undefined;
  }

  get holdsStructs(): boolean {
    return this.kind === "struct" || (this.elem?.holdsStructs ?? false);
  }

  /** The bytes that value takes when packed. */
  sizeOf(value: unknown): number {
    if (!this.tail) return this.size;
    const last = this.members.at(-1);
    const list = last && isRecord(value) ? value[last.name] : value;
    return this.tail.offset + (isList(list) ? list.length : 0) * this.tail.elem.stride;
  }
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** Where a recording's number has been packed. */
export interface PackedNumber {
  at: number;
  scalar: Scalar;
  source: Computed;
}

/** What is packed into. A value may hold a recording's numbers only if there is a list for them. */
export interface Packing {
  view: DataView;
  numbers?: PackedNumber[];
}

/**
 * Writes value at an offset, into zeros. It returns undefined, or a problem that starts with the path
 * below value, so that no path is built for values that fit.
 */
export function pack(layout: Layout, into: Packing, at: number, value: unknown): string | undefined {
  if (layout.kind === "number") return packNumber(layout.scalar as Scalar, into, at, value);
  if (layout.kind === "struct") return packStruct(layout, into, at, value);
  const elem = layout.elem as Layout;
  if (!isList(value)) return mismatch(layout.name, value);
  if (layout.kind === "matrix" && typeof value[0] === "number") return packFlatMatrix(layout, into, at, value);
  if (layout.length > 0 && value.length !== layout.length) return mismatch(layout.name, value);
  return packList(elem, into, at, value);
}

export function packList(elem: Layout, into: Packing, at: number, list: ArrayLike<unknown>): string | undefined {
  for (let i = 0; i < list.length; i++) {
    const problem = pack(elem, into, at + i * elem.stride, list[i]);
    if (problem) return `[${i}]${problem}`;
  }
  return undefined;
}

function mismatch(wanted: string, value: unknown): string {
  return ` must be ${wanted}, not ${describe(value)}`;
}

function packStruct(layout: Layout, into: Packing, at: number, value: unknown): string | undefined {
  if (!isRecord(value)) return mismatch(`an object with ${memberNames(layout)}`, value);
  for (const { name, offset, type } of layout.members) {
    const problem = pack(type, into, at + offset, value[name]);
    if (problem) return `.${name}${problem}`;
  }
  let keys = 0;
  for (const _ in value) keys++;
  if (keys <= layout.members.length) return undefined;
  const extra = Object.keys(value).find((key) => !layout.members.some(({ name }) => name === key));
  return extra && ` has "${extra}", and ${layout.name} has only ${memberNames(layout)}`;
}

function memberNames(layout: Layout): string {
  return layout.members.map(({ name }) => name).join(", ");
}

/** Takes columns one after another, with or without their padding. */
function packFlatMatrix(layout: Layout, into: Packing, at: number, list: ArrayLike<unknown>): string | undefined {
  const column = layout.elem as Layout;
  const number = column.elem as Layout;
  const step = list.length / layout.length;
  if (step !== column.length && step * number.size !== column.stride) return mismatch(layout.name, list);
  for (let i = 0; i < list.length; i++) {
    const problem = pack(number, into, at + Math.floor(i / step) * column.stride + (i % step) * number.size, list[i]);
    if (problem) return `[${i}]${problem}`;
  }
  return undefined;
}

function packNumber(scalar: Scalar, into: Packing, at: number, value: unknown): string | undefined {
  const { view, numbers } = into;
  if (numbers && value instanceof Computed && value.recordedNumber !== undefined) {
    numbers.push({ at, scalar, source: value });
    return packNumber(scalar, into, at, value.recordedNumber);
  }
  if (typeof value !== "number" && typeof value !== "boolean" && typeof value !== "bigint") {
    return mismatch(`a number (${scalar})`, value);
  }
  const n = Number(value);
  switch (scalar) {
    case "f32":
      view.setFloat32(at, n, true);
      return undefined;
    case "f16":
      view.setUint16(at, toHalf(n), true);
      return undefined;
    case "i32":
    case "u32":
      view.setUint32(at, n, true);
      break;
    case "i16":
    case "u16":
      view.setUint16(at, n, true);
      break;
    default:
      view.setUint8(at, n);
  }
  return numberReaders[scalar](view, at) === n ? undefined : ` is ${value}, which ${scalar} cannot hold`;
}
