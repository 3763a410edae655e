import type { Bridge } from "./bridge.ts";
import type { Buffer } from "./buffer.ts";
import { refuse } from "./check.ts";
import type { Device } from "./device.ts";
import type { WeftError } from "./errors.ts";
import type { Resource } from "./resource.ts";
import type { Stream } from "./stream.ts";
import type { Type } from "./type.ts";

/** What the objects of one device share. */
export class Context {
  gpu!: Device;
  /** The stream in force, and its handle. */
  stream!: Stream;
  streamId = 0;
  /** What each open `scope` has made, innermost last. */
  readonly scopes: Resource[][] = [];
  /** Set while a function is being recorded. It is told of a refused call, which a replay would lack. */
  onRefused: ((error: WeftError) => void) | undefined;
  readonly restorable = new Set<WeakRef<Buffer>>();
  readonly namedTypes = new Map<string, Type>();

  constructor(readonly bridge: Bridge) {}

  /** Makes a tensor of a member of a buffer, on a device that has tensors. */
  field(_buffer: number, _name: string): unknown {
    return refuse("field", 'it gives a tensor, and "weft/kernels" has none: use "weft", or read the buffer back');
  }
}
