// Runs a function on one of Go's tapes, and has derivatives computed from that.
import { expected } from "../check.ts";
import { asStepOf } from "../errors.ts";
import type { TensorContext } from "./context.ts";
import type { Backward } from "./gradient.ts";
import { synchronous } from "./scope.ts";
import { type Given, make, noOperand, operandOrNumber, operands, Tensor } from "./tensor.ts";
import { leavesOf, withLeaves } from "./tree.ts";

/** In the order of wasm/transforms.go. */
const passes = ["gradient", "pull", "push", "jacobian"] as const;

/** @internal The steps of one call that differentiates. It must be released. */
export class Derivation {
  #pass = 0;

  constructor(
    readonly context: TensorContext,
    readonly op: string,
    /** The handle of its tape. */
    public tape = 0,
  ) {}

  #make(step: string, args: readonly unknown[]): Given {
    return asStepOf(this.op, () => make(this.context, step, args));
  }

  #call(step: string, args: readonly unknown[]): number {
    const { bridge, streamId } = this.context;
    return asStepOf(this.op, () => bridge.apply(step, [streamId, this.tape, ...args]));
  }

  /** Starts the tape, and runs `fn` on stand-ins for the tensors of `params`. */
  run<P, R>(fn: (params: P) => R, params: P): R {
    const { context, op } = this;
    const { number, tensors } = this.#make("tape", operands(context, op, "each parameter", leavesOf(params)));
    this.tape = number;
    return synchronous(op, fn(withLeaves(params, tensors)));
  }

  close(results: readonly unknown[]): void {
    this.#call("closeTape", operands(this.context, this.op, "the function's result", results));
  }

  /** Go runs the pass, and pauses wherever it needs one of the caller's own backward functions. */
  runPass(kind: (typeof passes)[number], seeds: readonly unknown[] = []): void {
    const { op } = this;
    const encodedSeeds = this.#tensorsOrZeros(kind === "push" ? "each tangent" : "each cotangent", seeds);
    this.#pass = this.#call("pass", [passes.indexOf(kind), ...encodedSeeds]);
    let backward: Backward | undefined;
    const keepBackward = (found: Backward): void => {
      backward = found;
    };
    for (let answer = [0]; ; ) {
      const [gradient, output, ...inputs] = this.#make("resumePass", [this.#pass, ...answer, keepBackward]).tensors;
      if (!backward || !gradient || !output) return;
      const result = synchronous(op, backward(gradient, inputs, output));
      const list: unknown = result instanceof Tensor ? [result] : result;
      if (!Array.isArray(list)) expected(op, "the result of backward", "a tensor, or an array of them", list);
      answer = [1, ...this.#tensorsOrZeros("each result of backward", list)];
    }
  }

  #tensorsOrZeros(name: string, values: readonly unknown[]): number[] {
    const encoded = [values.length];
    for (const value of values) {
      encoded.push(...(value === null ? noOperand : operandOrNumber(this.context, this.op, name, value)));
    }
    return encoded;
  }

  /** Returns the pass's derivatives, and leaves the tape for further passes. */
  derivatives(): Tensor[] {
    return this.#make("finishPass", [this.#pass, 0]).tensors;
  }

  /** Ends the tape. It returns the tensors that it was closed with, and the pass's derivatives. */
  finish(): { values: Tensor[]; derivatives: Tensor[] } {
    const { number, tensors } = this.#make("finishPass", [this.#pass, 1]);
    return { values: tensors.slice(0, number), derivatives: tensors.slice(number) };
  }

  /** Gives up the pass, and the tape unless that has been set to 0. */
  release(): void {
    const handles = [this.#pass, this.tape].filter((handle) => handle !== 0);
    if (handles.length > 0) this.context.bridge.release(handles);
  }
}
