import type { Bridge } from "../bridge.ts";
import { Buffer, bufferId } from "../buffer.ts";
import { atMost, callable, expected, integers, options, refuse } from "../check.ts";
import type { DType } from "../computed.ts";
import { Device } from "../device.ts";
import { rejecting, throwing } from "../errors.ts";
import type { Files } from "../files.ts";
import type { Kernel } from "../kernel.ts";
import { ModelLoad, type OnnxFile, type OnnxOptions } from "../onnx/loading.ts";
import type { Model } from "../onnx/model.ts";
import { inner } from "../resource.ts";
import { type ApplyOptions, apply } from "./apply.ts";
import { TensorContext } from "./context.ts";
import { describeData } from "./data.ts";
import { defineFunctions, defineMethods, operate } from "./define.ts";
import {
  type Backward,
  customGrad,
  hasAuxiliary,
  jacobian,
  jvp,
  type Pullback,
  type Tangents,
  type Tree,
  valueAndGrad,
  vjp,
} from "./gradient.ts";
import { defineLoaders, type Loaders } from "./loading.ts";
import type { GpuOperations, LinalgOperations, RandomOperations } from "./operations.ts";
import { type AdamOptions, Optimizer, type SgdOptions } from "./optimizer.ts";
import { type Recorded, record } from "./record.ts";
import { type SaveOptions, saveNpy, saveSafetensors } from "./saving.ts";
import { keep, scope } from "./scope.ts";
import { makeOne, type Operand, operands, type Shape, Tensor } from "./tensor.ts";
import { leavesOf, type Mapped, type TreeOperations, treeOperations } from "./tree.ts";
import { Variable } from "./variable.ts";
import { type VmapOptions, vmap } from "./vmap.ts";

/** Numbers or booleans, in arrays at any depth. */
export type Nested = number | boolean | ArrayBufferView | readonly Nested[];

export interface TensorOptions {
  dtype?: DType;
}

export interface RandomOptions extends TensorOptions {
  /** With a seed, each value depends only on it and on the value's flat index. */
  seed?: Operand;
}

declare module "../device.ts" {
  interface Extensions {
    gpu: Gpu;
    tensor: Tensor;
  }
}

/** One dispatch that computing some tensors takes. */
export interface ExplainedKernel {
  /** Its name in a profile. */
  label: string;
  /** What is fused into it. A method of a tensor may be made of several of these. */
  operations: string[];
  workgroups: [number, number, number];
  /** The size of the buffers that it reads and writes. */
  bytes: number;
  wgsl: string;
}

// The end of this file adds the operations to the prototype.
const Base = Device as unknown as new (context: never, handle: number) => Device & GpuOperations & Loaders;

/** An open GPU: a device with the calls that make and manage tensors. */
export class Gpu extends Base {
  /** @internal */
  declare readonly [inner]: TensorContext;

  /** @internal */
  constructor(bridge: Bridge, handle: number, files: Files) {
    super(new TensorContext(bridge, files) as never, handle);
  }

  #make(op: string, args: () => readonly unknown[]): Tensor {
    return throwing(op, () => makeOne(this[inner], op, args()));
  }

  /**
   * Makes a tensor of data, or of a buffer's present value. A buffer is copied only if it is written
   * while that value is still needed. Plain numbers become f32. Small integers become 32-bit ones, and stay packed.
   */
  tensor(data: Nested | Buffer, shape?: Shape, given?: TensorOptions): Tensor {
    const op = "tensor";
    return this.#make(op, () => {
      atMost(op, 3, arguments);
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

  /** Counts up to but not including `stop`. It is i32 if all the numbers are whole, and otherwise f32. */
  arange(stop: number, options?: TensorOptions): Tensor;
  arange(start: number, stop: number, options?: TensorOptions): Tensor;
  arange(start: number, stop: number, step: number, options?: TensorOptions): Tensor;
  arange(...args: unknown[]): Tensor {
    const op = "arange";
    return throwing(op, () => {
      const given = args.length > 1 && typeof args.at(-1) !== "number" ? (args.pop() as TensorOptions) : undefined;
      atMost(op, 3, args);
      const [start, stop, step = 1] = args.length === 1 ? [0, ...args] : args;
      const { dtype = [start, stop, step].every(Number.isInteger) ? "i32" : "f32" } = options(op, given, ["dtype"]);
      return operate(this[inner], op, [start, stop, step, { dtype }]);
    });
  }

  readonly random = defineFunctions("random", {} as RandomOperations, () => this[inner]);

  /** Linear algebra, on the last two axes. Axes before them are a batch. */
  readonly linalg = defineFunctions("linalg", {} as LinalgOperations, () => this[inner]);

  /** Takes `yes` where `condition` is true, and `no` elsewhere. */
  where(condition: Tensor, yes: Operand, no: Operand): Tensor {
    atMost("where", 3, arguments);
    return condition instanceof Tensor
      ? condition.where(yes, no)
      : expected("where", "the condition", "a tensor", condition);
  }

  /** Queues the work that computes the tensors, keeps their values, and returns them. It does not wait. */
  evaluate<T extends Tree>(tensors: T): T {
    const op = "evaluate";
    this.#callOnAll(op, arguments);
    return tensors;
  }

  /** Lists the kernels that `evaluate` would run, in order. It runs nothing. */
  explain(tensors: Tree): ExplainedKernel[];
  explain(...args: unknown[]): ExplainedKernel[] {
    return this.#callOnAll("explain", args);
  }

  #callOnAll<T>(op: string, args: ArrayLike<unknown>): T {
    const context = this[inner];
    return throwing(op, () => {
      atMost(op, 1, args);
      return context.bridge.apply(op, [context.streamId, ...operands(context, op, "each value", leavesOf(args[0]))]);
    });
  }

  /** Runs `fn`, which is synchronous, and frees what it made and neither kept nor returned. */
  scope<T>(fn: () => T): T {
    atMost("scope", 1, arguments);
    return scope(this[inner], "scope", fn);
  }

  /** Exempts something, or the things that it holds, from every `scope`. */
  keep<T>(value: T): T {
    atMost("keep", 1, arguments);
    return keep(value);
  }

  /**
   * Returns a function that gives the gradient of `fn` by its first argument. `fn` runs in a `scope`.
   * With `hasAux` it returns `[value, aux]`, and the new function `[gradient, aux]`.
   */
  grad<P extends Tree, A extends unknown[], X>(
    fn: (params: P, ...rest: A) => readonly [Tensor, X],
    options: { hasAux: true },
  ): (params: P, ...rest: A) => [P, X];
  grad<P extends Tree, A extends unknown[]>(
    fn: (params: P, ...rest: A) => Tensor,
    options?: { hasAux?: false },
  ): (params: P, ...rest: A) => P;
  grad(fn: (...args: unknown[]) => unknown): (...args: unknown[]) => unknown {
    const hasAux = hasAuxiliary("grad", arguments);
    return (params, ...rest) => {
      const { value, aux, gradient } = valueAndGrad(this[inner], "grad", (p) => fn(p, ...rest), params, hasAux);
      value.dispose();
      return hasAux ? [gradient, aux] : gradient;
    };
  }

  /** As `grad`, for `[value, gradient]`, or with `hasAux` for `[[value, aux], gradient]`. */
  valueAndGrad<P extends Tree, A extends unknown[], X>(
    fn: (params: P, ...rest: A) => readonly [Tensor, X],
    options: { hasAux: true },
  ): (params: P, ...rest: A) => [[Tensor, X], P];
  valueAndGrad<P extends Tree, A extends unknown[]>(
    fn: (params: P, ...rest: A) => Tensor,
    options?: { hasAux?: false },
  ): (params: P, ...rest: A) => [Tensor, P];
  valueAndGrad(fn: (...args: unknown[]) => unknown): (...args: unknown[]) => unknown {
    const op = "valueAndGrad";
    const hasAux = hasAuxiliary(op, arguments);
    return (params, ...rest) => {
      const { value, aux, gradient } = valueAndGrad(this[inner], op, (p) => fn(p, ...rest), params, hasAux);
      return [hasAux ? [value, aux] : value, gradient];
    };
  }

  /** Returns the result of `fn(...primals)`, and how fast it changes as the primals move along the tangents. */
  jvp<A extends Tree[], R extends Tree>(
    fn: (...args: A) => R,
    primals: [...A],
    tangents: NoInfer<{ [K in keyof A]: Tangents<A[K]> }>,
  ): [R, R] {
    atMost("jvp", 3, arguments);
    return jvp(this[inner], fn, primals as A, tangents);
  }

  /** Returns the result of `fn(...primals)`, and a function that gives the gradients for any cotangent of that. */
  vjp<A extends Tree[], R extends Tree>(fn: (...args: A) => R, ...primals: A): [R, Pullback<A, R>] {
    return vjp(this[inner], fn, primals);
  }

  /**
   * Returns a function that gives the derivative of each tensor that `fn` returns, by each of its first
   * argument. Each has the result's axes, and then the argument's.
   */
  jacobian<P extends Tree, A extends unknown[], R extends Tree>(
    fn: (params: P, ...rest: A) => R,
  ): (params: P, ...rest: A) => Mapped<R, P> {
    atMost("jacobian", 1, arguments);
    callable("jacobian", "the argument", fn);
    return (params, ...rest) => jacobian(this[inner], (p) => fn(p, ...rest), params);
  }

  /** Returns a function that gives what `fn` would for each sample. `fn` runs once, and its work is done for all together. */
  vmap<A extends unknown[], R extends Tree>(fn: (...args: A) => R, given?: VmapOptions): (...args: A) => R {
    atMost("vmap", 2, arguments);
    return vmap(this[inner], fn, given);
  }

  readonly tree: TreeOperations = treeOperations;

  /** Returns `forward` with `backward` as its derivative. Either may dispatch kernels, without awaiting them. */
  customGrad<A extends Tensor[]>(forward: (...inputs: A) => Tensor, backward: Backward): (...inputs: A) => Tensor {
    atMost("customGrad", 2, arguments);
    return customGrad(this[inner], forward, backward);
  }

  /**
   * A kernel as an operation: it returns the bindings that the kernel writes as lazy tensors, which start as
   * zeros. Each argument is a tensor, or a plain value as in a dispatch.
   */
  apply<A extends Record<string, unknown>, Name extends string>(
    kernel: Kernel,
    args: A,
    options: ApplyOptions<A, Name>,
  ): Record<Name, Tensor> {
    atMost("apply", 3, arguments);
    return throwing("apply", () => apply(this[inner], kernel, args, options as never));
  }

  /** Makes state that starts from a tensor, which sets its type and shape for good. */
  variable(value: Tensor): Variable {
    atMost("variable", 1, arguments);
    return throwing("variable", () => new Variable(this[inner], value));
  }

  readonly optim: {
    sgd<P extends Tree>(params: P, options?: SgdOptions): Optimizer<P>;
    adam<P extends Tree>(params: P, options?: AdamOptions): Optimizer<P>;
  } = {
    sgd: (...args) => this.#optimizer("sgd", args),
    adam: (...args) => this.#optimizer("adam", args),
  };

  #optimizer<P extends Tree>(op: "sgd" | "adam", args: [params: P, options?: object | undefined]): Optimizer<P> {
    atMost(op, 2, args);
    return throwing(op, () => new Optimizer(this[inner], op, ...args));
  }

  /**
   * Returns a function that runs `fn` once for each arrangement of shapes, and after that only replays
   * its work. Its arguments vary, and optimisers advance; all else stays as it was recorded.
   */
  record<A extends unknown[], R>(fn: (...args: A) => R): Recorded<A, R> {
    atMost("record", 1, arguments);
    return record(this[inner], fn);
  }

  /**
   * Times the variants of every large kernel that `fn` runs. The winners are used from then on, even where
   * that changes the order of a sum and so the last bits of a result.
   */
  async tune(fn: () => unknown): Promise<void> {
    atMost("tune", 1, arguments);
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

  /** Reads an ONNX model, and puts its weights on the GPU. A model that cannot run is refused, with all that it lacks. */
  loadOnnx(file: OnnxFile, options?: OnnxOptions): Promise<Model>;
  loadOnnx(...args: unknown[]): Promise<Model> {
    return rejecting("loadOnnx", () => new ModelLoad(this[inner], args).model());
  }

  saveNpy(tensor: Tensor): Promise<Uint8Array<ArrayBuffer>> {
    return rejecting("saveNpy", () => {
      atMost("saveNpy", 1, arguments);
      return saveNpy(this[inner], tensor);
    });
  }

  /** Nested objects and arrays are saved by dotted names. */
  saveSafetensors(tensors: Tree, options?: SaveOptions): Promise<Uint8Array<ArrayBuffer>> {
    return rejecting("saveSafetensors", () => {
      atMost("saveSafetensors", 2, arguments);
      return saveSafetensors(this[inner], tensors, options);
    });
  }
}

defineMethods();
defineFunctions("gpu", Gpu.prototype, (gpu) => gpu[inner]);
defineLoaders(Gpu.prototype);
