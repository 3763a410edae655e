import type { Context } from "./context.ts";
import type { Layout } from "./layout.ts";
import { Resource } from "./resource.ts";
import { Type, type TypeDescription } from "./type.ts";

/** One of a source's resource variables. */
export interface Binding {
  readonly name: string;
  readonly group: number;
  readonly binding: number;
  readonly kind: "uniform" | "read" | "read_write" | "texture" | "sampler";
  /** Its WGSL type, such as `array<f32>`. */
  readonly type: string;
  /** Whether the entry point reaches it. If not, it need not be passed. */
  readonly used: boolean;
}

/** @internal */
export interface Slot {
  name: string;
  kind: Binding["kind"];
  layout: Layout | undefined;
}

/** @internal */
export interface KernelDescription {
  handle: number;
  label: string;
  signature: string;
  workgroupSize: [number, number, number];
  bindings: (Binding & Slot)[];
  types: [string, TypeDescription][];
}

/** A compiled entry point. */
export class Kernel extends Resource {
  /** What errors and profiles call it; by default, its entry point's name. */
  readonly label: string;
  readonly bindings: readonly Binding[];
  readonly workgroupSize: readonly [number, number, number];
  /** The source's structs, usable as `type`. */
  readonly types: Readonly<Record<string, Type>>;
  readonly #shape: { slots: readonly Slot[]; signature: string };

  /** @internal */
  constructor(context: Context, description: KernelDescription) {
    super(context, description.handle);
    const { bindings, types, signature } = description;
    this.label = description.label;
    this.workgroupSize = description.workgroupSize;
    this.bindings = bindings.map(({ name, group, binding, kind, type, used }) => ({
      name,
      group,
      binding,
      kind,
      type,
      used,
    }));
    this.types = Object.fromEntries(
      types.sort(([a], [b]) => (a < b ? -1 : 1)).map(([name, type]) => [name, new Type(context.bridge, type)]),
    );
    this.#shape = { slots: bindings.map(({ name, kind, layout }) => ({ name, kind, layout })), signature };
  }

  /** @internal */
  static shapeOf(kernel: Kernel): { slots: readonly Slot[]; signature: string } {
    return kernel.#shape;
  }

  override toString(): string {
    return `kernel '${this.label}'`;
  }
}
