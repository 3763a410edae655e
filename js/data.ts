import { expected, isRecord, refuse } from "./check.ts";
import { tagOf, WeftError } from "./errors.ts";
import { fromHalf } from "./half.ts";
import { isList, type Layout, pack, packList, type Scalar } from "./layout.ts";
import { unpackAll } from "./unpack.ts";

const arrayNames = {
  f32: "Float32Array",
  f16: "Float16Array",
  i32: "Int32Array",
  u32: "Uint32Array",
  i8: "Int8Array",
  u8: "Uint8Array",
  i16: "Int16Array",
  u16: "Uint16Array",
} as const;

const scalarsByTag = new Map<string, Scalar>([
  ...Object.entries(arrayNames).map(([scalar, name]) => [name, scalar] as [string, Scalar]),
  ["Uint8ClampedArray", "u8"],
]);

function isBytes(data: unknown): data is ArrayBufferView | ArrayBufferLike {
  return ArrayBuffer.isView(data) || tagOf(data).endsWith("ArrayBuffer");
}

/** Returns the bytes of a view or an ArrayBuffer, without copying them. Their number stays as it is now. */
export function viewOf(data: unknown): Uint8Array | undefined {
  if (!isBytes(data)) return undefined;
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return new Uint8Array(data, 0, data.byteLength);
}

/** As {@link viewOf}, for bytes to be read. WebGPU refuses memory that can be resized, so that is copied. */
export function bytesOf(data: unknown): Uint8Array | undefined {
  const bytes = viewOf(data);
  const memory: { resizable?: boolean; growable?: boolean } | undefined = bytes?.buffer;
  return memory?.resizable || memory?.growable ? bytes?.slice() : bytes;
}

export function allocate(op: string, size: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(size);
  } catch (cause) {
    throw new WeftError("out-of-memory", op, `the page cannot allocate ${size} bytes: work in parts`, { cause });
  }
}

/** The format of a typed array's elements, if the GPU has it. */
export function scalarOf(data: unknown): Scalar | undefined {
  return scalarsByTag.get(tagOf(data));
}

/** The type that data has when the caller names none. */
export function naturalType(op: string, data: unknown, option = "type"): Scalar {
  const scalar = scalarOf(data);
  if (scalar) return scalar;
  if (Array.isArray(data)) refuse(op, `a plain array needs a type, such as { type: "f32" } or a kernel's struct`);
  if (isList(data)) {
    const tag = tagOf(data);
    const to = tag === "Float64Array" ? "f32" : tag === "BigInt64Array" ? "i32" : "u32";
    refuse(
      op,
      `the GPU has no 64-bit numbers: pass { ${option}: "${to}" } to convert the ${tag}, or use a ${arrayNames[to]}`,
    );
  }
  return isBytes(data) ? "u8" : expected(op, "data", "a typed array, an ArrayBuffer, an array or an image", data);
}

/**
 * Whether a typed array or an ArrayBuffer is taken as bytes that are already laid out, rather than
 * as values to convert.
 */
export function isLaidOut(data: unknown, layout: Layout): boolean {
  if (!isList(data)) return isBytes(data);
  const scalar = scalarOf(data);
  return scalar === layout.scalar || (scalar !== undefined && layout.holdsStructs);
}

/** Lays data out as elements of a type. It copies nothing that is laid out already. */
export function encode(op: string, data: unknown, layout: Layout): Uint8Array {
  if (isLaidOut(data, layout)) return bytesOf(data) as Uint8Array;
  if (layout.tail) return packValue(op, "data", Array.isArray(data) && data.length === 1 ? data[0] : data, layout);
  if (!isList(data)) {
    expected(
      op,
      "data",
      isRecord(data) ? "an array of such objects" : "a typed array, an ArrayBuffer or an array",
      data,
    );
  }
  let elem = layout;
  if (layout.kind !== "number" && typeof data[0] !== "object") {
    if (layout.padded || layout.size !== layout.stride || layout.scalar === "mixed") {
      refuse(
        op,
        `flat numbers do not fit ${layout.name}, whose stride of ${layout.stride} bytes has padding or mixed types: give each element its own array or object`,
      );
    }
    while (elem.kind !== "number") elem = elem.elem ?? (elem.members[0]?.type as Layout);
  }
  if (elem.name === "f32" && tagOf(data) === "Float64Array") {
    return bytesOf(new Float32Array(data as Float64Array)) as Uint8Array;
  }
  const bytes = allocate(op, data.length * elem.stride);
  const problem = packList(elem, { view: new DataView(bytes.buffer) }, 0, data);
  return problem ? refuse(op, `data${problem}`) : bytes;
}

function packValue(op: string, name: string, value: unknown, layout: Layout): Uint8Array {
  const bytes = allocate(op, layout.sizeOf(value));
  const problem = pack(layout, { view: new DataView(bytes.buffer) }, 0, value);
  return problem ? refuse(op, name + problem) : bytes;
}

/** Where there is no Float16Array, as in Node 20, a Float32Array stands in for it. */
function isWidened(layout: Layout): boolean {
  return layout.scalar === "f16" && !globalThis.Float16Array;
}

/** Refuses a typed array that could mean either its values or its bytes. */
export function checkSameFormat(op: string, data: unknown, layout: Layout): void {
  if (isWidened(layout) && scalarOf(data) === "f32") return;
  if (ArrayBuffer.isView(data) && !isLaidOut(data, layout)) {
    const wanted = isWidened(layout) ? arrayNames.f32 : arrayNames[layout.scalar === "mixed" ? "u8" : layout.scalar];
    refuse(
      op,
      `the buffer holds ${layout.name}, so data cannot be a ${tagOf(data)}: convert it with new ${wanted}(data), or pass a DataView of its bytes`,
    );
  }
}

/** The reverse of {@link encode}, for bytes that fill their ArrayBuffer. */
export function decode(bytes: Uint8Array<ArrayBuffer>, layout: Layout): unknown {
  if (layout.holdsStructs) return unpackAll(layout, new DataView(bytes.buffer));
  if (isWidened(layout)) return new Float32Array(new Uint16Array(bytes.buffer)).map(fromHalf);
  const TypedArray: new (buffer: ArrayBuffer) => unknown = globalThis[arrayNames[layout.scalar as Scalar]];
  return new TypedArray(bytes.buffer);
}
