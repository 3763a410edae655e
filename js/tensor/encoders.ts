// How each kind of parameter is checked, and written for wasm/tensor.go to read.
import { choice, count, expected, integer, integers, number, refuse } from "../check.ts";
import type { TensorContext } from "./context.ts";
import { imageEncoders } from "./image-encoders.ts";
import { dtypes, noOperand, Tensor } from "./tensor.ts";

/** @internal One call's arguments, as far as they have been written. */
export interface Encoding {
  context: TensorContext;
  op: string;
  /** The tensor whose method is called, if it is a method. */
  self: Tensor | undefined;
  numbers: number[];
  /** A tensor that was made for the call, and is disposed after it. */
  temporary: Tensor | undefined;
}

/** @internal */
export type Encoder = (call: Encoding, name: string, value: unknown, choices?: readonly string[]) => void;

const absent = Number.NaN;

const tensor: Encoder = ({ context, op, numbers }, name, value) => {
  if (!(value instanceof Tensor)) expected(op, name, "a tensor", value);
  numbers.push(value.handleOn(context.bridge, op), 0);
};

const operand: Encoder = (call, name, value) => {
  if (typeof value === "number") call.numbers.push(0, value);
  else if (value instanceof Tensor) tensor(call, name, value);
  else expected(call.op, name, "a tensor or a number", value);
};

const wholeNumber: Encoder = ({ op, numbers }, name, value) => void numbers.push(integer(op, name, value));
const notNegative: Encoder = ({ op, numbers }, name, value) => void numbers.push(count(op, name, value));
const list: Encoder = ({ op, numbers }, name, value) => void numbers.push(...integers(op, name, value));

const pair: Encoder = (call, name, value) => {
  const both = Array.isArray(value) ? value : [value, value];
  if (both.length !== 2) expected(call.op, name, "one number or two", value);
  notNegative(call, name, both[0]);
  notNegative(call, name, both[1]);
};

/** Writes one value, or an array of any length, as a counted list. */
function oneOrMore(encode: Encoder): Encoder {
  return (call, name, value) => {
    const values = Array.isArray(value) ? value : [value];
    call.numbers.push(values.length);
    for (const one of values) encode(call, name, one);
  };
}

/** Writes `otherwise` for an argument that is left out. */
function optional(encode: Encoder, ...otherwise: number[]): Encoder {
  return (call, name, value) => {
    if (value === undefined) call.numbers.push(...otherwise);
    else encode(call, name, value);
  };
}

function range(call: Encoding, value: unknown): void {
  const { op, numbers } = call;
  if (typeof value === "number" || value instanceof Tensor) {
    operand(call, "a place", value instanceof Tensor ? value : integer(op, "a place", value));
    numbers.push(absent, absent, absent);
    return;
  }
  if (value !== null && (!Array.isArray(value) || value.length > 3)) {
    expected(op, "each range", "null, a number or [start, stop, step]", value);
  }
  const part = (i: number, open: number): number => integer(op, "start, stop and step", value?.[i] ?? undefined, open);
  numbers.push(...noOperand, part(0, absent), part(1, absent), part(2, 1));
}

/** @internal */
export const encoders = {
  ...imageEncoders,
  tensor,
  operand,
  optionalTensor: optional(tensor, ...noOperand),
  optionalOperand: optional(operand, ...noOperand),
  integer: wholeNumber,
  count: notNegative,
  optionalInteger: optional(wholeNumber, absent),
  optionalCount: optional(notNegative, absent),
  integers: list,
  counts: oneOrMore(notNegative),
  operands: oneOrMore(operand),
  // A count of -1 is Go's nil.
  axesOrAll: optional(list, -1),
  axesOrLast: optional(list, 1, -1),
  pair,
  optionalPair: optional(pair, absent, absent),

  number({ op, numbers }, name, value) {
    numbers.push(number(op, name, value));
  },
  flag({ op, numbers }, name, value) {
    if (value !== undefined && typeof value !== "boolean") expected(op, name, "true or false", value);
    numbers.push(value ? 1 : 0);
  },
  dtype({ op, numbers }, name, value) {
    numbers.push(choice(op, name, value ?? null, dtypes));
  },
  choice({ op, numbers }, name, value, choices = []) {
    numbers.push(choice(op, name, value ?? null, choices));
  },
  indices(call, name, value) {
    if (!(value instanceof Tensor)) {
      call.temporary = call.context.gpu.tensor(value as number[], undefined, { dtype: "i32" });
    }
    tensor(call, name, call.temporary ?? value);
  },
  parts(call, name, value) {
    if (!Array.isArray(value) || value.length === 0) expected(call.op, name, "an array of tensors", value);
    call.numbers.push(value.length);
    for (const part of value) tensor(call, "each part", part);
  },
  cuts(call, name, value) {
    call.numbers.push(Array.isArray(value) ? absent : count(call.op, name, value));
    oneOrMore(wholeNumber)(call, "each place", Array.isArray(value) ? value : []);
  },
  starts(call, name, value) {
    if (!Array.isArray(value) || value.length > 64) expected(call.op, name, "an array with one for each axis", value);
    call.numbers.push(value.length);
    for (const start of value) operand(call, "each start", start);
  },
  restTensors(call, _, value) {
    const all = value as unknown[];
    call.numbers.push(all.length);
    for (const one of all) tensor(call, "each operand", one);
  },
  text({ op, numbers }, name, value) {
    if (typeof value !== "string") expected(op, name, "a string", value);
    if (value.length > 1 << 16) refuse(op, `${name} has more than 65536 characters`);
    const bytes = new TextEncoder().encode(value);
    numbers.push(bytes.length);
    for (const byte of bytes) numbers.push(byte);
  },
  ranges(call, _, value) {
    const ranges = value as unknown[];
    if (ranges.length > 64) refuse(call.op, "there are more ranges than axes");
    call.numbers.push(ranges.length);
    for (const one of ranges) range(call, one);
  },
  widths(call, _, value) {
    const pairs: unknown[] = Array.isArray(value) ? value : (call.self as Tensor).shape.map(() => value);
    if (!Array.isArray(value)) count(call.op, "each width", value);
    if (pairs.length !== call.self?.shape.length) {
      refuse(call.op, `${call.self} needs a width for each axis, not ${pairs.length}: write [[before, after], ...]`);
    }
    call.numbers.push(2 * pairs.length);
    for (const one of pairs) pair(call, "each width", one);
  },
  edges: optional(
    ({ op, numbers }, name, value) => {
      if (!Array.isArray(value) || value.length !== 2 || !value.every(Number.isFinite)) {
        expected(op, name, "two finite numbers", value);
      }
      numbers.push(...value);
    },
    absent,
    absent,
  ),
} satisfies Record<string, Encoder>;
