import { callable, expected, integer, options } from "../check.ts";
import { asStepOf } from "../errors.ts";
import type { TensorContext } from "./context.ts";
import { scope, synchronous } from "./scope.ts";
import { make, operands, Tensor } from "./tensor.ts";
import { leavesOf, spreadOver, withLeaves } from "./tree.ts";

const op = "vmap";

/** An axis for each tensor of a tree. One number goes for all the tensors below its place. */
export type MappedAxes<Axis> = Axis | readonly MappedAxes<Axis>[] | { readonly [name: string]: MappedAxes<Axis> };

export interface VmapOptions {
  /** Where the arguments have their samples: one axis for all, or a list. null means that all samples share it. By default 0. */
  inAxes?: number | readonly MappedAxes<number | null>[];
  /** Where the results get the samples. null is for one that is the same for all of them. By default 0. */
  outAxes?: MappedAxes<number | null>;
}

function encode(
  context: TensorContext,
  what: string,
  tensors: readonly unknown[],
  option: string,
  axes: readonly unknown[],
): number[] {
  return [
    ...operands(context, op, what, tensors),
    axes.length,
    // Go reads NaN as absent.
    ...axes.map((axis) => (axis === null ? Number.NaN : integer(op, `each of ${option}`, axis))),
  ];
}

/** @internal */
export function vmap<A extends unknown[], R>(
  context: TensorContext,
  fn: (...args: A) => R,
  given?: VmapOptions,
): (...args: A) => R {
  callable(op, "the argument", fn);
  const { inAxes = 0, outAxes = 0 } = options(op, given, ["inAxes", "outAxes"]);
  return (...args) =>
    scope(context, op, () => {
      const leaves = leavesOf(args);
      const axes = spreadOver(op, "inAxes", inAxes, args);
      const mapped = leaves.filter((_, i) => axes[i] !== null);
      for (const leaf of mapped) {
        if (!(leaf instanceof Tensor)) expected(op, "an argument without null in inAxes", "a tensor", leaf);
      }
      const mappedAxes = axes.filter((axis) => axis !== null);
      const { number: handle, tensors: samples } = make(
        context,
        op,
        encode(context, "each argument", mapped, "inAxes", mappedAxes),
      );
      try {
        const standIns = leaves.map((leaf, i) => (axes[i] === null ? leaf : samples.shift()));
        const result = synchronous(op, fn(...withLeaves(args, standIns)));
        const resultAxes = spreadOver(op, "outAxes", outAxes, result);
        const encoded = encode(context, "the function's result", leavesOf(result), "outAxes", resultAxes);
        const { tensors } = asStepOf(op, () => make(context, "finishVmap", [handle, ...encoded]));
        return withLeaves(result, tensors);
      } finally {
        context.bridge.release([handle]);
      }
    });
}
