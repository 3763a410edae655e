import type { Bridge } from "../bridge.ts";
import { Buffer, bufferId } from "../buffer.ts";
import { callable, count, expected, integer, integers, number, options, refuse } from "../check.ts";
import type { DType } from "../computed.ts";
import { encode, naturalType, scalarOf } from "../data.ts";
import { Device } from "../device.ts";
import { rejecting, throwing } from "../errors.ts";
import { isList } from "../layout.ts";
import { inner } from "../resource.ts";
import { resolveType } from "../type.ts";
import { TensorContext } from "./context.ts";
import { fileBytes, loadSafetensors, save, saveSafetensors } from "./files.ts";
import { type Backward, customGrad, type Tree, valueAndGrad } from "./gradient.ts";
import { type AdamOptions, Optimizer, type SgdOptions } from "./optimizer.ts";
import { type Recorded, record } from "./record.ts";
import { keep, scope } from "./scope.ts";
import { dtypeCode, dtypes, make, noOperand, type Operand, operandOrNumber, operands, Tensor } from "./tensor.ts";
import { leavesOf } from "./tree.ts";

/** The size of each axis. A number is one axis. */
export type Shape = number | readonly number[];

/** Numbers or booleans, in arrays at any depth. */
export type Nested = number | boolean | ArrayBufferView | readonly Nested[];

export interface TensorOptions {
  dtype?: DType;
}

export interface RandomOptions extends TensorOptions {
  /** With a seed, each value depends only on it and on the value's flat index. */
  seed?: Operand;
}

/** Flattens nested arrays, and returns their shape. */
function flatten(data: unknown, into: unknown[]): number[] {
  const shape: number[] = [];
  for (let part = data; isList(part) && shape.length < 64; part = part[0]) shape.push(part.length);
  const walk = (part: unknown, depth: number): void => {
    if (depth === shape.length && !isList(part)) {
      into.push(part);
    } else if (isList(part) && part.length === shape[depth]) {
      for (let i = 0; i < part.length; i++) walk(part[i], depth + 1);
    } else {
      refuse("tensor", `the arrays are ragged: they start as shape [${shape.join(" ")}], and differ at depth ${depth}`);
    }
  };
  walk(data, 0);
  return shape;
}

/** Returns the arguments by which Go makes a tensor of data. */
function describeData(context: TensorContext, data: unknown, shape: unknown, dtype: unknown): unknown[] {
  const op = "tensor";
  let values: unknown = data;
  let natural: number[];
  let absent: DType;
  if (ArrayBuffer.isView(data) && isList(data)) {
    const scalar = dtype === undefined ? naturalType(op, data, "dtype") : (scalarOf(data) ?? "f32");
    natural = [data.length];
    absent = (scalar.startsWith("f") ? scalar : `${scalar[0]}32`) as DType;
  } else {
    const flat: unknown[] = [];
    natural = flatten(data, flat);
    absent = typeof flat[0] === "boolean" ? "bool" : "f32";
    values = flat;
  }
  const code = dtypeCode(op, dtype, absent);
  // Go makes a bool of whatever is not 0.
  const { layout } = resolveType(context, op, dtypes[code] === "bool" ? "f32" : dtypes[code])[inner];
  return [...integers(op, "the shape", shape === undefined ? natural : shape), 0, code, encode(op, values, layout)];
}

declare module "../device.ts" {
  interface Extensions {
    gpu: Gpu;
  }
}

/** An open GPU: a device with the calls that make and manage tensors. */
export class Gpu extends Device {
  /** @internal */
  declare readonly [inner]: TensorContext;

  /** @internal */
  constructor(bridge: Bridge, handle: number) {
    super(new TensorContext(bridge), handle);
  }

  #make(op: string, args: () => readonly unknown[]): Tensor {
    return throwing(op, () => make(this[inner], op, args())[0] as Tensor);
  }

  /**
   * Makes a tensor of data, or of a buffer's present value. A buffer is copied only if it is written
   * while that value is still needed. Plain numbers become f32, and small integers 32-bit ones.
   */
  tensor(data: Nested | Buffer, shape?: Shape, given?: TensorOptions): Tensor {
    const op = "tensor";
    return this.#make(op, () => {
      const { dtype } = options(op, given, ["dtype"]);
      if (!(data instanceof Buffer)) return describeData(this[inner], data, shape, dtype);
      if (dtype !== undefined) refuse(op, "a tensor of a buffer has the buffer's type: cast it afterwards");
      return [
        ...(shape === undefined ? [-1] : integers(op, "the shape", shape)),
        1,
        bufferId(this[inner], op, "data", data),
      ];
    });
  }

  #full(op: string, shape: unknown, value: unknown, given: TensorOptions | undefined): Tensor {
    const args = () => [
      ...integers(op, "the shape", shape),
      number(op, "the value", value),
      dtypeCode(op, options(op, given, ["dtype"]).dtype),
    ];
    return this.#make(op, args);
  }

  zeros(shape: Shape, options?: TensorOptions): Tensor {
    return this.#full("zeros", shape, 0, options);
  }

  ones(shape: Shape, options?: TensorOptions): Tensor {
    return this.#full("ones", shape, 1, options);
  }

  full(shape: Shape, value: number, options?: TensorOptions): Tensor {
    return this.#full("full", shape, value, options);
  }

  /** Counts up to but not including `stop`. It is i32 if all the numbers are whole, and otherwise f32. */
  arange(stop: number, options?: TensorOptions): Tensor;
  arange(start: number, stop: number, options?: TensorOptions): Tensor;
  arange(start: number, stop: number, step: number, options?: TensorOptions): Tensor;
  arange(...args: unknown[]): Tensor {
    const op = "arange";
    return this.#make(op, () => {
      const given = args.length > 1 && typeof args.at(-1) !== "number" ? (args.pop() as TensorOptions) : undefined;
      const [start, stop, step = 1] = args.length === 1 ? [0, ...args] : args;
      const range = [start, stop, step].map((value) => number(op, "start, stop and step", value));
      return [
        ...range,
        dtypeCode(op, options(op, given, ["dtype"]).dtype, range.every(Number.isInteger) ? "i32" : "f32"),
      ];
    });
  }

  /** Evenly spaced values from `start` to `stop`, both included. */
  linspace(start: number, stop: number, length: number, given?: TensorOptions): Tensor {
    const op = "linspace";
    return this.#make(op, () => [
      number(op, "start", start),
      number(op, "stop", stop),
      count(op, "the length", length),
      dtypeCode(op, options(op, given, ["dtype"]).dtype),
    ]);
  }

  eye(rows: number, columns = rows, given?: TensorOptions): Tensor {
    const op = "eye";
    return this.#make(op, () => [
      count(op, "rows", rows),
      count(op, "columns", columns),
      dtypeCode(op, options(op, given, ["dtype"]).dtype),
    ]);
  }

  #random(op: string, shape: unknown, given: RandomOptions | undefined): Tensor {
    return this.#make(op, () => {
      const { seed, dtype } = options(op, given, ["seed", "dtype"]);
      const source = seed === undefined ? noOperand : operandOrNumber(this[inner], op, "seed", seed);
      return [...integers(op, "the shape", shape), ...source, dtypeCode(op, dtype)];
    });
  }

  readonly random = {
    /** From 0 up to but not including 1. */
    uniform: (shape: Shape, options?: RandomOptions): Tensor => this.#random("uniform", shape, options),
    /** With a mean of 0 and a variance of 1. */
    normal: (shape: Shape, options?: RandomOptions): Tensor => this.#random("normal", shape, options),
  };

  #join(op: string, parts: unknown, axis: unknown): Tensor {
    return this.#make(op, () => {
      if (!Array.isArray(parts) || parts.length === 0) expected(op, "the first argument", "an array of tensors", parts);
      return [...operands(this[inner], op, "each part", parts), integer(op, "the axis", axis)];
    });
  }

  concat(parts: readonly Tensor[], axis = 0): Tensor {
    return this.#join("concat", parts, axis);
  }

  stack(parts: readonly Tensor[], axis = 0): Tensor {
    return this.#join("stack", parts, axis);
  }

  /** Takes `yes` where `condition` is true, and `no` elsewhere. */
  where(condition: Tensor, yes: Operand, no: Operand): Tensor {
    return condition instanceof Tensor
      ? condition.where(yes, no)
      : expected("where", "the condition", "a tensor", condition);
  }

  /** Queues the work that computes the tensors, keeps their values, and returns them. It does not wait. */
  evaluate<T extends Tree>(tensors: T): T {
    const op = "evaluate";
    const context = this[inner];
    throwing(op, () =>
      context.bridge.apply(op, [context.streamId, ...operands(context, op, "each value", leavesOf(tensors))]),
    );
    return tensors;
  }

  /** Runs `fn`, which is synchronous, and frees what it made and neither kept nor returned. */
  scope<T>(fn: () => T): T {
    return scope(this[inner], "scope", fn);
  }

  /** Exempts something, or the things in an array or object, from every `scope`. */
  keep<T>(value: T): T {
    return keep(value);
  }

  /** Returns a function that gives the gradient of `fn` by its first argument. `fn` runs in a `scope`. */
  grad<P extends Tree, A extends unknown[]>(fn: (params: P, ...rest: A) => Tensor): (params: P, ...rest: A) => P {
    callable("grad", "the argument", fn);
    const context = this[inner];
    return (params, ...rest) =>
      scope(context, "grad", () => valueAndGrad(context, "grad", (p) => fn(p, ...rest), params)[1]);
  }

  /** As `grad`, for `[value, gradient]`. */
  valueAndGrad<P extends Tree, A extends unknown[]>(
    fn: (params: P, ...rest: A) => Tensor,
  ): (params: P, ...rest: A) => [Tensor, P] {
    callable("valueAndGrad", "the argument", fn);
    return (params, ...rest) => valueAndGrad(this[inner], "valueAndGrad", (p) => fn(p, ...rest), params);
  }

  /** Returns `forward` with `backward` as its derivative. Either may dispatch kernels, without awaiting them. */
  customGrad<A extends Tensor[]>(forward: (...inputs: A) => Tensor, backward: Backward): (...inputs: A) => Tensor {
    return customGrad(this[inner], forward, backward);
  }

  readonly optim = {
    sgd: <P extends Tree>(params: P, options?: SgdOptions): Optimizer<P> =>
      throwing("sgd", () => new Optimizer(this[inner], "sgd", params, options)),
    adam: <P extends Tree>(params: P, options?: AdamOptions): Optimizer<P> =>
      throwing("adam", () => new Optimizer(this[inner], "adam", params, options)),
  };

  /**
   * Returns a function that runs `fn` once for each arrangement of shapes, and after that only replays
   * its work. Its arguments vary, and optimisers advance; all else stays as it was recorded.
   */
  record<A extends unknown[], R>(fn: (...args: A) => R): Recorded<A, R> {
    return record(this[inner], fn);
  }

  /**
   * Times the variants of every large kernel that `fn` runs. The winners are used from then on, even where
   * that changes the order of a sum and so the last bits of a result.
   */
  async tune(fn: () => unknown): Promise<void> {
    callable("tune", "the argument", fn);
    const { bridge, streamId } = this[inner];
    bridge.call("tune", streamId, 1);
    try {
      const tensors = leavesOf(await fn()).filter((leaf) => leaf instanceof Tensor);
      this.evaluate(tensors);
    } finally {
      await bridge.call("tune", this[inner].streamId, 0);
    }
  }

  /** Reads a file of NumPy's `save`. Wider and narrower numbers become 32-bit ones. */
  loadNpy(file: ArrayBufferView | ArrayBufferLike): Tensor {
    return this.#make("loadNpy", () => [fileBytes("loadNpy", file)]);
  }

  loadSafetensors(file: ArrayBufferView | ArrayBufferLike): Record<string, Tensor> {
    return throwing("loadSafetensors", () => loadSafetensors(this[inner], file));
  }

  saveNpy(tensor: Tensor): Promise<Uint8Array<ArrayBuffer>> {
    return rejecting("saveNpy", () => save(this[inner], "saveNpy", [tensor]));
  }

  saveSafetensors(tensors: Readonly<Record<string, Tensor>>): Promise<Uint8Array<ArrayBuffer>> {
    return rejecting("saveSafetensors", () => saveSafetensors(this[inner], tensors));
  }
}
