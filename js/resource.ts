import { Handle } from "./bridge.ts";
import type { Context } from "./context.ts";

/** The key of what the classes know of each other and users should not. */
export const inner: unique symbol = Symbol("weft");

// Not every browser has Symbol.dispose yet; transpilers fall back on this one.
const disposeKey: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for("Symbol.dispose");

/** Makes `using` call an object's dispose method. */
export function enableUsing(prototype: { dispose(): unknown }): void {
  Object.defineProperty(prototype, disposeKey, {
    value(this: typeof prototype): void {
      this.dispose();
    },
    writable: true,
    configurable: true,
  });
}

/** Something that holds GPU memory. It is freed by `dispose`, or some time after it becomes garbage. */
export abstract class Resource {
  /** @internal */
  [inner]: Handle;
  declare [Symbol.dispose]: () => void;

  /** @internal */
  constructor(context: Context, id: number) {
    const scope = context.scopes.at(-1);
    // Most of what a scope makes dies with it, so only what leaves is shown to the collector.
    this[inner] = new Handle(context.bridge, id, scope ? undefined : this);
    scope?.push(this);
  }

  get disposed(): boolean {
    return this[inner].id === 0;
  }

  /** Frees it, after the work that is already queued. Disposing it again does nothing. */
  dispose(): void {
    this[inner].release();
  }
}

enableUsing(Resource.prototype);
