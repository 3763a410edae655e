import { atMost, callable, expected, options, refuse } from "../check.ts";
import { enableUsing, inner, Resource } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import { scope, synchronous } from "./scope.ts";
import { Derivation } from "./tape.ts";
import { makeOne, type Operand, operand, operands, type Tensor } from "./tensor.ts";
import { leavesOf, type Mapped, outline, spreadOver, withLeaves } from "./tree.ts";

/** A tensor, or arrays and plain objects of them at any depth. Those may also hold null. */
export type Tree = Tensor | readonly (Tree | null)[] | { readonly [name: string]: Tree | null };

/** Returns the gradient of each input, given that of the output. null is zero. */
export type Backward = (gradient: Tensor, inputs: Tensor[], output: Tensor) => Tensor | readonly (Tensor | null)[];

/**
 * A tangent or a cotangent for each tensor of `T`. null is zero, for all the tensors below its place, and a number
 * stands for a tensor without axes.
 */
export type Tangents<T> = Tree extends T
  ? Tree | number | null
  : null | (T extends Tensor ? Operand : { readonly [K in keyof T]: Tangents<T[K]> });

/** It takes a cotangent for the result, and gives one for each argument. Disposing it frees the run that it holds. */
export type Pullback<A, R> = ((cotangent: Tangents<R>) => A) & Disposable & { dispose(): void };

/** @internal Checks the arguments of `grad` or `valueAndGrad`, and returns whether the function has further results. */
export function hasAuxiliary(op: string, args: ArrayLike<unknown>): boolean {
  atMost(op, 2, args);
  callable(op, "the argument", args[0]);
  const { hasAux = false } = options(op, args[1] as { hasAux?: unknown } | undefined, ["hasAux"]);
  return typeof hasAux === "boolean" ? hasAux : expected(op, "hasAux", "true or false", hasAux);
}

/** @internal */
export function valueAndGrad<P>(
  context: TensorContext,
  op: string,
  fn: (params: P) => unknown,
  params: P,
  hasAux: boolean,
): { value: Tensor; aux: unknown; gradient: P } {
  const derivation = new Derivation(context, op);
  try {
    const aux = scope(context, op, () => {
      const result = derivation.run(fn, params);
      if (hasAux && !(Array.isArray(result) && result.length === 2)) {
        expected(op, "the function's result", "[value, aux], since hasAux is set", result);
      }
      if (!hasAux && Array.isArray(result)) {
        refuse(op, "the function's result must be a tensor, not an array: for [value, aux], pass { hasAux: true }");
      }
      const [value, further] = hasAux ? (result as unknown[]) : [result];
      derivation.close([value]);
      derivation.runPass("gradient");
      return further;
    });
    const { values, derivatives } = derivation.finish();
    return { value: values[0] as Tensor, aux, gradient: withLeaves(params, derivatives) };
  } finally {
    derivation.release();
  }
}

/** Lists a tangent, or null, for each leaf of a tree. */
function seedsFor(op: string, name: string, tangents: unknown, tree: unknown): unknown[] {
  const seeds = spreadOver(op, name, tangents, tree);
  if (seeds.filter((seed) => seed !== null).length !== leavesOf([tangents]).length) {
    refuse(op, `${name} has ${outline(tangents)} in the place of ${outline(tree)}`);
  }
  return seeds;
}

/** Runs `fn` and one pass. It also returns the arrangement of the result. */
function deriveOnce<P, R>(derivation: Derivation, fn: (params: P) => R, params: P, runPass: () => void) {
  try {
    const arrangement = scope(derivation.context, derivation.op, () => {
      const result = derivation.run(fn, params);
      derivation.close(leavesOf(result));
      runPass();
      return withLeaves(result, []);
    });
    return { arrangement, ...derivation.finish() };
  } finally {
    derivation.release();
  }
}

/** @internal */
export function jvp<A extends unknown[], R>(
  context: TensorContext,
  fn: (...args: A) => R,
  primals: A,
  tangents: unknown,
): [R, R] {
  const op = "jvp";
  callable(op, "the first argument", fn);
  if (!Array.isArray(primals)) expected(op, "primals", "an array of the function's arguments", primals);
  if (!Array.isArray(tangents)) expected(op, "tangents", "an array, with one for each argument", tangents);
  const seeds = seedsFor(op, "tangents", tangents, primals);
  const derivation = new Derivation(context, op);
  const { arrangement, values, derivatives } = deriveOnce(
    derivation,
    (args) => fn(...args),
    primals,
    () => derivation.runPass("push", seeds),
  );
  return [withLeaves(arrangement, values), withLeaves(arrangement, derivatives)];
}

/** @internal */
export function jacobian<P, R>(context: TensorContext, fn: (params: P) => R, params: P): Mapped<R, P> {
  const derivation = new Derivation(context, "jacobian");
  const { arrangement, values, derivatives } = deriveOnce(derivation, fn, params, () => derivation.runPass("jacobian"));
  const width = leavesOf(params).length;
  const rows = values.map((_, i) => withLeaves(params, derivatives.slice(i * width, (i + 1) * width)));
  for (const value of values) value.dispose();
  return withLeaves(arrangement, rows) as Mapped<R, P>;
}

/** A tape that outlives its call. Like a tensor, it belongs to the scope that it was made in. */
class KeptTape extends Resource {}

/** @internal */
export function vjp<A extends unknown[], R>(
  context: TensorContext,
  fn: (...args: A) => R,
  primals: A,
): [R, Pullback<A, R>] {
  const op = "vjp";
  callable(op, "the first argument", fn);
  const run = new Derivation(context, op);
  const [result, tape] = scope(context, op, () => {
    try {
      const returned = run.run((args) => fn(...args), primals);
      run.close(leavesOf(returned));
      return [returned, new KeptTape(context, run.tape)] as const;
    } catch (thrown) {
      run.release();
      throw thrown;
    }
  });
  const [arrangement, ofPrimals] = [withLeaves(result, []), withLeaves(primals, [])];

  const call = (...args: [cotangent: Tangents<R>]): A => {
    atMost(op, 1, args);
    const seeds = seedsFor(op, "the cotangent", args[0], arrangement);
    const derivation = new Derivation(context, op, tape[inner].on(context.bridge, op, "the pullback"));
    try {
      scope(context, op, () => derivation.runPass("pull", seeds));
      return withLeaves(ofPrimals, derivation.derivatives());
    } finally {
      derivation.tape = 0;
      derivation.release();
    }
  };
  // A scope that returns the pullback finds the tape among its members.
  const pullback = Object.assign(call, { tape, dispose: () => tape.dispose() });
  enableUsing(pullback);
  return [result, pullback as unknown as Pullback<A, R>];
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
