import { fromHalf } from "./half.ts";
import type { Layout, Scalar } from "./layout.ts";

/** Reads one value at an offset. A runtime-sized array runs to the end of the view. */
type Reader<T = unknown> = (view: DataView, at: number) => T;

export const numberReaders: Record<Scalar, Reader<number>> = {
  f32: (view, at) => view.getFloat32(at, true),
  f16: (view, at) => fromHalf(view.getUint16(at, true)),
  i32: (view, at) => view.getInt32(at, true),
  u32: (view, at) => view.getUint32(at, true),
  i16: (view, at) => view.getInt16(at, true),
  u16: (view, at) => view.getUint16(at, true),
  i8: (view, at) => view.getInt8(at),
  u8: (view, at) => view.getUint8(at),
};

/** Reads all the values in a view. The layout is looked at once, and not for each of them. */
export function unpackAll(layout: Layout, view: DataView): unknown[] {
  if (!layout.tail) return listReader(layout, 0)(view, 0);
  return view.byteLength > 0 ? [readerOf(layout)(view, 0)] : [];
}

function readerOf(layout: Layout): Reader {
  switch (layout.kind) {
    case "number":
      return numberReaders[layout.scalar as Scalar];
    case "vector":
      return vectorReader(layout.elem as Layout, layout.length);
    case "matrix":
    case "array":
      return listReader(layout.elem as Layout, layout.length);
    case "struct":
      return structReader(layout);
  }
}

/** A literal is made in one step, where a loop would make an array of integers and then convert it. */
function vectorReader(elem: Layout, length: number): Reader {
  const read = readerOf(elem);
  const { size } = elem;
  if (length === 2) return (view, at) => [read(view, at), read(view, at + size)];
  if (length === 3) return (view, at) => [read(view, at), read(view, at + size), read(view, at + 2 * size)];
  return (view, at) => [read(view, at), read(view, at + size), read(view, at + 2 * size), read(view, at + 3 * size)];
}

/** A length of 0 means as many as there are. */
function listReader(elem: Layout, length: number): Reader<unknown[]> {
  const read = readerOf(elem);
  const { stride } = elem;
  return (view, at) => {
    const list = new Array(length || (view.byteLength - at) / stride);
    for (let i = 0; i < list.length; i++) list[i] = read(view, at + i * stride);
    return list;
  };
}

function structReader(layout: Layout): Reader {
  const members = layout.members.map(({ name, offset, type }) => ({ name, offset, read: readerOf(type) }));
  // Copying an object that has every member is faster than adding them one by one.
  const blank: Record<string, unknown> = Object.fromEntries(members.map(({ name }) => [name, null]));
  return (view, at) => {
    const struct = { ...blank };
    for (const { name, offset, read } of members) struct[name] = read(view, at + offset);
    return struct;
  };
}
