import type { Bridge } from "../bridge.ts";
import { choice, count, expected, integer, integers, number, options, refuse } from "../check.ts";
import { Computed, type DType } from "../computed.ts";
import { throwing } from "../errors.ts";
import { inner } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import { binary, reductions, unary } from "./operations.ts";

/** @internal In the order of graph.DType. */
export const dtypes = ["bool", "u32", "i32", "f16", "f32"] as const;

/** A number takes its type from the tensor that it meets. */
export type Operand = Tensor | number;

/** One axis or several. A negative one counts from the end. */
export type Axes = number | readonly number[];

/** For one axis: all of it, one place (which drops the axis), or `[start, stop, step]` as in Python. */
export type Range = null | number | readonly (number | null | undefined)[];

/** One size for both, or height and width. */
export type Pair = number | readonly [number, number];

/** @internal */
export function dtypeCode(op: string, dtype: unknown, absent: DType = "f32"): number {
  return choice(op, "dtype", dtype === undefined ? absent : dtype, dtypes);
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
  for (const value of values) list.push(...operand(context, op, name, value));
  return list;
}

/** @internal Makes a call that gives tensors. `call` is its name in Go. */
export function make(context: TensorContext, call: string, args: readonly unknown[]): Tensor[] {
  return given(context, context.bridge.apply(call, [context.streamId, ...args]));
}

function given(context: TensorContext, count: number): Tensor[] {
  const frame = context.bridge.open();
  const tensors: Tensor[] = [];
  for (let at = 1; tensors.length < count; ) {
    const handle = frame[at++] as number;
    const dtype = dtypes[frame[at++] as number] as DType;
    const shape: number[] = [];
    for (let rank = frame[at++] as number; rank > 0; rank--) shape.push(frame[at++] as number);
    tensors.push(new Tensor(context, handle, dtype, shape));
  }
  return tensors;
}

/** A list as Go reads it, where undefined is nil. */
function axesOf(op: string, axes: unknown): number[] {
  return axes === undefined ? [-1] : integers(op, "the axes", axes);
}

function pairOf(op: string, name: string, value: unknown, absent: readonly number[]): readonly number[] {
  if (value === undefined) return absent;
  const pair = Array.isArray(value) ? value : [value, value];
  return pair.length === 2 ? pair.map((n) => count(op, name, n)) : expected(op, name, "one number or two", value);
}

function flagOf(op: string, name: string, value: unknown): number {
  return value === undefined || typeof value === "boolean"
    ? Number(value === true)
    : expected(op, name, "true or false", value);
}

type Unary = { [Name in (typeof unary)[number]]: () => Tensor };
type Binary = { [Name in (typeof binary)[number]]: (other: Operand) => Tensor };
/** Each reduces the axes given, or else all. */
type Reductions = { [Name in (typeof reductions)[number]]: (axes?: Axes, options?: { keepDims?: boolean }) => Tensor };

// The methods that the static block below adds.
const Base = Computed as unknown as abstract new (context: never, id: number) => Computed & Unary & Binary & Reductions;

/**
 * An immutable, lazy array on the GPU. Operations have NumPy's names and broadcasting, never consume
 * their arguments, and throw at once if shapes or types do not fit. Nothing runs until a value is needed.
 */
export class Tensor extends Base {
  readonly shape: readonly number[];
  readonly dtype: DType;
  readonly #context: TensorContext;

  /** @internal */
  constructor(context: TensorContext, handle: number, dtype: DType, shape: number[]) {
    super(context as never, handle);
    this.#context = context;
    this.dtype = dtype;
    this.shape = shape;
  }

  static {
    const define = (name: string, value: unknown): void => {
      Object.defineProperty(Tensor.prototype, name, { value, writable: true, configurable: true });
    };
    for (const name of unary) {
      define(name, function (this: Tensor): Tensor {
        return this.#elementwise(name, 1, undefined);
      });
    }
    for (const name of binary) {
      define(name, function (this: Tensor, other: unknown): Tensor {
        return this.#elementwise(name, 2, other);
      });
    }
    for (const name of reductions) {
      define(name, function (this: Tensor, axes: unknown, given?: { keepDims?: boolean }): Tensor {
        return this.#one(name, () => [
          ...axesOf(name, axes),
          flagOf(name, "keepDims", options(name, given, ["keepDims"]).keepDims),
        ]);
      });
    }
  }

  /** @internal */
  handleOn(bridge: Bridge, op: string): number {
    if (this.#context.recording?.freezes(this)) {
      refuse(
        op,
        "a recording would keep using these parameters as they are now: read optimizer.params inside the function",
      );
    }
    return this[inner].on(bridge, op, this);
  }

  /** The common case, which writes its arguments straight to the frame. */
  #elementwise(op: string, arity: number, other: unknown): Tensor {
    const context = this.#context;
    const { bridge } = context;
    const [own] = operand(context, op, "this", this);
    const second = arity === 2 ? operandOrNumber(context, op, "the argument", other) : noOperand;
    const frame = bridge.open();
    frame[0] = context.streamId;
    frame[1] = arity;
    frame[2] = own;
    frame[4] = second[0];
    frame[5] = second[1];
    return given(context, bridge.enter(bridge.codes[op] as number))[0] as Tensor;
  }

  #many(op: string, rest: () => readonly unknown[]): Tensor[] {
    return throwing(op, () => {
      const args = rest();
      return make(this.#context, op, [...operand(this.#context, op, "this", this), ...args]);
    });
  }

  #one(op: string, rest: () => readonly unknown[] = () => []): Tensor {
    return this.#many(op, rest)[0] as Tensor;
  }

  #ternary(op: string, a: unknown, b: unknown): Tensor {
    const all = [this, a, b].flatMap((value) => operandOrNumber(this.#context, op, "each argument", value));
    return make(this.#context, op, [3, ...all])[0] as Tensor;
  }

  #other(op: string, name: string, value: unknown): number[] {
    return operand(this.#context, op, name, value);
  }

  /** Indices may be a tensor, or whole numbers in nested arrays. */
  #indexed(op: string, indices: unknown, rest: () => readonly unknown[]): Tensor {
    const own =
      indices instanceof Tensor
        ? undefined
        : this.#context.gpu.tensor(indices as number[], undefined, { dtype: "i32" });
    try {
      return this.#one(op, () => [...this.#other(op, "the indices", own ?? indices), ...rest()]);
    } finally {
      own?.dispose();
    }
  }

  /** The number of elements. */
  get size(): number {
    return this.shape.reduce((size, n) => size * n, 1);
  }

  /** Takes `yes` where this is true, and `no` elsewhere. */
  where(yes: Operand, no: Operand): Tensor {
    return this.#ternary("where", yes, no);
  }

  clip(low: Operand, high: Operand): Tensor {
    return this.#ternary("clip", low, high);
  }

  /** Floats round towards 0 and saturate as integers, and NaN becomes 0. */
  cast(dtype: DType): Tensor {
    return this.#one("cast", () => [choice("cast", "the type", dtype ?? null, dtypes)]);
  }

  /** The same value, as a constant for `grad`. */
  stopGradient(): Tensor {
    return this.#one("stopGradient");
  }

  /** One size may be -1. */
  reshape(shape: number | readonly number[]): Tensor {
    return this.#one("reshape", () => integers("reshape", "the shape", shape));
  }

  /** Puts the axes in the given order, or reverses them. */
  transpose(axes?: readonly number[]): Tensor {
    return this.#one("transpose", () => axesOf("transpose", axes));
  }

  broadcastTo(shape: readonly number[]): Tensor {
    return this.#one("broadcastTo", () => integers("broadcastTo", "the shape", shape));
  }

  expandDims(axis: number): Tensor {
    return this.#one("expandDims", () => [integer("expandDims", "the axis", axis)]);
  }

  squeeze(axes?: Axes): Tensor {
    return this.#one("squeeze", () => axesOf("squeeze", axes));
  }

  flip(axes?: Axes): Tensor {
    return this.#one("flip", () => axesOf("flip", axes));
  }

  /** Takes a {@link Range} for each leading axis: `t.slice([1, -1], null, 0)` is Python's `t[1:-1, :, 0]`. */
  slice(...ranges: Range[]): Tensor {
    const op = "slice";
    const open = Number.NaN;
    const encode = (range: Range): number[] => {
      if (typeof range === "number") return [integer(op, "a place", range), open, open];
      if (range !== null && (!Array.isArray(range) || range.length > 3)) {
        expected(op, "each range", "null, a number or [start, stop, step]", range);
      }
      return [open, open, 1].map((absent, i) => integer(op, "start, stop and step", range?.[i] ?? undefined, absent));
    };
    return this.#one(op, () => [ranges.length, ...ranges.reverse().flatMap(encode)]);
  }

  /** `widths` is one number for all sides, or `[before, after]` for each axis. */
  pad(widths: number | readonly (readonly [number, number])[], value = 0): Tensor {
    const op = "pad";
    return this.#one(op, () => {
      const pairs: unknown[] = Array.isArray(widths) ? widths : this.shape.map(() => widths ?? null);
      return [
        2 * pairs.length,
        ...pairs.flatMap((pair) => pairOf(op, "each width", pair ?? null, [])),
        number(op, "the value", value),
      ];
    });
  }

  /** Picks places along an axis, as NumPy's `take` does. A place outside gives NaN, or 0 for integers. */
  gather(indices: Tensor | readonly unknown[] | Int32Array | Uint32Array, axis = 0): Tensor {
    return this.#indexed("gather", indices, () => [integer("gather", "the axis", axis)]);
  }

  takeAlongAxis(indices: Tensor | readonly unknown[], axis = -1): Tensor {
    return this.#indexed("takeAlongAxis", indices, () => [integer("takeAlongAxis", "the axis", axis)]);
  }

  /** Returns this with `terms` added at the places that `gather` would pick. Places outside are dropped. */
  scatterAdd(indices: Tensor | readonly unknown[] | Int32Array | Uint32Array, terms: Operand, axis = 0): Tensor {
    const op = "scatterAdd";
    return this.#indexed(op, indices, () => [
      ...operandOrNumber(this.#context, op, "the terms", terms),
      integer(op, "the axis", axis),
    ]);
  }

  /** `ddof` is taken off the count. */
  variance(axes?: Axes, given?: { keepDims?: boolean; ddof?: number }): Tensor {
    const op = "variance";
    return this.#one(op, () => {
      const { keepDims, ddof } = options(op, given, ["keepDims", "ddof"]);
      return [...axesOf(op, axes), flagOf(op, "keepDims", keepDims), count(op, "ddof", ddof, 0)];
    });
  }

  softmax(axes: Axes = -1): Tensor {
    return this.#one("softmax", () => axesOf("softmax", axes));
  }

  logSoftmax(axes: Axes = -1): Tensor {
    return this.#one("logSoftmax", () => axesOf("logSoftmax", axes));
  }

  /** Gives a mean of 0 and a variance of 1. A following `mul` and `add` fuse into it. `epsilon` is 1e-5 by default. */
  layerNorm(axes: Axes = -1, given?: { epsilon?: number }): Tensor {
    const op = "layerNorm";
    return this.#one(op, () => [
      ...axesOf(op, axes),
      number(op, "epsilon", options(op, given, ["epsilon"]).epsilon, 1e-5),
    ]);
  }

  /** Running sums along an axis; without one, of all the elements in order. */
  cumsum(axis?: number): Tensor {
    return this.#one("cumsum", () => [integer("cumsum", "the axis", axis, Number.NaN)]);
  }

  #sort(op: string, axis: unknown, given: { descending?: boolean } | undefined): Tensor {
    const args = () => [
      integer(op, "the axis", axis),
      flagOf(op, "descending", options(op, given, ["descending"]).descending),
    ];
    return this.#one(op, args);
  }

  /** Stable, with NaN as the greatest value. */
  sort(axis = -1, options?: { descending?: boolean }): Tensor {
    return this.#sort("sort", axis, options);
  }

  argsort(axis = -1, options?: { descending?: boolean }): Tensor {
    return this.#sort("argsort", axis, options);
  }

  /** The `k` greatest values along an axis, greatest first, and their places. */
  topk(k: number, axis = -1): { values: Tensor; indices: Tensor } {
    const [values, indices] = this.#many("topk", () => [count("topk", "k", k), integer("topk", "the axis", axis)]) as [
      Tensor,
      Tensor,
    ];
    return { values, indices };
  }

  /** Counts, or sums `weights`, in equal bins: by default 10, over the range of the data. */
  histogram(given?: { bins?: number; range?: readonly [number, number]; weights?: Tensor }): Tensor {
    const op = "histogram";
    return this.#one(op, () => {
      const { bins, range, weights } = options(op, given, ["bins", "range", "weights"]);
      if (range !== undefined && !(Array.isArray(range) && range.length === 2 && range.every(Number.isFinite))) {
        expected(op, "range", "two finite numbers", range);
      }
      const edges = range ?? [Number.NaN, Number.NaN];
      return [
        count(op, "bins", bins, 10),
        ...edges,
        ...(weights === undefined ? noOperand : this.#other(op, "weights", weights)),
      ];
    });
  }

  /** Moves the elements where `mask` is true to the front of a flat tensor of this size, and counts them. */
  compact(mask: Tensor): { values: Tensor; count: Tensor } {
    const [values, count] = this.#many("compact", () => this.#other("compact", "the mask", mask)) as [Tensor, Tensor];
    return { values, count };
  }

  matmul(other: Tensor): Tensor {
    return this.#one("matmul", () => this.#other("matmul", "the argument", other));
  }

  /** This is `[batch, channels, height, width]`, and `filters` is `[outputs, channels / groups, height, width]`. */
  conv2d(filters: Tensor, given?: { stride?: Pair; padding?: Pair; dilation?: Pair; groups?: number }): Tensor {
    const op = "conv2d";
    return this.#one(op, () => {
      const { stride, padding, dilation, groups } = options(op, given, ["stride", "padding", "dilation", "groups"]);
      const window = [
        [0, 0],
        pairOf(op, "stride", stride, [1, 1]),
        pairOf(op, "padding", padding, [0, 0]),
        pairOf(op, "dilation", dilation, [1, 1]),
      ];
      return [...this.#other(op, "the filters", filters), ...window.flat(), count(op, "groups", groups, 1)];
    });
  }

  #pool(op: string, size: unknown, given: { stride?: Pair; padding?: Pair } | undefined): Tensor {
    return this.#one(op, () => {
      const { stride, padding } = options(op, given, ["stride", "padding"]);
      const window = pairOf(op, "the size", size ?? null, []);
      return [...window, ...pairOf(op, "stride", stride, window), ...pairOf(op, "padding", padding, [0, 0]), 1, 1];
    });
  }

  /** The stride is the size by default. */
  maxPool2d(size: Pair, options?: { stride?: Pair; padding?: Pair }): Tensor {
    return this.#pool("maxPool2d", size, options);
  }

  /** Padding counts as zeros. */
  avgPool2d(size: Pair, options?: { stride?: Pair; padding?: Pair }): Tensor {
    return this.#pool("avgPool2d", size, options);
  }

  /** Transforms complex numbers held as `[..., length, 2]`, real part first. The length is a power of two. */
  fft(): Tensor {
    return this.#one("fft");
  }

  ifft(): Tensor {
    return this.#one("ifft");
  }

  override toString(): string {
    return `a tensor of ${this.dtype} [${this.shape.join(" ")}]`;
  }
}
