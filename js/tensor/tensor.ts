import type { Bridge } from "../bridge.ts";
import { atMost, expected, refuse } from "../check.ts";
import { Computed, type DType } from "../computed.ts";
import { WeftError } from "../errors.ts";
import { inner } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import type { TensorOperations } from "./operations.ts";

/** @internal In the order of ir.DType. */
export const dtypes = ["bool", "u32", "i32", "f16", "f32"] as const;

/** A number takes its type from the tensor that it meets. */
export type Operand = Tensor | number;

/** The size of each axis. A number is one axis. */
export type Shape = number | readonly number[];

/** One axis or several. A negative one counts from the end. */
export type Axes = number | readonly number[];

/**
 * For one axis: all of it, one place (which drops the axis), or `[start, stop, step]` as in Python.
 * A place may be a recorded function's number.
 */
export type Range = null | number | Tensor | readonly (number | null | undefined)[];

/** An integer tensor, or whole numbers in arrays at any depth. */
export type Indices = Tensor | number | readonly unknown[] | Int32Array | Uint32Array;

/** One size for both, or height and width. */
export type Pair = number | readonly [number, number];

/** What a window may cover beyond the height and the width: one number, one for each, or `[before, after]` for each. */
export type Padding = number | readonly [Pair, Pair] | "same" | "valid";

// define.ts adds the operations to the prototype.
const Base = Computed as unknown as abstract new (context: never, id: number) => Computed & TensorOperations;

/**
 * An immutable, lazy array on the GPU. Operations have NumPy's names and broadcasting, never consume
 * their arguments, and throw at once if shapes or types do not fit. Nothing runs until a value is needed.
 */
export class Tensor extends Base {
  readonly #shape: readonly number[];
  readonly #dtype: DType;
  readonly #context: TensorContext;

  /** @internal */
  constructor(context: TensorContext, handle: number, dtype: DType, shape: number[]) {
    super(context as never, handle);
    this.#context = context;
    this.#dtype = dtype;
    this.#shape = shape;
  }

  /** @internal */
  static contextOf(tensor: Tensor): TensorContext {
    return tensor.#context;
  }

  get shape(): readonly number[] {
    // Most tensors are never asked, so they are spared the freezing.
    return Object.freeze(this.#shape);
  }

  get dtype(): DType {
    return this.#dtype;
  }

  /** The number of elements. */
  get size(): number {
    return this.#shape.reduce((size, n) => size * n, 1);
  }

  /** Another handle on the same value, with a life of its own. It copies nothing. */
  clone(): Tensor {
    atMost("clone", 0, arguments);
    const clone = makeOne(this.#context, "clone", operand(this.#context, "clone", "this", this));
    clone.recordedNumber = this.recordedNumber;
    return clone;
  }

  /** @internal */
  handleOn(bridge: Bridge, op: string): number {
    if (this.disposed) {
      const message =
        `${this} has been disposed, by dispose(), by the end of its scope, or by an optimiser's step: ` +
        "clone() beforehand gives a snapshot with a life of its own";
      throw new WeftError("disposed", op, message);
    }
    return this[inner].on(bridge, op, this);
  }

  override toString(): string {
    return `a tensor of ${this.dtype} [${this.#shape.join(" ")}]`;
  }

  /** @internal A message that refuses one can then say what it is. */
  get [Symbol.toStringTag](): string {
    return "Tensor";
  }

  /** @internal Arithmetic on a tensor would silently give NaN. */
  [Symbol.toPrimitive](hint: string): string {
    if (this.recordedNumber !== undefined && hint !== "string") {
      refuse("record", "a recorded function gets its numbers as tensors: write rate.mul(0.5) for rate * 0.5");
    }
    if (hint === "number")
      refuse("tensor", `${this.toString()} is no JavaScript number: use its methods, or read it back`);
    return this.toString();
  }
}

/** @internal A tensor as Go reads it: its handle, and a number that it ignores. */
export function operand(context: TensorContext, op: string, name: string, value: unknown): [number, number] {
  if (!(value instanceof Tensor)) expected(op, name, "a tensor", value);
  return [value.handleOn(context.bridge, op), 0];
}

/** @internal */
export function operandOrNumber(context: TensorContext, op: string, name: string, value: unknown): [number, number] {
  if (typeof value === "number") return [0, value];
  return value instanceof Tensor
    ? operand(context, op, name, value)
    : expected(op, name, "a tensor or a number", value);
}

/** @internal */
export const noOperand = [-1, 0] as const;

/** @internal A counted list of tensors. */
export function operands(context: TensorContext, op: string, name: string, values: readonly unknown[]): number[] {
  const list = [values.length];
  for (const value of values) list.push(operand(context, op, name, value)[0], 0);
  return list;
}

/** @internal What a call gives: some tensors, and a number whose meaning is the call's own. */
export interface Given {
  tensors: Tensor[];
  number: number;
}

/** @internal Makes a call that gives tensors. `call` is its name in Go. */
export function make(context: TensorContext, call: string, args: readonly unknown[]): Given {
  return readGiven(context, context.bridge.apply(call, [context.streamId, ...args]));
}

/** @internal */
export function makeOne(context: TensorContext, call: string, args: readonly unknown[]): Tensor {
  return make(context, call, args).tensors[0] as Tensor;
}

// In the frame, each tensor has its handle, its type and its rank, and then its shape.
const firstTensorAt = 2;
const rankAt = 2;
const shapeAt = 3;

function readTensor(context: TensorContext, frame: Float64Array, at: number): Tensor {
  const shape = new Array<number>(frame[at + rankAt] as number);
  for (let axis = 0; axis < shape.length; axis++) shape[axis] = frame[at + shapeAt + axis] as number;
  return new Tensor(context, frame[at] as number, dtypes[frame[at + 1] as number] as DType, shape);
}

/** @internal Reads the one tensor that the call that has just been made left in the frame. */
export function readFirst(context: TensorContext): Tensor {
  return readTensor(context, context.bridge.open(), firstTensorAt);
}

/** @internal Reads all that the call that has just been made left in the frame. */
export function readGiven(context: TensorContext, count: number): Given {
  const frame = context.bridge.open();
  const tensors: Tensor[] = [];
  for (let at = firstTensorAt; tensors.length < count; at += shapeAt + (frame[at + rankAt] as number)) {
    tensors.push(readTensor(context, frame, at));
  }
  return { tensors, number: frame[1] as number };
}
