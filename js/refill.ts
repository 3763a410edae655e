import { Buffer, type Data, type Picture } from "./buffer.ts";
import { WeftError } from "./errors.ts";
import { imageSize } from "./picture.ts";
import { inner } from "./resource.ts";
import type { Stream } from "./stream.ts";

// GPUBufferUsage's COPY_SRC, COPY_DST and STORAGE.
const patchUsage = 4 | 8 | 128;

interface Patch {
  data: Buffer;
  offset: number;
  length: number;
}

/**
 * A buffer that waits for its `restore` callback. That data counts as older than any call
 * made meanwhile, so what those calls write is kept, and laid over it.
 */
export class Refill {
  #started = false;
  #replaced = false;
  readonly #patches: Patch[] = [];

  constructor(
    readonly buffer: Buffer,
    readonly stream: Stream,
  ) {}

  /** Notes that a call has written all of the buffer. */
  replace(): void {
    this.#replaced = true;
  }

  /** Notes that a call has written some elements. `repeat` writes the same ones at the start of another buffer. */
  patch(offset: number, length: number, repeat: (to: Buffer) => Promise<void>): void {
    const { buffer } = this;
    if (length === buffer.length) this.replace();
    if (length === 0 || this.#replaced) return;
    // `alloc` would give its buffer too late. Any four elements are whole words, as `wrap` asks.
    const room = Math.ceil(length / 4) * 4;
    const size = room * (buffer.byteLength / buffer.length);
    const memory = buffer.gpu.device.createBuffer({ size, usage: patchUsage });
    const data = this.stream.wrap(memory, { type: buffer.type });
    // It must outlive a `scope` that the call is in.
    this.stream[inner].scopes.at(-1)?.pop();
    // It was accepted a moment ago, so it can fail only with the device, which `run` will find.
    repeat(data).catch(() => undefined);
    this.#patches.push({ data, offset, length });
  }

  /** A kernel may read what it is to write, or write only part of it, so there is nothing to lay over the data. */
  checkDispatch(): void {
    if (!this.#started || this.#replaced) return;
    const message = `${this.buffer} is still being restored: await recover, or first write all of it`;
    throw new WeftError("device-lost", "dispatch", message);
  }

  async run(): Promise<void> {
    const { buffer, stream } = this;
    this.#started = true;
    const data = await Buffer.specOf(buffer).restore?.();
    if (buffer.disposed || this.#replaced) return;
    // By way of an upload, so that the callback can return whatever made the buffer in the first place.
    const fresh = await stream.upload(data as Data | Picture, { type: buffer.type });
    try {
      if (fresh.byteLength !== buffer.byteLength) {
        const what = imageSize(data) ? "an image" : "data";
        throw new WeftError("argument", "recover", `restore gave ${what} of ${fresh.length} elements for ${buffer}`);
      }
      if (buffer.disposed || this.#replaced) return;
      const copies = this.#patches.map(({ data, offset, length }) =>
        stream.copy(data, fresh, { toOffset: offset, length }),
      );
      // This last copy writes all of the buffer, which ends the wait.
      await Promise.all([...copies, stream.copy(fresh, buffer)]);
    } finally {
      fresh.dispose();
    }
  }

  dispose(): void {
    for (const { data } of this.#patches) data.dispose();
  }
}
