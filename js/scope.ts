import { callable, refuse } from "./check.ts";
import type { Context } from "./context.ts";
import { Resource } from "./resource.ts";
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
export function scope<T>(context: Context, op: string, fn: () => T): T {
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
    for (const resource of made) {
      if (returned.has(resource)) context.scopes.at(-1)?.push(resource);
      else if (!kept.has(resource)) resource.dispose();
    }
  }
}
