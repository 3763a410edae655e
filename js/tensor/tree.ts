function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Returns a copy of the arrays and plain objects, with everything else replaced. Keys go in sorted order. */
export function mapLeaves<T>(tree: T, replace: (leaf: unknown) => unknown): T {
  if (Array.isArray(tree)) return tree.map((part) => mapLeaves(part, replace)) as T;
  if (!isPlain(tree)) return replace(tree) as T;
  const copy: Record<string, unknown> = { ...tree };
  for (const key of Object.keys(copy).sort()) copy[key] = mapLeaves(copy[key], replace);
  return copy as T;
}

/** Lists everything in arrays and plain objects, in the order of {@link mapLeaves}. */
export function leavesOf(tree: unknown, leaves: unknown[] = []): unknown[] {
  if (Array.isArray(tree)) tree.forEach((part) => void leavesOf(part, leaves));
  else if (isPlain(tree)) for (const key of Object.keys(tree).sort()) leavesOf(tree[key], leaves);
  else leaves.push(tree);
  return leaves;
}

/** The reverse of {@link leavesOf}. */
export function withLeaves<T>(tree: T, leaves: readonly unknown[]): T {
  let next = 0;
  return mapLeaves(tree, () => leaves[next++]);
}

/** Text that is the same for trees of the same structure. */
export function outline(tree: unknown): string {
  if (Array.isArray(tree)) return `[${tree.map(outline).join()}]`;
  if (!isPlain(tree)) return "•";
  const members = Object.keys(tree)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${outline(tree[key])}`);
  return `{${members.join()}}`;
}
