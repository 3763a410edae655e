import { describe, tagOf, WeftError } from "./errors.ts";

export function refuse(op: string, message: string): never {
  throw new WeftError("argument", op, message);
}

export function expected(op: string, name: string, wanted: string, value: unknown): never {
  refuse(op, `${name} must be ${wanted}, not ${describe(value)}`);
}

/** Refuses arguments past the `taken` that a call has, which would be ignored. `given` is the call's `arguments`. */
export function atMost(op: string, taken: number, given: ArrayLike<unknown>): void {
  for (let i = taken; i < given.length; i++) {
    if (given[i] !== undefined) {
      const takes = taken === 0 ? "no arguments" : taken === 1 ? "one argument" : `${taken} arguments`;
      refuse(op, `it takes ${takes}, and argument ${i + 1} is ${describe(given[i])}: leave that out`);
    }
  }
}

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** Checks a size or an offset. It is required unless `absent` is given. */
export function count(op: string, name: string, value: unknown, absent?: number): number {
  if (value === undefined && absent !== undefined) return absent;
  return isCount(value) ? value : expected(op, name, "a whole number, 0 or more", value);
}

export function integer(op: string, name: string, value: unknown, absent?: number): number {
  if (value === undefined && absent !== undefined) return absent;
  return Number.isSafeInteger(value) ? (value as number) : expected(op, name, "a whole number", value);
}

/** Checks a whole number or an array of them, and returns them after their count. */
export function integers(op: string, name: string, value: unknown): number[] {
  const list = Array.isArray(value) ? Array.from(value) : [value];
  if (!list.every(Number.isSafeInteger) || list.length > 64) expected(op, name, "up to 64 whole numbers", value);
  return [list.length, ...list];
}

export function number(op: string, name: string, value: unknown, absent?: number): number {
  if (value === undefined && absent !== undefined) return absent;
  return typeof value === "number" ? value : expected(op, name, "a number", value);
}

export function text(op: string, name: string, value: unknown, absent?: string): string {
  if (value === undefined && absent !== undefined) return absent;
  return typeof value === "string" ? value : expected(op, name, "a string", value);
}

export function callable<F>(op: string, name: string, value: F): F {
  return typeof value === "function" ? value : expected(op, name, "a function", value);
}

export function optionalSignal(op: string, signal: unknown): void {
  if (signal !== undefined && tagOf(signal) !== "AbortSignal") expected(op, "signal", "an AbortSignal", signal);
}

/** Returns the index of value among choices; the first is the default. */
export function choice(op: string, name: string, value: unknown, choices: readonly string[]): number {
  const index = value === undefined ? 0 : choices.indexOf(value as string);
  return index >= 0 ? index : expected(op, name, choices.map((c) => `"${c}"`).join(" or "), value);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  return Object.getPrototypeOf(value) === Object.prototype || tagOf(value) === "Object";
}

const none = Object.freeze({});

/** Checks an options object. A misspelt option would otherwise be ignored in silence. */
export function options<T extends object>(op: string, value: T | undefined, known: readonly (keyof T)[]): Partial<T> {
  if (value === undefined) return none;
  if (!isRecord(value)) expected(op, "the options", `an object with ${known.join(", ")}`, value);
  for (const key in value) {
    if (!known.includes(key as keyof T)) refuse(op, `there is no option "${key}"; the options are ${known.join(", ")}`);
  }
  return value;
}
