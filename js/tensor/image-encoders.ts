// The kinds of parameter that operations on pictures have, written for wasm/images.go to read.
import { choice, count, expected, isRecord, options } from "../check.ts";
import type { Encoder } from "./encoders.ts";

const padModes = ["constant", "edge", "reflect", "wrap"];

/** One value stands for both. */
function both(op: string, name: string, value: unknown): unknown[] {
  const two = Array.isArray(value) ? value : [value, value];
  return two.length === 2 ? [two[0], two[1]] : expected(op, name, "one or two of them", value);
}

const padding: Encoder = ({ op, numbers }, name, value) => {
  const isWord = value === "same" || value === "valid";
  if (typeof value === "string" && !isWord) expected(op, name, 'numbers, "valid" or "same"', value);
  for (const axis of both(op, name, isWord ? 0 : value)) {
    for (const side of both(op, name, axis)) numbers.push(count(op, name, side));
  }
  numbers.push(value === "same" ? 1 : 0);
};

/** @internal */
export const imageEncoders = {
  padding,
  linePadding(call, name, value) {
    padding(call, name, typeof value === "string" ? value : [value, 0]);
  },
  filling({ op, numbers }, name, value) {
    if (typeof value === "number") numbers.push(0, value);
    else if (isRecord(value)) numbers.push(choice(op, "mode", options(op, value, ["mode"]).mode, padModes), 0);
    else expected(op, name, "a number or { mode }", value);
  },
  optionalFlag({ op, numbers }, name, value) {
    if (value !== undefined && typeof value !== "boolean") expected(op, name, "true or false", value);
    // Undefined becomes NaN, which Go reads as absent.
    numbers.push(Number(value));
  },
} satisfies Record<string, Encoder>;
