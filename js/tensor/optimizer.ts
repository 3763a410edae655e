import { number, options, refuse } from "../check.ts";
import { throwing } from "../errors.ts";
import { inner, Resource } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import type { Tree } from "./gradient.ts";
import { keep } from "./scope.ts";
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

/** Updates parameters by their gradients. It owns them and its state, and frees the parameters that it replaces. */
export class Optimizer<P extends Tree> extends Resource {
  readonly #context: TensorContext;
  readonly #structure: P;
  #leaves: Tensor[] | undefined;

  /** @internal */
  constructor(context: TensorContext, op: "sgd" | "adam", params: P, given: SgdOptions & AdamOptions = {}) {
    const adam = op === "adam";
    const known = adam ? (["beta1", "beta2", "epsilon"] as const) : (["momentum"] as const);
    const o = options(op, given, ["learningRate", ...known, "weightDecay"]);
    const leaves = leavesOf(params) as Tensor[];
    const settings = [
      number(op, "learningRate", o.learningRate, adam ? 0.001 : 0.01),
      adam ? number(op, "beta1", o.beta1, 0.9) : number(op, "momentum", o.momentum, 0),
      number(op, "beta2", o.beta2, 0.999),
      number(op, "epsilon", o.epsilon, 1e-8),
      number(op, "weightDecay", o.weightDecay, 0),
    ];
    const tensors = operands(context, op, "each parameter", leaves);
    super(context, context.bridge.apply("optimizer", [context.streamId, ...tensors, Number(adam), ...settings]));
    this.#context = context;
    this.#structure = withLeaves(params, []);
    this.#adopt(leaves);
  }

  #adopt(leaves: Tensor[]): Tensor[] {
    for (const leaf of keep(leaves)) this.#context.parameters.add(leaf);
    this.#leaves = leaves;
    return leaves;
  }

  #id(op: string): number {
    const { bridge, recording } = this.#context;
    if (recording?.enlist(this)) this.forget();
    return this[inner].on(bridge, op, "the optimiser");
  }

  /** @internal Frees the parameters as last handed out, which Go has replaced. */
  forget(): void {
    for (const leaf of this.#leaves ?? []) leaf.dispose();
    this.#leaves = undefined;
  }

  /** The present parameters. The next step disposes them. */
  get params(): P {
    const id = this.#id("params");
    const leaves = this.#leaves ?? this.#adopt(make(this.#context, "params", [id]));
    this.#context.recording?.allow(leaves);
    return withLeaves(this.#structure, leaves);
  }

  /** Queues one update, and returns the new parameters. `learningRate` replaces the optimiser's for this step. */
  step(gradients: P, given?: { learningRate?: Operand }): P {
    const op = "step";
    return throwing(op, () => {
      const context = this.#context;
      const { learningRate } = options(op, given, ["learningRate"]);
      if (outline(gradients) !== outline(this.#structure)) {
        refuse(
          op,
          `the gradients are arranged as ${outline(gradients, () => "•")}, and the parameters as ${outline(this.#structure, () => "•")}`,
        );
      }
      const rate = learningRate === undefined ? noOperand : operandOrNumber(context, op, "learningRate", learningRate);
      const tensors = operands(context, op, "each gradient", leavesOf(gradients));
      context.bridge.apply(op, [context.streamId, this.#id(op), ...tensors, ...rate]);
      this.forget();
      return this.params;
    });
  }

  override dispose(): void {
    this.forget();
    super.dispose();
  }
}
