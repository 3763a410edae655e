import { describe, type ErrorCode, WeftError } from "./errors.ts";
import { Layout } from "./layout.ts";
import { createRelay } from "./relay.ts";
import type { StackChecks } from "./stack.ts";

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

/** How many handles one call may release. They fit in the shortest frame. */
const maxReleased = 1024;

const ballast = new FinalizationRegistry<undefined>(() => undefined);
const ballastBytes = 256 * 2 ** 20;

/** @internal What Go may call. */
export function createHost(ready: (greeting: Greeting) => void, running: () => Bridge) {
  return {
    relay: createRelay(
      () => running().memory,
      (ticket, rejected, problem) => running().notify("finished", ticket, Number(rejected), problem),
    ),
    refs: [] as unknown[],
    ready,
    frameMoved: (address: number, length: number): void => running().frameMoved(address, length),
    // The collector cannot see GPU memory, but it does count an ArrayBuffer, whose untouched pages cost
    // nothing. A registered one survives until the full collection that also frees dropped objects.
    pressure(): void {
      try {
        ballast.register(new ArrayBuffer(ballastBytes), undefined);
      } catch {
        // Failing to allocate it has prompted a collection too.
      }
    },
    // Node 20 lacks Promise.withResolvers.
    withResolvers(): object {
      let resolvers = {};
      const promise = new Promise((resolve, reject) => {
        resolvers = { resolve, reject };
      });
      return { promise, ...resolvers };
    },
    layout: (...parts: ConstructorParameters<typeof Layout>): Layout => new Layout(...parts),
    error(code: ErrorCode, op: string, message: string, line: number, column: number, kernel: string): WeftError {
      return Object.assign(
        new WeftError(code, op, message),
        line > 0 ? { line, column } : {},
        kernel ? { kernel } : {},
      );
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
  /** Set once an exception has unwound through Go, which can then never run again. */
  stopped: { cause: unknown } | undefined;
  readonly onStop = new Set<() => void>();
  /** The files of code that have been linked in, or are on their way. */
  readonly parts = new Map<string, Promise<void>>();
  readonly #exports: Exports;
  readonly #stack: StackChecks;
  #names: Map<number, string> | undefined;
  /** What callers get for each promise of Go's, which may give the same one many times. */
  readonly #guarded = new WeakMap<Promise<unknown>, Promise<unknown>>();
  readonly #greeting: Greeting;

  constructor(
    exports: Exports,
    greeting: Greeting,
    readonly refs: unknown[],
    stack: StackChecks,
  ) {
    this.#stack = stack;
    this.#exports = exports;
    this.#greeting = greeting;
    this.codes = greeting.codes;
    this.#view();
  }

  get memory(): ArrayBuffer {
    return this.#exports.mem.buffer;
  }

  /** Lets a part put its functions into the program's table. One of another build asks for a table of another name. */
  async link(part: WebAssembly.Module): Promise<void> {
    if (WebAssembly.Module.imports(part).length === 0) throw new Error("it imports nothing");
    await WebAssembly.instantiate(part, { main: { ...this.#exports } as WebAssembly.ModuleImports });
  }

  #view(): void {
    const { buffer } = this.#exports.mem;
    const { frameAddress, frameLength, valuesAddress, valuesLength } = this.#greeting;
    this.frame = new Float64Array(buffer, frameAddress, frameLength);
    this.values = new DataView(buffer, valuesAddress, valuesLength);
    this.valueBytes = new Uint8Array(buffer, valuesAddress, valuesLength);
  }

  /** Go has made a longer frame. */
  frameMoved(address: number, length: number): void {
    this.#greeting.frameAddress = address;
    this.#greeting.frameLength = length;
    this.#view();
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

  apply<T>(name: string, args: readonly unknown[], checkStack = this.#stack.call): T {
    if (args.length > this.open().length) this.call("growFrame", args.length);
    const frame = this.open();
    let numbers = 0;
    for (const arg of args) {
      if (typeof arg === "number") frame[numbers++] = arg;
      else this.refs.push(arg);
    }
    return this.enter(this.codes[name] as number, checkStack);
  }

  /** As {@link apply}, for the calls that come in thousands: it takes only numbers, and looks nothing up. */
  pass<T>(code: number, numbers: readonly number[]): T {
    if (numbers.length > this.open().length) this.call("growFrame", numbers.length);
    const { frame } = this;
    for (let i = 0; i < numbers.length; i++) frame[i] = numbers[i] as number;
    return this.enter(code);
  }

  /** Tells Go something that nobody waits on. After a stop there is nobody to tell. */
  notify(name: string, ...args: unknown[]): void {
    if (!this.stopped) this.apply(name, args, this.#stack.release);
  }

  /** It takes at most {@link maxReleased}. */
  release(ids: readonly number[]): void {
    if (this.stopped) return;
    const frame = this.open();
    frame[0] = ids.length;
    for (let i = 0; i < ids.length; i++) frame[i + 1] = ids[i] as number;
    this.enter(this.codes.release as number, this.#stack.release);
  }

  /** Makes the call that {@link open} started. */
  enter<T>(code: number, checkStack = this.#stack.call): T {
    this.calls++;
    if (this.stopped) throw this.#stopError(this.#nameOf(code));
    try {
      checkStack();
    } catch (cause) {
      const message = "the JavaScript stack is nearly full: look for a recursion that does not end, or use a loop";
      throw new WeftError("limit", this.#nameOf(code), message, { cause });
    }
    let status: number;
    try {
      status = this.#exports.call(code);
    } catch (thrown) {
      this.stop(thrown);
      throw this.#stopError(this.#nameOf(code));
    }
    if (status === 0) return this.open()[0] as T;
    return this.#conclude(code, status);
  }

  #conclude<T>(code: number, status: number): T {
    const result = status & (threw | gaveRef) ? this.refs[0] : undefined;
    const number = this.open()[0];
    // Waking may stop Go, so a promise is guarded first.
    const given = result instanceof Promise ? this.#guard(code, result) : result;
    if (status & wakeSoon) this.#greeting.wake();
    if (status & threw) {
      Error.captureStackTrace?.(result as WeftError, this.enter);
      throw result;
    }
    return (status & gaveRef ? given : number) as T;
  }

  #nameOf(code: number): string {
    this.#names ??= new Map(Object.entries(this.codes).map(([name, code]) => [code, name]));
    return this.#names.get(code) as string;
  }

  /** As `new Promise`, for one that Go settles. It rejects if Go stops first. */
  wait<T>(op: string, start: (resolve: (value: T) => void, reject: (reason: unknown) => void) => void): Promise<T> {
    let abandon: () => void;
    return new Promise<T>((resolve, reject) => {
      abandon = () => reject(this.#stopError(op));
      this.onStop.add(abandon);
      start(resolve, reject);
    }).finally(() => this.onStop.delete(abandon));
  }

  #guard(code: number, promise: Promise<unknown>): Promise<unknown> {
    const guarded =
      this.#guarded.get(promise) ?? this.wait(this.#nameOf(code), (resolve, reject) => promise.then(resolve, reject));
    this.#guarded.set(promise, guarded);
    return guarded;
  }

  stop(cause: unknown): void {
    this.stopped ??= { cause };
    for (const listener of this.onStop) listener();
    this.onStop.clear();
  }

  #stopError(op: string): WeftError {
    const cause = this.stopped?.cause;
    const what = cause instanceof Error ? cause.message : describe(cause);
    const message = `Weft was stopped by an exception inside it (${what}), and its devices are gone: call init again`;
    return new WeftError("backend", op, message, { cause });
  }
}

/** A number by which Go knows an object. It outlives its owner, so that it can then be released. */
export class Handle {
  /** The GPUBuffer behind it, once the page has asked for that. */
  raw: object | undefined;
  /** Set if no scope may release it. */
  kept = false;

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
    if (unwatched.length === 0) queueMicrotask(watchSurvivors);
    if (unwatched.push({ owner, handle: this }) >= maxUnwatched) watchSurvivors();
  }

  /** Releases many handles of one bridge in few calls. */
  static releaseAll(handles: readonly Handle[]): void {
    for (let first = 0; first < handles.length; first += maxReleased) {
      const part = handles.slice(first, first + maxReleased);
      const ids: number[] = [];
      for (const { id } of part) if (id !== 0) ids.push(id);
      if (ids.length > 0) part[0]?.bridge.release(ids);
      for (const handle of part) handle.id = 0;
    }
  }

  release(): void {
    if (this.id !== 0) this.bridge.release([this.id]);
    this.id = 0;
  }

  /** The number to pass to a call on bridge. `what` names the object in errors. */
  on(bridge: Bridge, op: string, what: { toString(): string }): number {
    if (this.id === 0) throw new WeftError("disposed", op, `${what} has been disposed`);
    if (this.bridge !== bridge) throw new WeftError("argument", op, `${what} is on another device`);
    return this.id;
  }
}

const dropped = new FinalizationRegistry<Handle>((handle) => {
  // The page may hold it still, or a bind group of it.
  if (handle.raw && handle.id !== 0) handle.bridge.notify("spare", handle.raw);
  handle.release();
});

// Most objects are disposed soon, and the registry costs more than making them does. So they wait here first.
const unwatched: { owner: object; handle: Handle }[] = [];
const maxUnwatched = 256;

function watchSurvivors(): void {
  for (const { owner, handle } of unwatched) if (handle.id !== 0) dropped.register(owner, handle);
  unwatched.length = 0;
}

const resolved = Promise.resolve();

/** Go answers a call that does not wait with nothing, or with a promise if the GPU is far behind. */
export function accepted(result: Promise<void> | number): Promise<void> {
  return typeof result === "number" ? resolved : result;
}
