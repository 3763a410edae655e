/** The class of a {@link WeftError}. */
export type ErrorCode =
  | "unavailable"
  | "load"
  | "argument"
  | "compile"
  | "limit"
  | "out-of-memory"
  | "disposed"
  | "device-lost"
  | "backend"
  | "check";

/** Every failure. Its message says what to change. */
export class WeftError extends Error {
  override readonly name = "WeftError";
  readonly code: ErrorCode;
  /** The call that failed. */
  readonly op: string;
  /** Where a `compile` or `check` error is in the source, counting from 1. */
  declare line?: number;
  declare column?: number;
  /** The label of the kernel that a `check` error is in. */
  declare kernel?: string;

  constructor(code: ErrorCode, op: string, message: string, options?: { cause?: unknown }) {
    super(`${op}: ${message}`, options);
    this.code = code;
    this.op = op;
  }
}

/** @internal Anything else that is thrown during a call came from the caller's objects, such as a getter. */
export function typed(op: string, thrown: unknown): WeftError {
  if (thrown instanceof WeftError) return thrown;
  const what = thrown instanceof Error ? thrown.message : describe(thrown);
  return new WeftError("argument", op, `an argument could not be read: ${what}`, { cause: thrown });
}

/** @internal Runs the body of a call that throws. */
export function throwing<T>(op: string, body: () => T): T {
  try {
    return body();
  } catch (thrown) {
    throw typed(op, thrown);
  }
}

/** @internal Runs one of the steps of a call. Go names only the step, which the caller has never heard of. */
export function asStepOf<T>(op: string, step: () => T): T {
  try {
    return step();
  } catch (thrown) {
    if (!(thrown instanceof WeftError) || thrown.op === op) throw thrown;
    throw new WeftError(thrown.code, op, thrown.message.slice(`${thrown.op}: `.length), { cause: thrown });
  }
}

/** @internal Runs the body of a call that rejects. */
export function rejecting<T>(op: string, body: () => Promise<T>): Promise<T> {
  try {
    return body();
  } catch (thrown) {
    return Promise.reject(typed(op, thrown));
  }
}

/** @internal Names a value in a message. It never throws. */
export function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return String(value);
  try {
    if (value instanceof Promise) return "a promise (await it first)";
    if (Array.isArray(value)) return `an array of ${value.length}`;
    const tag = tagOf(value);
    if (tag === "Variable") return "a variable (use its value)";
    return tag === "Object" ? "an object" : `${/^[AEIO]/.test(tag) ? "an" : "a"} ${tag}`;
  } catch {
    return "an object that cannot be read";
  }
}

/** @internal A built-in object's class. Unlike instanceof, it holds across frames. */
export function tagOf(value: unknown): string {
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag !== "Object" && tag !== "EventTarget") return tag;
  // Older versions of Node's webgpu package give their objects no tags.
  const name = (value as object).constructor?.name;
  return /^GPU(Device|Buffer|Texture|TextureView|Sampler)$/.test(name) ? name : tag;
}
