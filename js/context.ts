import type { Bridge } from "./bridge.ts";
import type { Buffer } from "./buffer.ts";
import type { Gpu } from "./gpu.ts";
import type { Recording } from "./record.ts";
import type { Resource } from "./resource.ts";
import type { Stream } from "./stream.ts";
import type { Tensor } from "./tensor.ts";
import type { Type } from "./type.ts";

/** What the objects of one device share. */
export class Context {
  gpu!: Gpu;
  /** The stream in force, and its handle. */
  stream!: Stream;
  streamId = 0;
  /** What each open `scope` has made, innermost last. */
  readonly scopes: Resource[][] = [];
  /** The tensors that optimisers have handed out. */
  readonly parameters = new WeakSet<Tensor>();
  recording: Recording | undefined;
  readonly restorable = new Set<WeakRef<Buffer>>();
  readonly namedTypes = new Map<string, Type>();

  constructor(readonly bridge: Bridge) {}
}
