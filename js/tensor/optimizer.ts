import { Handle } from "../bridge.ts";
import { atMost, expected, options, refuse } from "../check.ts";
import { throwing } from "../errors.ts";
import { inner, Resource } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import type { Tree } from "./gradient.ts";
import { make, noOperand, type Operand, operandOrNumber, operands, type Tensor } from "./tensor.ts";
import { leavesOf, outline, withLeaves } from "./tree.ts";

/** By default a rate of 0.01, and neither momentum nor decay. */
export interface SgdOptions {
  learningRate?: number;
  momentum?: number;
  weightDecay?: number;
}

/** By default 0.001, 0.9, 0.999, 1e-8 and no decay. The decay is decoupled, as in AdamW. */
export interface AdamOptions {
  learningRate?: number;
  beta1?: number;
  beta2?: number;
  epsilon?: number;
  weightDecay?: number;
}

// In the order in which Go reads them.
const settings = ["learningRate", "weightDecay", "momentum", "beta1", "beta2", "epsilon"] as const;
const known = {
  sgd: ["learningRate", "momentum", "weightDecay"],
  adam: ["learningRate", "beta1", "beta2", "epsilon", "weightDecay"],
} as const;

/**
 * Updates parameters by their gradients. It leaves the tensors that it was started from as they are,
 * and frees the parameters that it has handed out when it replaces them.
 */
export class Optimizer<P extends Tree> extends Resource {
  readonly #context: TensorContext;
  readonly #structure: P;
  readonly #outline: string;
  #leaves: Tensor[] | undefined;

  /** @internal */
  constructor(context: TensorContext, op: "sgd" | "adam", params: P, given?: SgdOptions & AdamOptions) {
    const checked = options(op, given, known[op]);
    // NaN leaves a setting at its default.
    const values = settings.map((name) => {
      const value = checked[name];
      if (value === undefined) return Number.NaN;
      return typeof value === "number" && !Number.isNaN(value) ? value : expected(op, name, "a number", value);
    });
    const tensors = operands(context, op, "each parameter", leavesOf(params));
    super(context, context.bridge.apply("optimizer", [context.streamId, ...tensors, op === "adam" ? 1 : 0, ...values]));
    this.#context = context;
    this.#structure = withLeaves(params, []);
    this.#outline = outline(params);
  }

  /** Makes a call that gives the parameters. Inside a recording they last only as long as that does. */
  #handOut(op: string, args: readonly number[]): Tensor[] {
    const context = this.#context;
    const { tensors } = make(context, op, [this[inner].on(context.bridge, op, "the optimiser"), ...args]);
    context.capture?.lend(tensors);
    for (const tensor of tensors) tensor[inner].kept = true;
    return tensors;
  }

  /** @internal Frees the parameters as last handed out, which Go has replaced. */
  forget(): void {
    Handle.releaseAll(this.#leaves?.map((leaf) => leaf[inner]) ?? []);
    this.#leaves = undefined;
  }

  /** The present parameters. The next step disposes them: `clone` one to keep it. */
  get params(): P {
    if (this.#context.capture) return withLeaves(this.#structure, this.#handOut("params", []));
    this.#leaves ??= this.#handOut("params", []);
    return withLeaves(this.#structure, this.#leaves);
  }

  /** Queues one update, and returns the new parameters. `learningRate` replaces the optimiser's for this step. */
  step(gradients: P, given?: { learningRate?: Operand }): P {
    const op = "step";
    return throwing(op, () => {
      atMost(op, 2, arguments);
      const context = this.#context;
      const { learningRate } = options(op, given, ["learningRate"]);
      if (outline(gradients) !== this.#outline) {
        refuse(op, `the gradients are arranged as ${outline(gradients)}, and the parameters as ${this.#outline}`);
      }
      const rate = learningRate === undefined ? noOperand : operandOrNumber(context, op, "learningRate", learningRate);
      const leaves = this.#handOut(op, [...operands(context, op, "each gradient", leavesOf(gradients)), ...rate]);
      if (context.capture) {
        context.capture.stepped.add(this);
      } else {
        this.forget();
        this.#leaves = leaves;
      }
      return withLeaves(this.#structure, leaves);
    });
  }

  override dispose(): void {
    this.forget();
    super.dispose();
  }
}
