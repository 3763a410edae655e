import { callable, expected, integers, isRecord, options, refuse } from "../check.ts";
import { passDispatch, type Size } from "../dispatch.ts";
import { Kernel } from "../kernel.ts";
import type { TensorContext } from "./context.ts";
import { customGrad } from "./gradient.ts";
import { scope, synchronous } from "./scope.ts";
import { readGiven, type Shape, Tensor } from "./tensor.ts";

/** `outputs` has the shape of each binding that the kernel writes. Give the grid as `threads` or `workgroups`. */
export interface ApplyOptions<A, Name extends string> {
  outputs: Readonly<Record<Name, Shape>>;
  threads?: Size;
  workgroups?: Size;
  /**
   * Takes the gradient of each output, and returns that of each tensor among the arguments: null for zero.
   * It must be linear in the gradients.
   */
  backward?: (
    gradients: Record<Name, Tensor>,
    args: A,
    outputs: Record<Name, Tensor>,
  ) => { readonly [K in keyof A]?: Tensor | null };
}

type Named = Record<string, unknown>;
type Options = ApplyOptions<Named, string>;

const op = "apply";

/** More numbers than this could overflow the frame. */
const maxShapeNumbers = 512;

const named = <T>(names: readonly string[], values: readonly T[]): Record<string, T> =>
  Object.fromEntries(names.map((name, i) => [name, values[i] as T]));

/** @internal */
export function apply(context: TensorContext, kernel: unknown, args: Named, given: Options): Record<string, Tensor> {
  const { outputs, backward, ...grid } = options(op, given, ["outputs", "threads", "workgroups", "backward"]);
  if (!(kernel instanceof Kernel)) expected(op, "the kernel", "a kernel from compile", kernel);
  if (!isRecord(args)) expected(op, "the arguments", "an object, by binding name", args);
  if (!isRecord(outputs)) expected(op, "outputs", "an object with a shape for each binding that is written", outputs);
  if ((grid.threads === undefined) === (grid.workgroups === undefined)) refuse(op, "give either threads or workgroups");

  const all = kernel.bindings.map(({ name }) => name);
  const unknown = Object.keys(outputs).find((name) => !all.includes(name));
  if (unknown !== undefined) refuse(op, `there is no binding '${unknown}'. ${Kernel.shapeOf(kernel).signature}`);
  const outputNames = all.filter((name) => Object.hasOwn(outputs, name));
  const shapes = all.flatMap((name) => (outputNames.includes(name) ? integers(op, "each shape", outputs[name]) : -1));
  if (shapes.length > maxShapeNumbers) refuse(op, "the outputs have too many axes between them");
  const both = outputNames.find((name) => Object.hasOwn(args, name));
  if (both !== undefined) refuse(op, `'${both}' is an output, so it takes no argument`);

  const run = (values: Named): Tensor[] => {
    const { bridge } = context;
    passDispatch(context, context.streamId, kernel, shapes, values, grid);
    return readGiven(context, bridge.enter(bridge.codes.apply as number) as number).tensors;
  };
  if (backward === undefined) return named(outputNames, run(args));

  const derivative = new Derivative(context, callable(op, "backward", backward), { ...args }, outputNames);
  return scope(context, op, () => {
    const inputs = derivative.inputNames.map((name) => args[name] as Tensor);
    const plain = inputs.map((input) => input.stopGradient());
    return derivative.attach(inputs, run({ ...args, ...named(derivative.inputNames, plain) }));
  });
}

/** Gives each output of a kernel a custom gradient, for which the other outputs' gradients are zero. */
class Derivative {
  readonly inputNames: string[];

  constructor(
    readonly context: TensorContext,
    readonly backward: NonNullable<Options["backward"]>,
    readonly args: Named,
    readonly outputNames: string[],
  ) {
    this.inputNames = Object.keys(args).filter((name) => {
      const value = args[name];
      return value instanceof Tensor && value.recordedNumber === undefined;
    });
  }

  /** The plain outputs go along as arguments, which keeps them for the backward pass. */
  attach(inputs: Tensor[], plainOutputs: Tensor[]): Record<string, Tensor> {
    const count = inputs.length;
    const outputs = plainOutputs.map((output, i) =>
      customGrad(
        this.context,
        (..._: Tensor[]) => output,
        (gradient, both) => this.#gradients(i, gradient, both.slice(0, count), both.slice(count)),
      )(...inputs, ...plainOutputs),
    );
    return named(this.outputNames, outputs);
  }

  #gradients(output: number, gradient: Tensor, inputs: Tensor[], plainOutputs: Tensor[]): (Tensor | null)[] {
    const { context, backward, inputNames } = this;
    const ofOutputs = plainOutputs.map(({ shape, dtype }, i) =>
      i === output ? gradient : context.gpu.zeros(shape, { dtype }),
    );
    const args = { ...this.args, ...named(inputNames, inputs) };
    const result = synchronous(
      op,
      backward(named(this.outputNames, ofOutputs), args, this.attach(inputs, plainOutputs)),
    );
    if (!isRecord(result)) expected(op, "the result of backward", "an object, by binding name", result);
    const unknown = Object.keys(result).find((name) => !inputNames.includes(name));
    if (unknown !== undefined) refuse(op, `backward returned a gradient for '${unknown}', which was given no tensor`);
    const ofInputs = inputNames.map((name, i) => {
      if (result[name] === undefined && inputs[i]?.dtype.startsWith("f")) {
        refuse(op, `backward returned no gradient for '${name}': give null if it is zero`);
      }
      return result[name] ?? null;
    });
    return [...ofInputs, ...plainOutputs.map(() => null)];
  }
}
