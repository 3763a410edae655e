import { callable, expected } from "../check.ts";
import type { TensorContext } from "./context.ts";
import { scope, synchronous } from "./scope.ts";
import { make, noOperand, operand, operands, Tensor } from "./tensor.ts";
import { leavesOf, withLeaves } from "./tree.ts";

/** A tensor, or arrays and plain objects of them at any depth. */
export type Tree = Tensor | readonly Tree[] | { readonly [name: string]: Tree };

/** Returns the gradient of each input, given that of the output. null is zero. */
export type Backward = (gradient: Tensor, inputs: Tensor[], output: Tensor) => Tensor | readonly (Tensor | null)[];

/** @internal */
export function valueAndGrad<P extends Tree>(
  context: TensorContext,
  op: string,
  fn: (params: P) => Tensor,
  params: P,
): [Tensor, P] {
  const { bridge } = context;
  const leaves = operands(context, op, "each parameter", leavesOf(params));
  const trace = bridge.call<number>("trace", context.streamId);
  try {
    return scope(context, op, () => {
      const value = synchronous(op, fn(withLeaves(params, make(context, "watch", [trace, ...leaves]))));
      bridge.call("backward", context.streamId, trace, ...operand(context, op, "the function's result", value));
      while (passCustom(context, op, trace));
      return [value, withLeaves(params, make(context, "gradients", [trace]))];
    });
  } finally {
    bridge.call("release", 1, trace);
  }
}

/** Runs the backward pass as far as the next custom operation, and through that. */
function passCustom(context: TensorContext, op: string, trace: number): boolean {
  const found: Backward[] = [];
  const [gradient, output, ...inputs] = make(context, "advance", [
    trace,
    (backward: Backward) => void found.push(backward),
  ]);
  if (!found[0] || !gradient || !output) return false;
  const result = synchronous(op, found[0](gradient, inputs, output));
  const gradients: unknown = result instanceof Tensor ? [result] : result;
  if (!Array.isArray(gradients)) expected(op, "the result of backward", "a tensor, or an array of them", gradients);
  const each = gradients.flatMap((g) => (g === null ? noOperand : operand(context, op, "each result of backward", g)));
  context.bridge.call("provide", context.streamId, trace, gradients.length, ...each);
  return true;
}

/** @internal */
export function customGrad<A extends Tensor[]>(
  context: TensorContext,
  forward: (...inputs: A) => Tensor,
  backward: Backward,
): (...inputs: A) => Tensor {
  const op = "customGrad";
  callable(op, "forward", forward);
  callable(op, "backward", backward);
  return (...inputs) =>
    scope(context, op, () => {
      operands(context, op, "each argument", inputs);
      const result = synchronous(op, forward(...(inputs.map((input) => input.stopGradient()) as A)));
      const args = [
        ...operand(context, op, "the result of forward", result),
        ...operands(context, op, "each argument", inputs),
      ];
      return make(context, op, [...args, backward])[0] as Tensor;
    });
}
