import { accepted } from "./bridge.ts";
import {
  Buffer,
  type BufferDescription,
  type BufferKind,
  type BufferSpec,
  bufferId,
  type Data,
  type Picture,
  type Restore,
} from "./buffer.ts";
import { atMost, callable, choice, count, expected, isRecord, options, refuse, text } from "./check.ts";
import { Computed } from "./computed.ts";
import type { ContentsOf, ContentsOfData, TensorContents } from "./contents.ts";
import type { Context } from "./context.ts";
import { allocate, checkSameFormat, decode, encode, naturalType, viewOf } from "./data.ts";
import { dispatch, type Grid } from "./dispatch.ts";
import { rejecting, tagOf, throwing, typed, type WeftError } from "./errors.ts";
import { Kernel, type KernelDescription } from "./kernel.ts";
import type { Layout } from "./layout.ts";
import { imageSize } from "./picture.ts";
import { inner } from "./resource.ts";
import { resolveType, type Type } from "./type.ts";
import type { WebGpuBuffer } from "./webgpu.ts";

export interface BufferOptions {
  /** What errors call the buffer. */
  label?: string;
  kind?: BufferKind;
  /** Called by `gpu.recover()` for the buffer's data. */
  restore?: Restore;
}

export interface CompileOptions {
  /** The entry point, if the source has several. */
  entry?: string;
  /** Values for overrides, by name or by `@id`. */
  constants?: Record<string, number | boolean>;
  label?: string;
}

/** Offsets and lengths count elements. */
export interface ReadbackOptions {
  offset?: number;
  length?: number;
  /** Aborting rejects with the signal's reason. It ends the wait, not the work. */
  signal?: AbortSignal;
}

export interface DrawOptions {
  /** By default the size of the image that the buffer came from, or a tensor's first two axes, or else the canvas's. */
  width?: number;
  height?: number;
  /** The f32 values that become black and white; by default 0 and 1. */
  range?: readonly [number, number];
}

const kinds = ["storage", "uniform"] as const;
let lastTicket = 0;

/** The calls that a device and its streams share. */
export abstract class Queue {
  /** @internal */
  readonly [inner]: Context;

  /** @internal */
  constructor(context: Context) {
    this[inner] = context;
  }

  /** @internal The handle of the stream that calls go to. */
  protected abstract get streamId(): number;

  /** As `rejecting`, for a call that a recording must not go without. */
  #recordable(op: string, body: () => Promise<void>): Promise<void> {
    try {
      return body();
    } catch (thrown) {
      return this.#refused(op, thrown);
    }
  }

  #refused(op: string, thrown: unknown): Promise<never> {
    const error = typed(op, thrown);
    const refusal = Promise.reject(error);
    const { onRefused } = this[inner];
    if (onRefused) {
      onRefused(error);
      // The recorded function throws it, and its body cannot await this.
      refusal.catch(() => undefined);
    }
    return refusal;
  }

  #spec(op: string, type: unknown, { label, kind, restore }: BufferOptions): BufferSpec {
    return {
      type: resolveType(this[inner], op, type),
      given: type as string | Type,
      kind: kinds[choice(op, "kind", kind, kinds)] as BufferKind,
      label: text(op, "label", label, ""),
      restore: restore === undefined ? undefined : callable(op, "restore", restore),
    };
  }

  #create<T>(call: string, op: string, spec: BufferSpec, length: number, ...rest: unknown[]): T {
    const { bridge } = this[inner];
    const type = spec.type[inner].handle.on(bridge, op, `type ${spec.type}`);
    return bridge.call(call, this.streamId, type, length, kinds.indexOf(spec.kind), spec.label, ...rest);
  }

  #adopt<T>(spec: BufferSpec, made: Promise<BufferDescription>): Promise<Buffer<T>> {
    return made.then((description) => new Buffer(this[inner], description, spec));
  }

  /**
   * Makes a buffer that holds data. A scalar `type` converts values; a struct `type` takes objects, or
   * a typed array as bytes already laid out. An image becomes RGBA bytes, or floats from 0 to 1 with
   * the type "f32" or "vec4f".
   */
  upload<const N extends string | Type>(
    data: Data | Picture,
    options: BufferOptions & { type: N },
  ): Promise<Buffer<ContentsOf<N>>>;
  upload<D extends ArrayBufferView | ArrayBufferLike | Picture>(
    data: D,
    options?: BufferOptions,
  ): Promise<Buffer<ContentsOfData<D>>>;
  upload(data: unknown, given?: BufferOptions & { type?: string | Type }): Promise<Buffer> {
    const op = "upload";
    return rejecting(op, () => {
      atMost(op, 2, arguments);
      const { type, ...rest } = options(op, given, ["type", "label", "kind", "restore"]);
      const size = imageSize(data);
      const spec = this.#spec(op, type !== undefined ? type : size ? "u8" : naturalType(op, data), rest);
      if (size) return this.#adopt({ ...spec, size }, this.#create("uploadImage", op, spec, 0, data, ...size));
      const { layout } = spec.type[inner];
      const bytes = encode(op, data, layout);
      const { offset, elem } = layout.tail ?? { offset: 0, elem: layout };
      const length = (bytes.length - offset) / elem.stride;
      if (!Number.isInteger(length) || length < 0) {
        refuse(op, `${bytes.length} bytes are no whole number of ${elem.name}, whose stride is ${elem.stride} bytes`);
      }
      return this.#adopt(spec, this.#create(op, op, spec, length, bytes));
    });
  }

  /** Makes a buffer of zeros. */
  alloc<const N extends string | Type>(
    given: BufferOptions & { type: N; length: number },
  ): Promise<Buffer<ContentsOf<N>>> {
    const op = "alloc";
    return rejecting(op, () => {
      atMost(op, 1, arguments);
      const { type, length, ...rest } = options(op, given, ["type", "length", "label", "kind", "restore"]);
      const spec = this.#spec(op, type, rest);
      return this.#adopt(spec, this.#create(op, op, spec, count(op, "length", length)));
    });
  }

  /** Makes a buffer over your own GPUBuffer, which Weft never destroys. By default it takes all of it. */
  wrap<const N extends string | Type>(
    buffer: WebGpuBuffer,
    given: { type: N; length?: number; label?: string },
  ): Buffer<ContentsOf<N>> {
    const op = "wrap";
    return throwing(op, () => {
      atMost(op, 2, arguments);
      const { type, length, ...rest } = options(op, given, ["type", "length", "label"]);
      if (tagOf(buffer) !== "GPUBuffer") expected(op, "the buffer", "a GPUBuffer", buffer);
      const spec = this.#spec(op, type, rest);
      return new Buffer(this[inner], this.#create(op, op, spec, count(op, "length", length, Number.NaN), buffer), spec);
    });
  }

  /** Replaces elements, from `offset` on. */
  write(buffer: Buffer, data: Data, given?: { offset?: number }): Promise<void> {
    const op = "write";
    return this.#recordable(op, () => {
      atMost(op, 3, arguments);
      const context = this[inner];
      bufferId(context, op, "the first argument", buffer);
      const offset = count(op, "offset", options(op, given, ["offset"]).offset, 0);
      const { layout } = Buffer.specOf(buffer).type[inner];
      checkSameFormat(op, data, layout);
      const bytes = encode(op, data, layout);
      const writeTo = (to: Buffer, at: number): Promise<void> =>
        accepted(context.bridge.call(op, this.streamId, bufferId(context, op, "buffer", to), at, bytes));
      const written = writeTo(buffer, offset);
      context.refills
        .get(buffer)
        ?.patch(offset, (bytes.length * buffer.length) / (buffer.byteLength || 1), (to) => writeTo(to, 0));
      return written;
    });
  }

  /** Copies elements between buffers of one layout; by default, all of `from`. The ranges may overlap. */
  copy(
    from: Buffer | Computed,
    to: Buffer,
    given?: { fromOffset?: number; toOffset?: number; length?: number },
  ): Promise<void> {
    const op = "copy";
    return this.#recordable(op, () => {
      atMost(op, 3, arguments);
      const context = this[inner];
      const { fromOffset, toOffset, length } = options(op, given, ["fromOffset", "toOffset", "length"]);
      const source = this.#source(op, from);
      const first = count(op, "fromOffset", fromOffset, 0);
      const offset = count(op, "toOffset", toOffset, 0);
      const wanted = count(op, "length", length, Math.max(source.length - first, 0));
      const copyTo = (target: Buffer, at: number): Promise<void> =>
        accepted(
          context.bridge.call(op, this.streamId, source.id, first, bufferId(context, op, "to", target), at, wanted),
        );
      const copied = copyTo(to, offset);
      context.refills.get(to)?.patch(offset, wanted, (target) => copyTo(target, 0));
      return copied;
    });
  }

  /** Sets all of a buffer to zero. */
  clear(buffer: Buffer): Promise<void> {
    const op = "clear";
    const context = this[inner];
    return this.#recordable(op, () => {
      atMost(op, 1, arguments);
      const cleared = accepted(context.bridge.call(op, this.streamId, bufferId(context, op, "the argument", buffer)));
      context.refills.get(buffer)?.replace();
      return cleared;
    });
  }

  /** Compiles WGSL. Kernels from the same source and options share the work. */
  compile(wgsl: string, given?: CompileOptions): Promise<Kernel> {
    const op = "compile";
    return rejecting(op, () => {
      atMost(op, 2, arguments);
      const context = this[inner];
      const { entry, label, constants = {} } = options(op, given, ["entry", "constants", "label"]);
      if (!isRecord(constants)) expected(op, "constants", "an object of numbers", constants);
      const pairs = Object.entries(constants).map(([name, value]) => {
        if (typeof value !== "number" && typeof value !== "boolean")
          expected(op, `constant ${name}`, "a number", value);
        return [name, Number(value)];
      });
      const texts = [text(op, "the source", wgsl), text(op, "entry", entry, ""), text(op, "label", label, "")];
      return context.bridge
        .apply<Promise<KernelDescription>>(op, [this.streamId, ...texts, pairs.length, ...pairs.flat()])
        .then((description) => new Kernel(context, description));
    });
  }

  /**
   * Queues a run of the kernel. `args` are by binding name: buffers, or for what the kernel only reads,
   * tensors and plain values. The promise means "accepted", not "finished".
   */
  dispatch(kernel: Kernel, args: Readonly<Record<string, unknown>>, grid: Grid): Promise<void> {
    try {
      // The test keeps `arguments` from being allocated in the usual case.
      if (arguments.length > 3) atMost("dispatch", 3, arguments);
      return dispatch(this[inner], this.streamId, kernel, args, grid);
    } catch (thrown) {
      return this.#refused("dispatch", thrown);
    }
  }

  /** Reads elements back: a typed array, or objects for a struct. `into` receives the bytes instead. */
  readback<I extends ArrayBufferView | ArrayBufferLike>(
    source: Buffer | Computed,
    options: ReadbackOptions & { into: I },
  ): Promise<I>;
  readback<T>(buffer: Buffer<T>, options?: ReadbackOptions): Promise<T>;
  readback(tensor: Computed, options?: ReadbackOptions): Promise<TensorContents>;
  readback(source: Buffer | Computed, given?: ReadbackOptions & { into?: unknown }): Promise<unknown> {
    const op = "readback";
    return rejecting(op, () => {
      atMost(op, 2, arguments);
      const context = this[inner];
      const { bridge } = context;
      const { offset, length, into, signal } = options(op, given, ["offset", "length", "into", "signal"]);
      const { id, layout, ...buffer } = this.#source(op, source);
      const first = count(op, "offset", offset, 0);
      const wanted = count(op, "length", length, Math.max(buffer.length - first, 0));
      if (signal !== undefined && tagOf(signal) !== "AbortSignal") expected(op, "signal", "an AbortSignal", signal);
      // Go refuses a length past the end; it must not be allocated first.
      const bytes =
        into === undefined
          ? allocate(op, (Math.min(wanted, buffer.length) * buffer.byteLength) / (buffer.length || 1))
          : (viewOf(into) ?? expected(op, "into", "a typed array or an ArrayBuffer", into));
      if (signal?.aborted) return Promise.reject(signal.reason);

      const ticket = signal ? ++lastTicket : 0;
      const read = bridge
        .wait<WeftError | undefined>(op, (settle) => {
          bridge.call(op, this.streamId, id, first, wanted, ticket, bytes, settle);
        })
        .then((failure) => {
          if (failure) throw failure;
          return into ?? decode(bytes as Uint8Array<ArrayBuffer>, layout);
        });
      return signal ? abortable(read, signal, () => bridge.call("abandon", ticket)) : read;
    });
  }

  #source(op: string, source: unknown): { id: number; layout: Layout; length: number; byteLength: number } {
    const context = this[inner];
    if (source instanceof Computed) {
      const id = source.handleOn(context.bridge, op);
      const { layout } = resolveType(context, op, source.dtype === "bool" ? "u32" : source.dtype)[inner];
      return { id, layout, length: source.size, byteLength: source.size * layout.size };
    }
    if (!(source instanceof Buffer)) expected(op, "the first argument", "a buffer or a tensor", source);
    const { length, byteLength } = source;
    return {
      id: bufferId(context, op, "", source),
      layout: Buffer.specOf(source).type[inner].layout,
      length,
      byteLength,
    };
  }

  /** Shows a buffer or a tensor on a canvas, without a readback: RGBA bytes, or one, three or four f32 a pixel. */
  draw(source: Buffer | Computed, canvas: HTMLCanvasElement | OffscreenCanvas, given?: DrawOptions): Promise<void> {
    const op = "draw";
    return this.#recordable(op, () => {
      atMost(op, 3, arguments);
      const context = this[inner];
      const { width, height, range = [0, 1] } = options(op, given, ["width", "height", "range"]);
      const { id } = this.#source(op, source);
      const [rows, columns] =
        source instanceof Computed ? (source.shape.length > 1 ? source.shape : []) : [source.height, source.width];
      if (!/^(HTMLCanvasElement|OffscreenCanvas)$/.test(tagOf(canvas)))
        expected(op, "the second argument", "a canvas", canvas);
      if (!Array.isArray(range) || range.length !== 2 || !range.every(Number.isFinite)) {
        expected(op, "range", "two finite numbers", range);
      }
      const size = [
        count(op, "width", width, columns ?? canvas.width),
        count(op, "height", height, rows ?? canvas.height),
      ];
      return accepted(context.bridge.call(op, this.streamId, id, ...size, ...range, canvas));
    });
  }

  /** Resolves when all earlier work has finished. It rejects with the stream's first failure since the last call. */
  synchronize(): Promise<void> {
    const op = "synchronize";
    return rejecting(op, () => {
      atMost(op, 0, arguments);
      return this[inner].bridge.call(op, this.streamId);
    });
  }
}

function abortable<T>(pending: Promise<T>, signal: AbortSignal, abandon: () => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      abandon();
      reject(signal.reason);
    };
    signal.addEventListener("abort", abort, { once: true });
    pending.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
