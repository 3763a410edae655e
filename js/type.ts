import { type Bridge, Handle } from "./bridge.ts";
import { expected } from "./check.ts";
import type { Context } from "./context.ts";
import type { Layout } from "./layout.ts";
import { inner } from "./resource.ts";

export interface TypeDescription {
  handle: number;
  layout: Layout;
}

/** A WGSL type with its memory layout. Get a struct's from `kernel.types`. */
export class Type {
  readonly name: string;
  /** In bytes. `stride` is the distance between elements in a buffer. */
  readonly size: number;
  readonly align: number;
  readonly stride: number;
  readonly members: readonly { readonly name: string; readonly offset: number; readonly type: string }[];
  /** @internal */
  readonly [inner]: { handle: Handle; layout: Layout };

  /** @internal */
  constructor(bridge: Bridge, { handle, layout }: TypeDescription) {
    this[inner] = { handle: new Handle(bridge, handle, this), layout };
    this.name = layout.name;
    this.size = layout.size;
    this.align = layout.align;
    this.stride = layout.stride;
    this.members = layout.members.map(({ name, offset, type }) => ({ name, offset, type: type.name }));
  }

  toString(): string {
    return this.name;
  }
}

/** @internal */
export function resolveType(context: Context, op: string, type: unknown): Type {
  if (type instanceof Type) return type;
  if (typeof type !== "string") expected(op, "type", `a name such as "f32", or one of a kernel's types`, type);
  const { bridge, namedTypes } = context;
  const found = namedTypes.get(type) ?? new Type(bridge, bridge.call("type", op, type));
  namedTypes.set(type, found);
  return found;
}
