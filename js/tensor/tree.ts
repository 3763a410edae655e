function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Calls visit on everything in arrays and plain objects, at any depth. A cycle is followed once. */
export function eachLeaf(tree: unknown, visit: (leaf: unknown) => void, seen = new Set<unknown>()): void {
  if (!Array.isArray(tree) && !isPlain(tree)) {
    visit(tree);
  } else if (!seen.has(tree)) {
    seen.add(tree);
    for (const part of Object.values(tree)) eachLeaf(part, visit, seen);
  }
}

/** Returns a copy of the arrays and plain objects, with everything else replaced. Keys go in sorted order. */
export function mapLeaves<T>(tree: T, replace: (leaf: unknown) => unknown): T {
  if (Array.isArray(tree)) return tree.map((part) => mapLeaves(part, replace)) as T;
  if (!isPlain(tree)) return replace(tree) as T;
  const copy: Record<string, unknown> = { ...tree };
  for (const key of Object.keys(copy).sort()) copy[key] = mapLeaves(copy[key], replace);
  return copy as T;
}

export function leavesOf(tree: unknown): unknown[] {
  const leaves: unknown[] = [];
  mapLeaves(tree, (leaf) => leaves.push(leaf));
  return leaves;
}

/** The reverse of {@link leavesOf}. */
export function withLeaves<T>(tree: T, leaves: readonly unknown[]): T {
  let next = 0;
  return mapLeaves(tree, () => leaves[next++]);
}

/** Text that is the same for trees of the same structure whose leaves are named alike. */
export function outline(tree: unknown, name: (leaf: unknown) => string = () => ""): string {
  if (Array.isArray(tree)) return `[${tree.map((part) => outline(part, name))}]`;
  if (!isPlain(tree)) return name(tree);
  return `{${Object.keys(tree)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${outline(tree[key], name)}`)}}`;
}
