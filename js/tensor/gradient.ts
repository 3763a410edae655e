import { callable, expected } from "../check.ts";
import type { TensorContext } from "./context.ts";
import { scope, synchronous } from "./scope.ts";
import { make, makeOne, noOperand, operand, operands, Tensor } from "./tensor.ts";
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
  const leaves = operands(context, op, "each parameter", leavesOf(params));
  let handle = 0;
  try {
    scope(context, op, () => {
      const { number, tensors } = make(context, "grad", leaves);
      handle = number;
      const value = synchronous(op, fn(withLeaves(params, tensors)));
      runBackward(context, op, handle, operands(context, op, "the function's result", [value]));
    });
    const [value, ...gradients] = make(context, "gradients", [handle]).tensors;
    return [value as Tensor, withLeaves(params, gradients)];
  } finally {
    if (handle !== 0) context.bridge.release([handle]);
  }
}

/** Go runs the backward pass, and pauses wherever it needs one of the caller's own backward functions. */
function runBackward(context: TensorContext, op: string, handle: number, value: number[]): void {
  let backward: Backward | undefined;
  const keepBackward = (found: Backward): void => {
    backward = found;
  };
  for (let given = value; ; ) {
    const [gradient, output, ...inputs] = make(context, "backward", [handle, ...given, keepBackward]).tensors;
    if (!backward || !gradient || !output) return;
    const result = synchronous(op, backward(gradient, inputs, output));
    const list: unknown = result instanceof Tensor ? [result] : result;
    if (!Array.isArray(list)) expected(op, "the result of backward", "a tensor, or an array of them", list);
    const encoded = list.flatMap((g) => (g === null ? noOperand : operand(context, op, "each result of backward", g)));
    given = [list.length, ...encoded];
  }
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
      const plain = inputs.map((input) =>
        Object.assign(input.stopGradient(), { recordedNumber: input.recordedNumber }),
      );
      const result = synchronous(op, forward(...(plain as Tensor[] as A)));
      const args = [
        ...operand(context, op, "the result of forward", result),
        ...operands(context, op, "each argument", inputs),
      ];
      return makeOne(context, op, [...args, backward]);
    });
}
