// The page's ways to hold a file, as streams of bytes.
import { allocate, bytesOf } from "../data.ts";
import { tagOf, WeftError } from "../errors.ts";
import { isOnDisk, pathOf } from "../load.ts";

/** @internal */
export type Bytes = ReadableStream<Uint8Array<ArrayBuffer>>;

/** @internal A file that has been opened. Only a blob's size can be relied on. */
export interface Opened {
  blob?: Blob;
  stream(): Bytes;
  /** Where it came from, if that is known. */
  url?: string;
  /** What the server says of its size. */
  claimedSize?: number;
}

/** @internal Whether it is a file that takes time to read. */
export function isSlow(file: unknown): boolean {
  return /^(Blob|File|Response|ReadableStream|URL)$/.test(tagOf(file));
}

/** @internal */
export function unreadable(op: string, message: string, cause?: unknown): WeftError {
  return new WeftError("load", op, cause instanceof Error ? `${message} (${cause.message})` : message, { cause });
}

/** @internal Takes bytes, a file that is slow, or an address. Bytes are copied before it returns. */
export async function open(op: string, file: unknown, signal: AbortSignal | undefined): Promise<Opened> {
  const bytes = bytesOf(file);
  if (bytes) return ofBlob(blobOf(bytes));
  switch (tagOf(file)) {
    case "ReadableStream":
      return { stream: () => file as Bytes };
    case "Response":
      return ofResponse(op, file as Response, (file as Response).url);
    case "String":
    case "URL": {
      const url = String(file);
      if (isOnDisk(url)) return { ...ofBlob(await openOnDisk(op, url)), url };
      const response = await fetch(url, { signal: signal ?? null }).catch((cause: unknown) => {
        throw unreadable(op, `could not fetch ${url}: check the address, and CORS if it is on another origin`, cause);
      });
      return ofResponse(op, response, url);
    }
    default:
      return ofBlob(file as Blob);
  }
}

async function openOnDisk(op: string, name: string): Promise<Blob> {
  try {
    return await process.getBuiltinModule("node:fs").openAsBlob(pathOf(name));
  } catch (cause) {
    throw unreadable(op, `could not read ${name}: check the path`, cause);
  }
}

/** @internal Copies bytes. A blob takes no shared memory as it is. */
export function blobOf(bytes: Uint8Array): Blob {
  return new Blob([tagOf(bytes.buffer) === "ArrayBuffer" ? (bytes as Uint8Array<ArrayBuffer>) : bytes.slice()]);
}

function ofBlob(blob: Blob): Opened {
  return { blob, stream: () => blob.stream() };
}

function ofResponse(op: string, response: Response, url: string): Opened {
  if (response.bodyUsed) throw new WeftError("argument", op, "the response has been read already: fetch it again");
  if (!response.ok) {
    response.body?.cancel().catch(() => undefined);
    throw unreadable(op, `${url || "the server"} answered ${response.status}: check the address`);
  }
  const stream = (): Bytes => response.body ?? new Blob().stream();
  return { stream, url, claimedSize: Number(response.headers.get("content-length")) };
}

/** @internal Rejects with the signal's reason as soon as that is aborted. */
export function unlessAborted<T>(pending: T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return Promise.resolve(pending);
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(pending)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

/** @internal Cuts a stream into pieces of the sizes that are asked for. */
export class Pieces {
  readonly #reader: ReadableStreamDefaultReader<unknown>;
  #left: Uint8Array = new Uint8Array();
  #room = new Uint8Array();

  constructor(
    readonly op: string,
    stream: Bytes,
    /** What it means if the stream fails. */
    readonly failure: (cause: unknown) => WeftError,
    readonly signal: AbortSignal | undefined,
  ) {
    this.#reader = stream.getReader();
  }

  /** The piece is shorter only at the end. It lasts until the next call. */
  async read(size: number): Promise<Uint8Array> {
    if (this.#left.length >= size) return this.#take(size);
    if (this.#room.length < size) this.#room = allocate(this.op, size);
    let filled = 0;
    do {
      const part = this.#take(size - filled);
      this.#room.set(part, filled);
      filled += part.length;
    } while (filled < size && (await this.#refill()));
    return this.#room.subarray(0, filled);
  }

  #take(most: number): Uint8Array {
    const piece = this.#left.subarray(0, most);
    this.#left = this.#left.subarray(piece.length);
    return piece;
  }

  async #refill(): Promise<boolean> {
    const reading = this.#reader.read().catch((cause: unknown) => Promise.reject(this.failure(cause)));
    const { done, value } = await unlessAborted(reading, this.signal);
    if (done) return false;
    const bytes = bytesOf(value);
    if (!bytes) throw new WeftError("argument", this.op, "the stream must give bytes");
    this.#left = bytes;
    return true;
  }

  /** Ends any download. */
  close(): void {
    this.#reader.cancel().catch(() => undefined);
  }
}

const gzipHeader = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/** The most that one of deflate's uncompressed blocks holds. It also bounds what one chunk inflates to. */
const blockBytes = 0xffff;

/**
 * @internal Inflates a member of a zip archive, and fails unless it has its size and its checksum. The
 * platform checks those only for gzip, so the member is dressed as that, even if it is not compressed.
 */
export function unzipped(member: Blob, deflated: boolean, size: number, checksum: number): Bytes {
  const blockHeader = (isLast: number, length: number) =>
    Uint8Array.of(isLast, length, length >> 8, ~length, ~length >> 8);
  async function* gzip(): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    yield Uint8Array.from(gzipHeader);
    const readBytes = 64 * blockBytes;
    for (let start = 0; start < member.size; start += readBytes) {
      const read = new Uint8Array(await member.slice(start, start + readBytes).arrayBuffer());
      for (let at = 0; at < read.length; at += blockBytes) {
        const block = read.subarray(at, at + blockBytes);
        if (!deflated) yield blockHeader(0, block.length);
        yield block;
      }
    }
    if (!deflated) yield blockHeader(1, 0);
    yield new Uint8Array(Uint32Array.of(checksum, size).buffer);
  }
  const chunks = gzip();
  const stream = new ReadableStream<BufferSource>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
  return stream.pipeThrough(new DecompressionStream("gzip"));
}
