import { callable, refuse } from "../check.ts";

// In an array or an object, null is an empty place: it is kept, and is no leaf.

/** @internal */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** @internal Returns a copy of the arrays and plain objects, with everything else replaced. Keys go in sorted order. */
export function mapLeaves<T>(tree: T, replace: (leaf: unknown) => unknown): T {
  const mapPart = (part: unknown): unknown => (part === null ? null : mapLeaves(part, replace));
  if (Array.isArray(tree)) return tree.map(mapPart) as T;
  if (!isPlain(tree)) return replace(tree) as T;
  const copy: Record<string, unknown> = { ...tree };
  for (const key of Object.keys(copy).sort()) copy[key] = mapPart(copy[key]);
  return copy as T;
}

/** @internal Lists everything in arrays and plain objects, in the order of {@link mapLeaves}. */
export function leavesOf(tree: unknown, leaves: unknown[] = []): unknown[] {
  const addPart = (part: unknown): void => {
    if (part !== null) leavesOf(part, leaves);
  };
  if (Array.isArray(tree)) tree.forEach(addPart);
  else if (isPlain(tree)) for (const key of Object.keys(tree).sort()) addPart(tree[key]);
  else leaves.push(tree);
  return leaves;
}

/** @internal The reverse of {@link leavesOf}. */
export function withLeaves<T>(tree: T, leaves: readonly unknown[]): T {
  let next = 0;
  return mapLeaves(tree, () => leaves[next++]);
}

/** @internal Text that is the same for trees of the same structure. */
export function outline(tree: unknown): string {
  if (Array.isArray(tree)) return `[${tree.map(outline).join()}]`;
  if (tree === null) return "null";
  if (!isPlain(tree)) return "•";
  const members = Object.keys(tree)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${outline(tree[key])}`);
  return `{${members.join()}}`;
}

/**
 * @internal Lists what `guide` has for each leaf of `tree`. It is arranged as the tree is, but may end early:
 * whatever it has that is no array or object, null too, goes for all the leaves below that place.
 */
export function spreadOver(op: string, name: string, guide: unknown, tree: unknown): unknown[] {
  if (!Array.isArray(guide) && !isPlain(guide)) return leavesOf([tree]).map(() => guide);
  const keysOf = (part: unknown): string[] => Object.keys(part as object).sort();
  const isAlike = Array.isArray(guide) ? Array.isArray(tree) : isPlain(tree);
  if (!isAlike || JSON.stringify(keysOf(guide)) !== JSON.stringify(keysOf(tree))) {
    refuse(op, `${name} has ${outline(guide)} in the place of ${outline(tree)}`);
  }
  const keys = Array.isArray(guide) ? Object.keys(guide) : keysOf(guide);
  return keys.flatMap((key) => spreadOver(op, name, Reflect.get(guide, key), Reflect.get(tree as object, key)));
}

/** A tree of the same arrangement as `T`, with `L` for each leaf. */
export type Mapped<T, L> = T extends null
  ? null
  : T extends { dispose(): void } | number | string | boolean | undefined
    ? L
    : { [K in keyof T]: Mapped<T[K], L> };

/** The leaves of a tree. */
export type Leaf<T> = T extends null
  ? never
  : T extends { dispose(): void } | number | string | boolean | undefined
    ? T
    : T extends readonly (infer Part)[]
      ? Leaf<Part>
      : Leaf<T[keyof T]>;

/** Calls on arrays and plain objects at any depth. */
export interface TreeOperations {
  /** Applies `fn` to the leaves that some trees of one arrangement have in each place. A null stays null. */
  map<T, L>(fn: (leaf: Leaf<T>, ...others: Leaf<T>[]) => L, tree: T, ...others: NoInfer<T>[]): Mapped<T, L>;
}

/** @internal */
export const treeOperations: TreeOperations = {
  map(fn, tree, ...others) {
    const op = "tree.map";
    callable(op, "the first argument", fn);
    if (tree === undefined) refuse(op, "it takes a function, and then at least one tree");
    const arrangement = outline(tree);
    for (const other of others) {
      if (outline(other) !== arrangement)
        refuse(op, `one tree is arranged as ${arrangement}, and another as ${outline(other)}`);
    }
    const otherLeaves = others.map((other) => leavesOf([other]));
    const results = leavesOf([tree]).map((leaf, i) =>
      fn(leaf as never, ...(otherLeaves.map((leaves) => leaves[i]) as never[])),
    );
    return withLeaves([tree], results)[0] as never;
  },
};
