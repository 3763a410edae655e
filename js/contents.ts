import type { Type } from "./type.ts";

/** Float16Array where the program's library has it. Where the runtime lacks it, a Float32Array is given. */
type HalfArray = typeof globalThis extends { Float16Array: { prototype: infer A } }
  ? A
  : ArrayBufferView & ArrayLike<number>;

interface Arrays {
  f32: Float32Array<ArrayBuffer>;
  f16: HalfArray;
  i32: Int32Array<ArrayBuffer>;
  u32: Uint32Array<ArrayBuffer>;
  i8: Int8Array<ArrayBuffer>;
  u8: Uint8Array<ArrayBuffer>;
  i16: Int16Array<ArrayBuffer>;
  u16: Uint16Array<ArrayBuffer>;
}

interface Suffixes {
  f: "f32";
  h: "f16";
  i: "i32";
  u: "u32";
}

type Dimension = 2 | 3 | 4;

/** A struct as it is read back. Vectors, matrices and arrays are arrays. */
export interface Struct {
  [member: string]: Member;
}
type Member = number | Struct | Member[];

/** What reading back a buffer of a type gives. */
export type ContentsOf<N> = N extends Type
  ? Struct[]
  : N extends keyof Arrays
    ? Arrays[N]
    : N extends `${`vec${Dimension}` | `mat${Dimension}x${Dimension}`}${infer S extends keyof Suffixes}`
      ? Arrays[Suffixes[S]]
      : N extends `array<${infer E},${string}>` | `${string}<${infer E}>`
        ? ContentsOf<E>
        : Arrays[keyof Arrays];

/** What reading back an upload of data gives. */
export type ContentsOfData<D> = D extends { readonly [Symbol.toStringTag]: infer Tag; readonly length: number }
  ? Tag extends "Uint8ClampedArray"
    ? Arrays["u8"]
    : Extract<Arrays[keyof Arrays], { readonly [Symbol.toStringTag]: Tag }>
  : Arrays["u8"];

type Untagged<A> = Omit<A, typeof Symbol.toStringTag>;

/**
 * What reading back a tensor gives: a Float32Array for f32, a Float16Array for f16, an Int32Array for i32,
 * and a Uint32Array for u32 and bool. A tensor's dtype is known only when the program runs, so this passes
 * for any of them, and `instanceof` tells which it is.
 */
export type TensorContents = Untagged<Arrays["f32"]> &
  Untagged<Arrays["i32"]> &
  Untagged<Arrays["u32"]> &
  Untagged<Arrays["f16"]> & { readonly [Symbol.toStringTag]: never };
