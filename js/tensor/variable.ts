import { atMost } from "../check.ts";
import { throwing } from "../errors.ts";
import { inner, Resource } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import { makeOne, type Operand, operand, operandOrNumber, type Tensor } from "./tensor.ts";

/** Holds a tensor that can be replaced. A recording reads it afresh at each replay, and advances it. */
export class Variable extends Resource {
  readonly #context: TensorContext;

  /** @internal */
  constructor(context: TensorContext, value: Tensor) {
    const op = "variable";
    super(context, context.bridge.apply(op, [context.streamId, ...operand(context, op, "the value", value)]));
    this.#context = context;
  }

  /** @internal A message that refuses one can then say what it is. */
  get [Symbol.toStringTag](): string {
    return "Variable";
  }

  #handle(op: string): number {
    return this[inner].on(this.#context.bridge, op, "the variable");
  }

  /** The present value, as a new tensor. That keeps its value whatever is assigned later. */
  get value(): Tensor {
    const op = "value";
    return throwing(op, () => makeOne(this.#context, op, [this.#handle(op)]));
  }

  /**
   * Queues the work that computes a new value, of the same type and shape. If that is an `update` of the
   * present one, it writes only the block that changes.
   */
  assign(value: Operand): void {
    const op = "assign";
    const context = this.#context;
    throwing(op, () => {
      atMost(op, 1, arguments);
      context.bridge.apply(op, [
        context.streamId,
        this.#handle(op),
        ...operandOrNumber(context, op, "the value", value),
      ]);
    });
  }
}
