import { Handle } from "../bridge.ts";
import { callable, refuse } from "../check.ts";
import { inner, Resource } from "../resource.ts";
import type { TensorContext } from "./context.ts";
import { Tensor } from "./tensor.ts";
import { eachLeaf } from "./tree.ts";

const kept = new WeakSet<Resource>();

/** @internal */
export function keep<T>(tree: T): T {
  eachLeaf(tree, (leaf) => leaf instanceof Resource && kept.add(leaf));
  return tree;
}

/** @internal Refuses the result of a function that had to be synchronous. */
export function synchronous<T>(op: string, result: T): T {
  if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then === "function") {
    // It has been refused, so nobody is left to hear how it ends.
    Promise.resolve(result).catch(() => undefined);
    refuse(op, "the function must be synchronous, and it returned a promise: return the tensor, and read it outside");
  }
  return result;
}

/** @internal */
export function scope<T>(context: TensorContext, op: string, fn: () => T): T {
  callable(op, "the argument", fn);
  const made: Resource[] = [];
  const returned = new Set<unknown>();
  context.scopes.push(made);
  try {
    const result = synchronous(op, fn());
    eachLeaf(result, (leaf) => returned.add(leaf));
    return result;
  } finally {
    context.scopes.pop();
    const outer = context.scopes.at(-1);
    const tensors: Handle[] = [];
    for (const resource of made) {
      if (returned.has(resource) && outer) outer.push(resource);
      else if (returned.has(resource) || kept.has(resource)) resource[inner].releaseWith(resource);
      else if (resource instanceof Tensor) tensors.push(resource[inner]);
      else resource.dispose();
    }
    Handle.releaseAll(tensors);
  }
}
