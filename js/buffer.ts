import { atMost, expected, text } from "./check.ts";
import type { Context } from "./context.ts";
import type { Opened, TensorIfAny } from "./device.ts";
import { throwing } from "./errors.ts";
import { inner, Resource } from "./resource.ts";
import type { Type } from "./type.ts";
import type { WebGpuBuffer, WebGpuTexture } from "./webgpu.ts";

/** An image, a canvas or a video frame. */
export type Picture =
  ImageData | ImageBitmap | HTMLImageElement | HTMLVideoElement | VideoFrame | HTMLCanvasElement | OffscreenCanvas;

/** What a buffer can be filled from. */
export type Data = ArrayBufferView | ArrayBufferLike | readonly unknown[] | Record<string, unknown>;

/** Gives a buffer's data again, after the device was lost. */
export type Restore = () => Data | Picture | WebGpuTexture | Promise<Data | Picture | WebGpuTexture>;

/** A uniform buffer fits the adapter's limit for uniforms, and no kernel may write it. */
export type BufferKind = "storage" | "uniform";

/** @internal */
export interface BufferSpec {
  type: Type;
  /** The type as the caller gave it. */
  given: string | Type;
  kind: BufferKind;
  label: string;
  restore: Restore | undefined;
}

/** @internal */
export type BufferDescription = [handle: number, length: number, byteLength: number, width: number, height: number];

/** GPU memory that holds elements of one type. `T` is what reading it back gives. */
export class Buffer<T = unknown> extends Resource {
  /** The number of elements. */
  readonly length: number;
  readonly byteLength: number;
  /** The type of an element: its name, or a kernel's struct. It can be passed as `type`. */
  readonly type: string | Type;
  readonly kind: BufferKind;
  readonly label: string;
  /** The size of the image that it was uploaded from, if it was. */
  declare readonly width?: number;
  declare readonly height?: number;
  /** Only carries `T`; it has no value. */
  declare private readonly contents?: T;
  readonly #context: Context;
  readonly #spec: BufferSpec;
  readonly #restorable: WeakRef<Buffer> | undefined;
  #original: Buffer | undefined;

  /** @internal */
  constructor(context: Context, [handle, length, byteLength, width, height]: BufferDescription, spec: BufferSpec) {
    super(context, handle);
    this.#context = context;
    this.#spec = spec;
    this.length = length;
    this.byteLength = byteLength;
    this.type = spec.given;
    this.kind = spec.kind;
    this.label = spec.label;
    if (width > 0) [this.width, this.height] = [width, height];
    if (spec.restore) {
      this.#restorable = new WeakRef(this);
      context.restorable.add(this.#restorable);
    }
  }

  /** @internal */
  static specOf(buffer: Buffer): BufferSpec {
    return buffer.#spec;
  }

  /** @internal Makes a buffer like this one over a handle that a recording has given. No scope owns it. */
  standIn(handle: number): Buffer {
    const context = this.#context;
    const standIn = new Buffer(context, [handle, this.length, this.byteLength, this.width ?? 0, this.height ?? 0], {
      ...this.#spec,
      restore: undefined,
    });
    context.scopes.at(-1)?.pop();
    standIn.#original = this;
    return standIn;
  }

  /** @internal Makes a stand-in another name for its original, in case the recorded function has kept it. */
  retire(): void {
    this[inner].release();
    this[inner] = (this.#original as Buffer)[inner];
  }

  /** The device that it is on. */
  get gpu(): Opened {
    return this.#context.gpu as Opened;
  }

  /** Its GPUBuffer, which may be longer than it is. Call `gpu.flush()` before your own work reads it. */
  get raw(): WebGpuBuffer {
    const { bridge } = this.#context;
    const raw = bridge.call<WebGpuBuffer>("raw", this[inner].on(bridge, "raw", this));
    this[inner].raw = raw;
    return raw;
  }

  /** `raw` with its exact size, for a bind group. */
  get binding(): { buffer: WebGpuBuffer; offset?: number; size?: number } {
    return { buffer: this.raw, offset: 0, size: Math.ceil(this.byteLength / 4) * 4 };
  }

  /**
   * Makes a tensor of one member of its structs, as they are now. A nested member's name has dots, as in
   * "body.mass". The first axis counts the structs, and every array, matrix and vector adds its own.
   */
  field(name: string): TensorIfAny {
    const op = "field";
    return throwing(op, () => {
      atMost(op, 1, arguments);
      return this.#context.field(bufferId(this.#context, op, "this", this), text(op, "the name", name)) as TensorIfAny;
    });
  }

  override dispose(): void {
    if (this.#restorable) this.#context.restorable.delete(this.#restorable);
    super.dispose();
  }

  override toString(): string {
    return this.label ? `buffer '${this.label}'` : `a buffer of ${this.length} ${this.type}`;
  }
}

/** @internal */
export function bufferId(context: Context, op: string, name: string, value: unknown): number {
  if (!(value instanceof Buffer)) expected(op, name, "a buffer", value);
  return value[inner].on(context.bridge, op, value);
}
