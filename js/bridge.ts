import { type ErrorCode, WeftError } from "./errors.ts";
import { Layout } from "./layout.ts";
import { createRelay } from "./relay.ts";

/** What wasm/main.go announces when it has started. */
export interface Greeting {
  build: string;
  codes: Record<string, number>;
  wake(): void;
  frameAddress: number;
  frameLength: number;
  valuesAddress: number;
  valuesLength: number;
}

export interface Exports {
  mem: WebAssembly.Memory;
  call(code: number): number;
}

// The bits of a call's status.
const threw = 1;
const gaveRef = 2;
const wakeSoon = 4;

const ballast = new FinalizationRegistry<undefined>(() => undefined);
const ballastBytes = 256 * 2 ** 20;

/** What Go may call. */
export function createHost(ready: (greeting: Greeting) => void, running: () => Bridge) {
  return {
    relay: createRelay(
      () => running().memory,
      (ticket, rejected, problem) => running().call("finished", ticket, Number(rejected), problem),
    ),
    refs: [] as unknown[],
    ready,
    // The collector cannot see GPU memory, but it does count an ArrayBuffer, whose untouched pages cost
    // nothing. A registered one survives until the full collection that also frees dropped objects.
    pressure(): void {
      try {
        ballast.register(new ArrayBuffer(ballastBytes), undefined);
      } catch {
        // Failing to allocate it has prompted a collection too.
      }
    },
    layout: (...parts: ConstructorParameters<typeof Layout>): Layout => new Layout(...parts),
    error(code: ErrorCode, op: string, message: string, line: number, column: number): WeftError {
      return Object.assign(new WeftError(code, op, message), line > 0 ? { line, column } : {});
    },
  };
}

/** One running copy of weft.wasm, and the way to call it. */
export class Bridge {
  /** A call's numbers. Get it again after each call: it is detached when the memory grows. */
  frame!: Float64Array;
  /** Room for a dispatch's packed values. */
  values!: DataView;
  valueBytes!: Uint8Array;
  /** Counts calls, so that one made by a getter in the middle of another can be noticed. */
  calls = 0;
  readonly codes: Record<string, number>;
  readonly #exports: Exports;
  readonly #greeting: Greeting;

  constructor(
    exports: Exports,
    greeting: Greeting,
    readonly refs: unknown[],
  ) {
    this.#exports = exports;
    this.#greeting = greeting;
    this.codes = greeting.codes;
    this.#view();
  }

  get memory(): ArrayBuffer {
    return this.#exports.mem.buffer;
  }

  #view(): void {
    const { buffer } = this.#exports.mem;
    const { frameAddress, frameLength, valuesAddress, valuesLength } = this.#greeting;
    this.frame = new Float64Array(buffer, frameAddress, frameLength);
    this.values = new DataView(buffer, valuesAddress, valuesLength);
    this.valueBytes = new Uint8Array(buffer, valuesAddress, valuesLength);
  }

  /** Starts a call whose arguments the caller writes itself. */
  open(): Float64Array {
    if (this.frame.length === 0) this.#view();
    if (this.refs.length > 0) this.refs.length = 0;
    return this.frame;
  }

  /** Makes a call. Go reads the numbers in order, and apart from them the other arguments in order. */
  call<T>(name: string, ...args: unknown[]): T {
    return this.apply(name, args);
  }

  apply<T>(name: string, args: readonly unknown[]): T {
    const frame = this.open();
    if (args.length > frame.length) throw new WeftError("limit", name, `a call takes at most ${frame.length} values`);
    let numbers = 0;
    for (const arg of args) {
      if (typeof arg === "number") frame[numbers++] = arg;
      else this.refs.push(arg);
    }
    return this.enter(this.codes[name] as number);
  }

  /** Makes the call that {@link open} started. */
  enter<T>(code: number): T {
    this.calls++;
    const status = this.#exports.call(code);
    const result = status & (threw | gaveRef) ? this.refs[0] : undefined;
    const number = this.open()[0];
    if (status & wakeSoon) this.#greeting.wake();
    if (status & threw) {
      Error.captureStackTrace?.(result as WeftError, this.enter);
      throw result;
    }
    return (status & gaveRef ? result : number) as T;
  }
}

/** A number by which Go knows an object. It outlives its owner, so that it can then be released. */
export class Handle {
  constructor(
    readonly bridge: Bridge,
    /** 0 once released. */
    public id: number,
    owner?: object,
  ) {
    if (owner) this.releaseWith(owner);
  }

  /** Releases the handle some time after owner has become garbage. */
  releaseWith(owner: object): void {
    dropped.register(owner, this);
  }

  /** Releases many handles of one bridge in few calls. */
  static releaseAll(handles: readonly Handle[]): void {
    const perCall = 1024;
    for (let first = 0; first < handles.length; first += perCall) {
      const part = handles.slice(first, first + perCall).filter(({ id }) => id !== 0);
      const args = [part.length, ...part.map(({ id }) => id)];
      for (const handle of part) handle.id = 0;
      part[0]?.bridge.apply("release", args);
    }
  }

  release(): void {
    const { id } = this;
    this.id = 0;
    if (id !== 0) this.bridge.call("release", 1, id);
  }

  /** The number to pass to a call on bridge. `what` names the object in errors. */
  on(bridge: Bridge, op: string, what: { toString(): string }): number {
    if (this.id === 0) throw new WeftError("disposed", op, `${what} has been disposed`);
    if (this.bridge !== bridge) throw new WeftError("argument", op, `${what} is on another device`);
    return this.id;
  }
}

const dropped = new FinalizationRegistry<Handle>((handle) => handle.release());

const resolved = Promise.resolve();

/** Go answers a call that does not wait with nothing, or with a promise if the GPU is far behind. */
export function accepted(result: Promise<void> | number): Promise<void> {
  return typeof result === "number" ? resolved : result;
}
