import { Handle } from "../bridge.ts";
import { atMost, expected, options, refuse } from "../check.ts";
import { throwing } from "../errors.ts";
import { inner, Resource } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import type { Tree } from "./gradient.ts";
import { byName } from "./names.ts";
import { make, noOperand, type Operand, operandOrNumber, operands, type Tensor } from "./tensor.ts";
import { isPlain, leavesOf, mapLeaves, outline, withLeaves } from "./tree.ts";

/**
 * One value for all the parameters, or arrays and objects that are arranged as those are. A value goes for
 * all the parameters below its place, and what is left out or null has the default.
 */
export type ByParameter<T> = T | null | readonly ByParameter<T>[] | { readonly [name: string]: ByParameter<T> };

/** All that a step changes. SGD has first moments only with momentum, and the rest is Adam's. */
export type OptimizerState<P> = { params: P; firstMoments?: P; secondMoments?: P; steps?: Tensor };

/** By default a rate of 0.01, and neither momentum nor decay. */
export interface SgdOptions {
  learningRate?: number;
  momentum?: number;
  weightDecay?: ByParameter<number>;
  frozen?: ByParameter<boolean>;
}

/** By default 0.001, 0.9, 0.999, 1e-8 and no decay. The decay is decoupled, as in AdamW. */
export interface AdamOptions {
  learningRate?: number;
  beta1?: number;
  beta2?: number;
  epsilon?: number;
  weightDecay?: ByParameter<number>;
  frozen?: ByParameter<boolean>;
}

// In the order in which Go reads them.
const settings = ["learningRate", "momentum", "beta1", "beta2", "epsilon"] as const;
const known = {
  sgd: ["learningRate", "momentum", "weightDecay", "frozen"],
  adam: ["learningRate", "beta1", "beta2", "epsilon", "weightDecay", "frozen"],
} as const;

/** Lists what an option has for each parameter. */
function forEachParameter<T>(op: string, name: string, option: unknown, params: unknown, usual: T): T[] {
  if (!Array.isArray(option) && !isPlain(option)) {
    const value = option ?? usual;
    if (typeof value !== typeof usual || Number.isNaN(value))
      expected(op, name, `a ${typeof usual}, or a tree of them`, value);
    return leavesOf([params]).map(() => value as T);
  }
  const isAlike = Array.isArray(option) ? Array.isArray(params) : isPlain(params);
  if (!isAlike || Object.keys(option).some((key) => !Object.hasOwn(params as object, key))) {
    refuse(op, `${name} has ${outline(option)} in the place of ${outline(params)}`);
  }
  const keys = Object.keys(params as object);
  return (Array.isArray(params) ? keys : keys.sort()).flatMap((key) => {
    const own = Object.hasOwn(option, key) ? Reflect.get(option, key) : undefined;
    return forEachParameter(op, name, own, Reflect.get(params as object, key), usual);
  });
}

/**
 * Updates parameters by their gradients. It leaves the tensors that it was started from as they are,
 * and frees the parameters that it has handed out when it replaces them.
 */
export class Optimizer<P extends Tree> extends Resource {
  readonly #context: TensorContext;
  readonly #structure: P;
  readonly #outline: string;
  /** The members of its state, in Go's order. */
  readonly #stateLists: (keyof OptimizerState<P>)[];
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
    const decays = forEachParameter(op, "weightDecay", checked.weightDecay, params, 0);
    const frozen = forEachParameter(op, "frozen", checked.frozen, params, false);
    const each = decays.flatMap((decay, i) => [Number(frozen[i]), decay]);
    const adam = op === "adam";
    super(context, context.bridge.apply("optimizer", [context.streamId, ...tensors, Number(adam), ...values, ...each]));
    this.#stateLists = ["params"];
    if (adam || checked.momentum) this.#stateLists.push("firstMoments");
    if (adam) this.#stateLists.push("secondMoments", "steps");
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
      return this.#advance(op, [...operands(context, op, "each gradient", leavesOf(gradients)), ...rate]);
    });
  }

  /** Makes a call that replaces the parameters. */
  #advance(op: string, args: readonly number[]): P {
    const leaves = this.#handOut(op, args);
    const { capture } = this.#context;
    if (capture) {
      capture.stepped.add(this);
    } else {
      this.forget();
      this.#leaves = leaves;
    }
    return withLeaves(this.#structure, leaves);
  }

  /** Arranges as a state what `leafAt` gives for each place in Go's list. */
  #asState(leafAt: (place: number) => unknown): object {
    let next = 0;
    const member = (name: string) => mapLeaves(name === "steps" ? undefined : this.#structure, () => leafAt(next++));
    return Object.fromEntries(this.#stateLists.map((name) => [name, member(name)]));
  }

  /** All that a step changes, as new tensors that later steps leave alone. `saveSafetensors` takes it as it is. */
  state(): OptimizerState<P> {
    const op = "state";
    return throwing(op, () => {
      atMost(op, 0, arguments);
      const { tensors } = make(this.#context, op, [this[inner].on(this.#context.bridge, op, "the optimiser")]);
      return this.#asState((place) => tensors[place]) as OptimizerState<P>;
    });
  }

  /**
   * Goes back to a state that an optimiser like this one gave, as a tree or by dotted names, and returns the
   * parameters. It leaves those tensors as they are.
   */
  restore(state: OptimizerState<P> | Tree): P {
    const op = "restore";
    return throwing(op, () => {
      atMost(op, 1, arguments);
      const [given, places] = [
        byName(op, state),
        byName(
          op,
          this.#asState((place) => place),
        ),
      ];
      const values: unknown[] = [];
      for (const [name, place] of places) {
        if (!given.has(name)) refuse(op, `the state lacks '${name}'`);
        values[place as number] = given.get(name);
      }
      const extra = [...given.keys()].find((name) => !places.has(name));
      if (extra !== undefined) refuse(op, `the state has '${extra}', and this optimiser does not`);
      return this.#advance(op, operands(this.#context, op, "each value", values));
    });
  }

  override dispose(): void {
    this.forget();
    super.dispose();
  }
}
