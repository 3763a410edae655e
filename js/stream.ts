import { Handle } from "./bridge.ts";
import { atMost, callable } from "./check.ts";
import type { Context } from "./context.ts";
import { Queue } from "./queue.ts";
import { inner } from "./resource.ts";

/** A scope for errors. All of a device's streams share one order, so buffers pass freely between them. */
export class Stream extends Queue {
  /** Unique on its device, and greater for a newer stream. The default stream's is 0. */
  readonly id: number;
  readonly #handle: Handle;

  /** @internal */
  constructor(context: Context, handle: number, id: number) {
    super(context);
    this.#handle = new Handle(context.bridge, handle, this);
    this.id = id;
  }

  /** @internal */
  protected get streamId(): number {
    return this.#handle.id;
  }

  /** Makes this the current stream for the synchronous part of `fn`. */
  run<T>(fn: () => T): T {
    atMost("run", 1, arguments);
    callable("run", "the argument", fn);
    const context = this[inner];
    const { stream, streamId } = context;
    context.stream = this;
    context.streamId = this.streamId;
    try {
      return fn();
    } finally {
      context.stream = stream;
      context.streamId = streamId;
    }
  }

  override toString(): string {
    return `stream ${this.id}`;
  }
}
