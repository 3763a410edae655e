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
import {
  atMost,
  callable,
  choice,
  count,
  expected,
  integers,
  isRecord,
  optionalSignal,
  options,
  refuse,
  text,
} from "./check.ts";
import { Computed } from "./computed.ts";
import type { ContentsOf, ContentsOfData, TensorContents } from "./contents.ts";
import type { Context } from "./context.ts";
import { allocate, checkSameFormat, decode, encode, naturalType, scalarOf, viewOf } from "./data.ts";
import { dispatch, type Grid } from "./dispatch.ts";
import { rejecting, tagOf, throwing, typed, type WeftError } from "./errors.ts";
import { Kernel, type KernelDescription } from "./kernel.ts";
import type { Layout } from "./layout.ts";
import { isImage, isTexture } from "./picture.ts";
import { inner, Resource } from "./resource.ts";
import { resolveType, type Type } from "./type.ts";
import type { WebGpuBuffer, WebGpuTexture } from "./webgpu.ts";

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
  /** By default the size of the source's image, or a tensor's first two axes, or else the target's. */
  width?: number;
  height?: number;
  /**
   * The values that become black and white. Floats and bools have 0 and 1 by default, and u8 and u16 all
   * their values. Other integers need a range, without which a u32 is four RGBA bytes.
   */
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
  #recordable<T>(op: string, body: () => Promise<T>): Promise<T> {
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
    const restorable = Number(spec.restore !== undefined);
    return bridge.call(call, this.streamId, type, length, kinds.indexOf(spec.kind), restorable, spec.label, ...rest);
  }

  /** Makes a call that does not wait for its work. */
  #queue(call: string, ...args: unknown[]): Promise<void> {
    return accepted(this[inner].bridge.call(call, this.streamId, ...args));
  }

  /** The type that holds an image's channels as they are. */
  #typeOfImage(op: string, image: unknown): string {
    return this[inner].bridge.call("imageType", this.streamId, op, image);
  }

  #adopt<T>(spec: BufferSpec, made: Promise<BufferDescription>): Promise<Buffer<T>> {
    return made.then((description) => new Buffer(this[inner], description, spec));
  }

  /**
   * Makes a buffer that holds data. A scalar `type` converts values; a struct `type` takes objects, or
   * a typed array as bytes already laid out. A picture becomes RGBA bytes, or floats from 0 to 1 with
   * the type "f32" or "vec4f". A texture becomes its own channels, or floats likewise.
   */
  upload<const N extends string | Type>(
    data: Data | Picture | WebGpuTexture,
    options: BufferOptions & { type: N },
  ): Promise<Buffer<ContentsOf<N>>>;
  upload<D extends ArrayBufferView | ArrayBufferLike | Picture>(
    data: D,
    options?: BufferOptions,
  ): Promise<Buffer<ContentsOfData<D>>>;
  upload(texture: WebGpuTexture, options?: BufferOptions): Promise<Buffer<ContentsOf<string>>>;
  upload(data: unknown, given?: BufferOptions & { type?: string | Type }): Promise<Buffer> {
    const op = "upload";
    return rejecting(op, () => {
      atMost(op, 2, arguments);
      const { type, ...rest } = options(op, given, ["type", "label", "kind", "restore"]);
      if (isImage(data)) {
        return this.#recordable(op, () => {
          const spec = this.#spec(op, type === undefined ? this.#typeOfImage(op, data) : type, rest);
          return this.#adopt(spec, this.#create("uploadImage", op, spec, 0, data));
        });
      }
      const spec = this.#spec(op, type === undefined ? naturalType(op, data) : type, rest);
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

  /** Replaces a buffer's elements, from `offset` on, or all of a texture. An image is laid out as by `upload`. */
  write(to: Buffer | WebGpuTexture, data: Data | Picture | WebGpuTexture, given?: { offset?: number }): Promise<void> {
    const op = "write";
    return this.#recordable(op, () => {
      atMost(op, 3, arguments);
      const offset = count(op, "offset", options(op, given, ["offset"]).offset, 0);
      if (!(to instanceof Buffer) && isTexture(to)) {
        if (offset !== 0) refuse(op, "a texture is written whole: leave offset out");
        return isImage(data) ? this.#queue("copyImage", op, data, to) : this.#writeTexture(op, to, data);
      }
      const id = bufferId(this[inner], op, "the first argument", to);
      if (!ArrayBuffer.isView(data) && isImage(data)) return this.#queue("writeImage", op, id, offset, data);
      const { layout } = Buffer.specOf(to as Buffer).type[inner];
      checkSameFormat(op, data, layout);
      return this.#queue(op, id, offset, encode(op, data, layout));
    });
  }

  #writeTexture(op: string, texture: WebGpuTexture, data: unknown): Promise<void> {
    const context = this[inner];
    const type = resolveType(context, op, scalarOf(data) ?? this.#typeOfImage(op, texture));
    const { handle, layout } = type[inner];
    return this.#queue("writeTexture", texture, handle.on(context.bridge, op, type), encode(op, data, layout));
  }

  /**
   * Copies elements between buffers of one layout; by default, all of `from`. The ranges may overlap.
   * A texture is copied whole, and laid out in a buffer as by `upload`.
   */
  copy(
    from: Buffer | Computed | WebGpuTexture,
    to: Buffer | WebGpuTexture,
    given?: { fromOffset?: number; toOffset?: number; length?: number },
  ): Promise<void> {
    const op = "copy";
    return this.#recordable(op, () => {
      atMost(op, 3, arguments);
      const context = this[inner];
      const { fromOffset, toOffset, length } = options(op, given, ["fromOffset", "toOffset", "length"]);
      const first = count(op, "fromOffset", fromOffset, 0);
      const offset = count(op, "toOffset", toOffset, 0);
      if (isTexture(to) && offset !== 0) refuse(op, "a texture is written whole: leave toOffset out");
      if (isTexture(from)) {
        if (first !== 0 || length !== undefined) refuse(op, "a texture is read whole: leave fromOffset and length out");
        if (isTexture(to)) return this.#queue("copyImage", op, from, to);
        return this.#queue("writeImage", op, bufferId(context, op, "to", to), offset, from);
      }
      const source = this.#source(op, from);
      const wanted = count(op, "length", length, Math.max(source.length - first, 0));
      if (isTexture(to)) return this.#queue("copyToTexture", source.id, first, wanted, to);
      return this.#queue(op, source.id, first, bufferId(context, op, "to", to), offset, wanted);
    });
  }

  /** Sets all of a buffer to zero. */
  clear(buffer: Buffer): Promise<void> {
    const op = "clear";
    return this.#recordable(op, () => {
      atMost(op, 1, arguments);
      return this.#queue(op, bufferId(this[inner], op, "the argument", buffer));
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
    source: Buffer | Computed | WebGpuTexture,
    options: ReadbackOptions & { into: I },
  ): Promise<I>;
  readback<T>(buffer: Buffer<T>, options?: ReadbackOptions): Promise<T>;
  readback(tensor: Computed, options?: ReadbackOptions): Promise<TensorContents>;
  readback(texture: WebGpuTexture, options?: ReadbackOptions): Promise<ContentsOf<string>>;
  readback(source: unknown, given?: ReadbackOptions & { into?: unknown }): Promise<unknown> {
    const op = "readback";
    return rejecting(op, () => {
      atMost(op, 2, arguments);
      if (!(source instanceof Resource) && isTexture(source)) return this.#readTexture(op, source, given);
      const { bridge } = this[inner];
      const { offset, length, into, signal } = options(op, given, ["offset", "length", "into", "signal"]);
      const { id, layout, ...buffer } = this.#source(op, source);
      const first = count(op, "offset", offset, 0);
      const wanted = count(op, "length", length, Math.max(buffer.length - first, 0));
      optionalSignal(op, signal);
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

  #readTexture(op: string, texture: WebGpuTexture, given: ReadbackOptions | undefined): Promise<unknown> {
    return this.#recordable(op, () => {
      const spec = this.#spec(op, this.#typeOfImage(op, texture), {});
      const pixels = new Buffer(this[inner], this.#create("readImage", op, spec, 0, texture), spec);
      const read = this.readback(pixels, given);
      pixels.dispose();
      return read;
    });
  }

  #source(op: string, source: unknown): { id: number; layout: Layout; length: number; byteLength: number } {
    const context = this[inner];
    if (source instanceof Computed) {
      const id = source.handleOn(context.bridge, op);
      const { layout } = resolveType(context, op, source.dtype === "bool" ? "u32" : source.dtype)[inner];
      return { id, layout, length: source.size, byteLength: source.size * layout.size };
    }
    if (!(source instanceof Buffer))
      expected(op, "the first argument", "a buffer or a tensor, or a GPUTexture", source);
    const { length, byteLength } = source;
    return {
      id: bufferId(context, op, "", source),
      layout: Buffer.specOf(source).type[inner].layout,
      length,
      byteLength,
    };
  }

  /**
   * Shows pixels of one, three or four values, without a readback. A canvas takes the picture's size, and a
   * texture must have it.
   */
  draw(
    source: Buffer | Computed | WebGpuTexture,
    target: HTMLCanvasElement | OffscreenCanvas | WebGpuTexture,
    given?: DrawOptions,
  ): Promise<void> {
    const op = "draw";
    return this.#recordable(op, () => {
      atMost(op, 3, arguments);
      const { width, height, range } = options(op, given, ["width", "height", "range"]);
      const tensor = source instanceof Computed ? source : undefined;
      const pixels = isTexture(source)
        ? [1, source]
        : [0, this.#source(op, source).id, Number(tensor?.dtype === "bool"), ...integers(op, "", tensor?.shape ?? [])];
      if (!/^(HTMLCanvasElement|OffscreenCanvas|GPUTexture)$/.test(tagOf(target)))
        expected(op, "the second argument", "a canvas or a GPUTexture", target);
      if (range !== undefined && (!Array.isArray(range) || range.length !== 2 || !range.every(Number.isFinite))) {
        expected(op, "range", "two finite numbers", range);
      }
      const size = [count(op, "width", width, Number.NaN), count(op, "height", height, Number.NaN)];
      return this.#queue(op, target, ...size, ...(range ? [1, ...range] : [0]), ...pixels);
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
