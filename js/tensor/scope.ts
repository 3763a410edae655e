import { Handle } from "../bridge.ts";
import { callable, refuse } from "../check.ts";
import type { Context } from "../context.ts";
import { Queue } from "../queue.ts";
import { inner, Resource } from "../resource.ts";
import { Tensor } from "./tensor.ts";

/** What an object holds, as far as can be seen without running its code. */
function partsOf(container: object): Iterable<unknown> {
  if (Array.isArray(container)) return Object.values(container);
  if (ArrayBuffer.isView(container) || container instanceof Queue || container === globalThis) return [];
  const descriptors: Record<PropertyKey, PropertyDescriptor> = Object.getOwnPropertyDescriptors(container);
  const isLiteral = Object.getPrototypeOf(container) === Object.prototype;
  // An object literal's getters are how its author hands things out.
  const parts = Reflect.ownKeys(descriptors).map((key) =>
    isLiteral ? Reflect.get(container, key) : descriptors[key]?.value,
  );
  if (container instanceof Map) return [...parts, ...container.keys(), ...container.values()];
  return container instanceof Set ? [...parts, ...container] : parts;
}

/** Finds the resources in arrays, maps, sets and the fields of objects, at any depth. */
function resourcesIn(value: unknown): Set<Resource> {
  const resources = new Set<Resource>();
  if (value instanceof Resource) return resources.add(value);
  // A set's loop also visits what is added during it.
  const seen = new Set([value]);
  for (const part of seen) {
    if (part instanceof Resource) resources.add(part);
    else if (part instanceof Function) for (const inside of Object.values(part)) seen.add(inside);
    else if (typeof part === "object" && part !== null) for (const inside of partsOf(part)) seen.add(inside);
  }
  return resources;
}

/** @internal */
export function keep<T>(value: T): T {
  for (const resource of resourcesIn(value)) resource[inner].kept = true;
  return value;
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
  let returned: Set<Resource> | undefined;
  context.scopes.push(made);
  try {
    const result = synchronous(op, fn());
    if (made.length > 0 && result !== undefined) returned = resourcesIn(result);
    return result;
  } finally {
    context.scopes.pop();
    const outer = context.scopes.at(-1);
    const tensors: Handle[] = [];
    for (const resource of made) {
      const isReturned = returned?.has(resource);
      if (isReturned && outer) outer.push(resource);
      else if (isReturned || resource[inner].kept) resource[inner].releaseWith(resource);
      else if (resource instanceof Tensor) tensors.push(resource[inner]);
      else resource.dispose();
    }
    Handle.releaseAll(tensors);
  }
}
