// Go reads the formats. This file fetches the bytes that it asks for, and hands them over piece by piece.
import { atMost, callable, expected, optionalSignal, options, refuse } from "../check.ts";
import { bytesOf, viewOf } from "../data.ts";
import { rejecting, throwing, typed, WeftError } from "../errors.ts";
import type { Progress } from "../load.ts";
import { inner } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import { arrangementKey, nested } from "./names.ts";
import {
  type Bytes,
  blobOf,
  isSlow,
  type Opened,
  open,
  Pieces,
  unlessAborted,
  unreadable,
  unzipped,
} from "./pieces.ts";
import { readGiven, type Tensor } from "./tensor.ts";

/** A file that is all in memory. */
export type FileBytes = ArrayBufferView | ArrayBufferLike;

/** A file that is read in pieces. */
export type FileSource = Blob | Response | ReadableStream<Uint8Array> | URL;

export interface LoadOptions {
  /** Is told how many bytes are behind, and at the end that all are. */
  onProgress?: (progress: Progress) => void;
  /** Aborting frees what was loaded, and rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface NpyOptions extends LoadOptions {
  /** Gives every array of a file that has several in a row, rather than the first. */
  all?: boolean;
}

export interface NpzOptions extends LoadOptions {
  /** Turns dotted names into nested objects and arrays. */
  tree?: boolean;
}

export interface SafetensorsOptions extends NpzOptions {
  /** Gives `{ tensors, metadata }`. */
  metadata?: boolean;
  /** Gives the shard that an index names. By default it is fetched from beside the index. */
  shards?: (name: string) => FileBytes | FileSource | Promise<FileBytes | FileSource>;
}

// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller knows how the file is arranged.
type Named<O> = O extends { tree: true } ? Record<string, any> : Record<string, Tensor>;
type WithMetadata<O> = O extends { metadata: true }
  ? { tensors: Named<O>; metadata: Record<string, string> }
  : Named<O>;
type Arrays<O> = O extends { all: true } ? Tensor[] : Tensor;

/** The calls that load files. One that is given bytes has no need to wait, unless it says so. */
export interface Loaders {
  /** Reads a file of NumPy's `save`. Wider and narrower numbers become 32-bit ones. */
  loadNpy<const O extends NpyOptions = NpyOptions>(file: FileSource, options?: O): Promise<Arrays<O>>;
  loadNpy<const O extends NpyOptions>(file: FileBytes, options: O): Arrays<O>;
  loadNpy(file: FileBytes): Tensor;

  /** Reads a file of NumPy's `savez` or `savez_compressed`. */
  loadNpz<const O extends NpzOptions = NpzOptions>(file: FileBytes | FileSource, options?: O): Promise<Named<O>>;

  /** Reads a safetensors file, or an index and its shards. */
  loadSafetensors<const O extends SafetensorsOptions = SafetensorsOptions>(
    file: FileSource,
    options?: O,
  ): Promise<WithMetadata<O>>;
  loadSafetensors<const O extends SafetensorsOptions>(
    file: FileBytes,
    options: O,
  ): O extends { shards: unknown } ? Promise<WithMetadata<O>> : WithMetadata<O>;
  loadSafetensors(file: FileBytes): Record<string, Tensor>;
}

// As package format numbers them.
const formats = { safetensors: 0, firstOfNpy: 1, allOfNpy: 2, npz: 3 };
const sourceKinds = { wholeFile: 0, shard: 1, range: 2, storedMember: 3, deflatedMember: 4 };
const unknownSize = -1;

/** As format.Source, with the size of its first piece. */
interface Source {
  kind: number;
  name: string;
  start: number;
  end: number;
  size: number;
  checksum: number;
  wanted: number;
}

/** What Go says of a piece that it has been fed. */
interface Fed {
  wanted: number;
  tookData: boolean;
  loaded: number;
  total: number;
  relief: Promise<void> | null;
}

type Options = Partial<NpyOptions & SafetensorsOptions>;

const optionNames = {
  loadNpy: ["all"],
  loadNpz: ["tree"],
  loadSafetensors: ["tree", "metadata", "shards"],
} as const;

type Op = keyof typeof optionNames;

/** @internal Adds the calls of {@link Loaders}. */
export function defineLoaders(prototype: { [inner]: TensorContext }): void {
  for (const op of Object.keys(optionNames) as Op[]) {
    function value(this: typeof prototype, ...args: unknown[]): unknown {
      return load(this[inner], op, args);
    }
    Object.defineProperty(prototype, op, { value, writable: true, configurable: true });
  }
}

function load(context: TensorContext, op: Op, args: ArrayLike<unknown>): unknown {
  const waits = op === "loadNpz" || isSlow(args[0]) || (args[1] as Options | undefined)?.shards !== undefined;
  if (waits) return rejecting(op, () => new Load(context, op, args).inPieces());
  return throwing(op, () => new Load(context, op, args).atOnce());
}

class Load {
  readonly #file: unknown;
  readonly #options: Options;
  /** The stream in force when the load began. Holding it keeps its handle valid. */
  readonly #stream: { owner: object; id: number };

  constructor(
    readonly context: TensorContext,
    readonly op: Op,
    args: ArrayLike<unknown>,
  ) {
    atMost(op, 2, args);
    this.#file = checkFile(op, "the file", args[0]);
    this.#options = { ...options(op, args[1] as Options, [...optionNames[op], "onProgress", "signal"]) };
    this.#stream = { owner: context.stream, id: context.streamId };
    const { all, tree, metadata, onProgress, shards, signal } = this.#options;
    for (const [name, flag] of Object.entries({ all, tree, metadata })) {
      if (flag !== undefined && typeof flag !== "boolean") expected(op, name, "true or false", flag);
    }
    if (onProgress !== undefined) callable(op, "onProgress", onProgress);
    if (shards !== undefined) callable(op, "shards", shards);
    optionalSignal(op, signal);
  }

  get #format(): number {
    if (this.op === "loadNpy") return this.#options.all ? formats.allOfNpy : formats.firstOfNpy;
    return this.op === "loadNpz" ? formats.npz : formats.safetensors;
  }

  #call<T>(name: string, ...args: unknown[]): T {
    return this.context.bridge.call(name, this.op, this.#stream.id, ...args);
  }

  atOnce(): unknown {
    const { onProgress, signal } = this.#options;
    if (signal?.aborted) refuse(this.op, "the signal has been aborted");
    const bytes = bytesOf(this.#file) as Uint8Array;
    return this.#finish(["loadBytes", this.#format, bytes], () =>
      onProgress?.({ loaded: bytes.length, total: bytes.length }),
    );
  }

  inPieces(): Promise<unknown> {
    const { op } = this;
    const { signal } = this.#options;
    if (this.context.capture) refuse(op, "a recording cannot wait for a file: load it outside");
    return this.#readAll().catch((thrown: unknown) =>
      Promise.reject(signal?.aborted ? signal.reason : typed(op, thrown)),
    );
  }

  async #readAll(): Promise<unknown> {
    const { signal } = this.#options;
    let { onProgress } = this.#options;
    let file = await open(this.op, this.#file, signal);
    if (this.op === "loadNpz" && !file.blob) {
      file = await this.#download(file);
      onProgress = undefined;
    }
    const handle = this.#call<number>("beginLoad", this.#format, file.blob?.size ?? unknownSize);
    try {
      const next = () => this.#call<Source | 0>("nextSource", handle);
      let size = 0;
      for (let source = next(); source; source = next()) {
        const pieces = await this.#open(file, source);
        size = await this.#feed(handle, pieces, source.wanted, onProgress).finally(() => pieces.close());
      }
      onProgress?.({ loaded: size, total: size });
      signal?.throwIfAborted();
      return this.#finish(["finishLoad", handle]);
    } finally {
      this.context.bridge.release([handle]);
    }
  }

  /** Gives Go all that it wants of one source, and returns the most that is known of the size of all. */
  async #feed(handle: number, pieces: Pieces, wanted: number, onProgress: Options["onProgress"]): Promise<number> {
    const { signal } = this.#options;
    for (let size = wanted; ; ) {
      const piece = await pieces.read(size);
      signal?.throwIfAborted();
      const fed = this.#call<Fed>("feed", handle, piece);
      const { loaded, total, relief } = fed;
      if (fed.tookData) onProgress?.({ loaded, total: total === unknownSize ? undefined : total });
      if (relief) {
        const relieved = this.context.bridge.wait<void>(this.op, (resolve, reject) => relief.then(resolve, reject));
        await unlessAborted(relieved, signal);
      }
      if (fed.wanted === 0) return Math.max(loaded, total);
      size = fed.wanted;
    }
  }

  /** An archive's directory is at its end, so all of it must have come. A browser keeps a large blob on disk. */
  async #download(file: Opened): Promise<Opened> {
    const { onProgress, signal } = this.#options;
    const pieces = this.#piecesOf(file.stream(), "the file");
    const parts: Blob[] = [];
    const pieceBytes = 4 << 20;
    let loaded = 0;
    try {
      for (let piece = await pieces.read(pieceBytes); piece.length > 0; piece = await pieces.read(pieceBytes)) {
        parts.push(blobOf(piece));
        loaded += piece.length;
        const { claimedSize = 0 } = file;
        onProgress?.({ loaded, total: claimedSize >= loaded ? claimedSize : undefined });
      }
    } finally {
      pieces.close();
    }
    onProgress?.({ loaded, total: loaded });
    return open(this.op, new Blob(parts), signal);
  }

  async #open(file: Opened, { kind, name, start, end, size, checksum }: Source): Promise<Pieces> {
    if (kind === sourceKinds.wholeFile) return this.#piecesOf(file.stream(), "the file");
    if (kind === sourceKinds.shard) return this.#piecesOf((await this.#openShard(file, name)).stream(), name);
    const range = (file.blob as Blob).slice(start, end);
    if (kind === sourceKinds.range) return this.#piecesOf(range.stream(), "the file");
    const damaged = (cause: unknown) =>
      new WeftError("argument", this.op, `the archive is damaged: ${name} lacks its size or its checksum`, { cause });
    const member = unzipped(range, kind === sourceKinds.deflatedMember, size, checksum);
    return new Pieces(this.op, member, damaged, this.#options.signal);
  }

  async #openShard(index: Opened, name: string): Promise<Opened> {
    const { op } = this;
    const { shards, signal } = this.#options;
    if (shards) return open(op, checkFile(op, `the shard ${name}`, await unlessAborted(shards(name), signal)), signal);
    if (!index.url || /^(blob|data):/.test(index.url)) {
      refuse(op, "the file is an index of shards: give its URL, or a function as the option shards");
    }
    return open(op, new URL(name.split("/").map(encodeURIComponent).join("/"), index.url), signal);
  }

  #piecesOf(stream: Bytes, name: string): Pieces {
    const cutOff = (cause: unknown) => unreadable(this.op, `reading ${name} was cut off: try again`, cause);
    return new Pieces(this.op, stream, cutOff, this.#options.signal);
  }

  /** Makes the call that gives the tensors, and arranges them as the options say. */
  #finish([call, ...args]: [string, ...unknown[]], then?: () => void): unknown {
    let names: string[] = [];
    const notes = new Map<string, string>();
    const describe = (givenNames: string[], pairs: string[]): void => {
      names = givenNames;
      for (let i = 0; i < pairs.length; i += 2) notes.set(pairs[i] as string, pairs[i + 1] as string);
    };
    const { tensors } = readGiven(this.context, this.#call(call, ...args, describe));
    try {
      then?.();
      const { all, tree, metadata } = this.#options;
      if (this.op === "loadNpy") return all ? tensors : tensors[0];
      const named = new Map(tensors.map((tensor, i) => [names[i] as string, tensor]));
      const arranged = tree ? nested(this.op, named, notes.get(arrangementKey)) : Object.fromEntries(named);
      notes.delete(arrangementKey);
      return metadata ? { tensors: arranged, metadata: Object.fromEntries(notes) } : arranged;
    } catch (thrown) {
      for (const tensor of tensors) tensor.dispose();
      throw thrown;
    }
  }
}

/** @internal */
export function checkFile(op: string, name: string, file: unknown): unknown {
  if (isSlow(file) || viewOf(file)) return file;
  return expected(op, name, "an ArrayBuffer, a Uint8Array, a Blob, a Response, a stream or a URL object", file);
}
