// Go reads the model. This file fetches the bytes that it asks for, and leaves the page time between them.
import { atMost, callable, expected, isRecord, optionalSignal, options, refuse } from "../check.ts";
import { allocate, viewOf } from "../data.ts";
import { typed } from "../errors.ts";
import type { TensorContext } from "../tensor/context.ts";
import { checkFile, type FileBytes, type FileSource, type LoadOptions } from "../tensor/loading.ts";
import { type Opened, open, Pieces, unlessAborted, unreadable } from "../tensor/pieces.ts";
import { readGiven } from "../tensor/tensor.ts";
import { type Description, Model } from "./model.ts";

const op = "loadOnnx";
const pieceBytes = 4 << 20;
const unknownSize = -1;
/** How long a load may keep the page's thread. */
const turnMs = 12;

/** A string is an address, as `fetch` takes it. In Node it may be a path. */
export type OnnxFile = FileBytes | FileSource | string;

export interface OnnxOptions extends LoadOptions {
  /** The files of weights that the model names, by those names. Nothing else is ever fetched. */
  externalData?: Record<string, OnnxFile>;
}

/** What Go wants next: a range of the model's own file, whose name is "", or of external data. */
interface Wanted {
  file: string;
  start: number;
  end: number;
  loaded: number;
  total: number;
}

/** A file in the page's memory, as chunks of one size. A model's graph and its weights are mingled all through it. */
class Gathered {
  readonly #chunks: Uint8Array[] = [];
  size = 0;

  /** Copies a chunk. Only the last may be shorter than the first. */
  add(chunk: Uint8Array): void {
    const copy = allocate(op, chunk.length);
    copy.set(chunk);
    this.#chunks.push(copy);
    this.size += chunk.length;
  }

  range(start: number, end: number): Uint8Array {
    const chunkBytes = this.#chunks[0]?.length || 1;
    const from = (at: number): Uint8Array =>
      this.#chunks[Math.floor(at / chunkBytes)]?.subarray(at % chunkBytes, (at % chunkBytes) + end - at) ??
      new Uint8Array();
    const first = from(start);
    if (first.length === end - start) return first;
    const joined = allocate(op, end - start);
    for (let at = start; at < end; at += chunkBytes - (at % chunkBytes)) joined.set(from(at), at - start);
    return joined;
  }
}

/** External data, which is read once from its start. */
class Passing {
  #at = 0;

  constructor(
    readonly name: string,
    readonly pieces: Pieces,
  ) {}

  /** It is shorter if the file has ended. */
  async range(start: number, end: number): Promise<Uint8Array> {
    while (this.#at < start) {
      const { length } = await this.pieces.read(Math.min(start - this.#at, pieceBytes));
      if (length === 0) return new Uint8Array();
      this.#at += length;
    }
    this.#at = end;
    return this.pieces.read(end - start);
  }
}

/** Bytes are copied, since the caller may change them once the call has returned. Other files are left to be opened. */
function taken(name: string, file: unknown): unknown {
  const bytes = typeof file === "string" ? undefined : viewOf(checkFile(op, name, file));
  if (!bytes) return file;
  const gathered = new Gathered();
  gathered.add(bytes);
  return gathered;
}

/** Resolves in a task of its own. A timer would take a second in a hidden tab. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

/** @internal */
export class ModelLoad {
  readonly #file: unknown;
  readonly #external = new Map<string, unknown>();
  readonly #options: OnnxOptions;
  /** The stream in force when the load began. Holding it keeps its handle valid. */
  readonly #stream: { owner: object; id: number };
  #passing: Passing | undefined;
  #loaded = 0;
  #turnBegan = performance.now();

  constructor(
    readonly context: TensorContext,
    args: ArrayLike<unknown>,
  ) {
    atMost(op, 2, args);
    if (context.capture) refuse(op, "a recording cannot wait for a file: load it outside");
    this.#options = { ...options(op, args[1] as OnnxOptions, ["externalData", "onProgress", "signal"]) };
    const { externalData = {}, onProgress, signal } = this.#options;
    if (!isRecord(externalData)) expected(op, "externalData", "an object of files by name", externalData);
    if (onProgress !== undefined) callable(op, "onProgress", onProgress);
    optionalSignal(op, signal);
    for (const [name, data] of Object.entries(externalData)) {
      this.#external.set(name, taken(`the external data '${name}'`, data));
    }
    this.#file = taken("the file", args[0]);
    this.#stream = { owner: context.stream, id: context.streamId };
  }

  model(): Promise<Model> {
    const { signal } = this.#options;
    return this.#load().catch((thrown: unknown) => Promise.reject(signal?.aborted ? signal.reason : typed(op, thrown)));
  }

  #call<T>(name: string, ...args: unknown[]): T {
    this.#options.signal?.throwIfAborted();
    return this.context.bridge.call(name, this.#stream.id, ...args);
  }

  async #load(): Promise<Model> {
    const { context } = this;
    // The code comes while the file does.
    const linked = unlessAborted(context.linkOnnx(op), this.#options.signal);
    linked.catch(() => undefined);
    const file = await this.#gather(linked);
    await linked;
    await this.#giveWay();
    const sizes = Array.from(this.#external.values(), (data) => (data as { size?: number }).size ?? unknownSize);
    const names = [...this.#external.keys()];
    const load = this.#call<number>("beginModel", file.size, file.range.bind(file), names, ...sizes);
    try {
      await this.#upload(load, file);
      await unlessAborted(this.#call<Promise<void>>("confirmModel", load), this.#options.signal);
      let description!: Description;
      const describe = (given: Description): void => {
        description = given;
      };
      const { number, tensors } = readGiven(context, this.#call("loadedModel", load, describe));
      return new Model(context, number, description, tensors);
    } finally {
      this.#passing?.pieces.close();
      context.bridge.release([load]);
    }
  }

  async #gather(linked: Promise<void>): Promise<Gathered> {
    if (this.#file instanceof Gathered) return this.#file;
    const gathered = new Gathered();
    const opened = await open(op, this.#file, this.#options.signal);
    const claimed = opened.blob?.size ?? opened.claimedSize ?? 0;
    const pieces = this.#piecesOf(opened, "the file");
    try {
      for (let piece = await pieces.read(pieceBytes); piece.length > 0; piece = await pieces.read(pieceBytes)) {
        gathered.add(piece);
        // The size of any external data is in the model.
        this.#report(gathered.size, claimed >= gathered.size && this.#external.size === 0 ? claimed : undefined);
        await linked;
        this.#call("checkModel", gathered.size, gathered.range.bind(gathered));
        await this.#giveWay();
      }
    } finally {
      pieces.close();
    }
    return gathered;
  }

  async #upload(load: number, file: Gathered): Promise<void> {
    const { signal } = this.#options;
    for (;;) {
      await this.#giveWay();
      const { file: name, start, end, loaded, total } = this.#call<Wanted>("wantedOfModel", load);
      this.#report(loaded, total);
      if (start === end) return;
      const source = name === "" ? file : await this.#openExternal(name);
      const piece = await source.range(start, end);
      const relief = this.#call<Promise<void> | number>("feedModel", load, piece);
      if (typeof relief !== "number") await unlessAborted(relief, signal);
    }
  }

  async #openExternal(name: string): Promise<Gathered | Passing> {
    const file = this.#external.get(name);
    if (file instanceof Gathered) return file;
    if (this.#passing?.name !== name) {
      this.#passing?.pieces.close();
      const opened = await open(op, file, this.#options.signal);
      this.#passing = new Passing(name, this.#piecesOf(opened, name));
    }
    return this.#passing;
  }

  #piecesOf(file: Opened, name: string): Pieces {
    const cutOff = (cause: unknown) => unreadable(op, `reading ${name} was cut off: try again`, cause);
    return new Pieces(op, file.stream(), cutOff, this.#options.signal);
  }

  /** A file that has been downloaded is not counted again as it is uploaded. */
  #report(loaded: number, total: number | undefined): void {
    this.#loaded = Math.max(this.#loaded, loaded);
    this.#options.onProgress?.({ loaded: this.#loaded, total });
  }

  async #giveWay(): Promise<void> {
    if (performance.now() - this.#turnBegan < turnMs) return;
    await nextTask();
    this.#turnBegan = performance.now();
  }
}
