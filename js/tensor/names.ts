// A file has a flat list of names. A tree's are the paths to its tensors, joined by dots.
import { expected, isRecord, refuse } from "../check.ts";

const maxDepth = 32;

/** @internal Lists the leaves of arrays and objects by their dotted names. A null has none. */
export function byName(op: string, tree: unknown): Map<string, unknown> {
  if (!isRecord(tree) && !Array.isArray(tree)) expected(op, "the argument", "an object or an array of tensors", tree);
  const named = new Map<string, unknown>();
  const add = (part: unknown, path: string[]): void => {
    if (path.length > maxDepth) refuse(op, `the tree is more than ${maxDepth} deep, or holds itself`);
    if (path.length === 0 || isBranch(part)) {
      for (const [key, inside] of Object.entries(part as object)) add(inside, [...path, key]);
    } else if (part !== null) {
      const name = path.join(".");
      if (named.has(name)) refuse(op, `two tensors would be named '${name}': take the dot out of a key`);
      named.set(name, part);
    }
  };
  add(tree, []);
  return named;
}

function isBranch(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

type Branch = Map<string, unknown>;

/** @internal The reverse of {@link byName}, as far as the names tell. */
export function nested(op: string, named: Map<string, unknown>): unknown {
  const root: Branch = new Map();
  for (const [name, leaf] of named) {
    const path = name.split(".");
    if (path.length > maxDepth) refuse(op, `'${name.slice(0, 80)}' is more than ${maxDepth} deep: leave out tree`);
    let branch = root;
    for (const [depth, key] of path.entries()) {
      const isLast = depth === path.length - 1;
      if (!branch.has(key)) branch.set(key, isLast ? leaf : new Map());
      else if (isLast || !(branch.get(key) instanceof Map)) {
        const both = path.slice(0, depth + 1).join(".");
        refuse(op, `'${both}' is a tensor and also starts another's name, so the file is no tree: leave out tree`);
      }
      branch = branch.get(key) as Branch;
    }
  }
  return plain(root);
}

/** Layers without weights leave gaps in a list. Keys that are further apart than this are no places. */
const maxPlacesPerKey = 16;

function plain(part: unknown): unknown {
  if (!(part instanceof Map)) return part;
  const entries = [...(part as Branch)].map(([key, inside]) => [key, plain(inside)] as const);
  const isPlace = (key: string) => /^(0|[1-9]\d*)$/.test(key) && Number(key) < maxPlacesPerKey * entries.length;
  if (entries.length === 0 || !entries.every(([key]) => isPlace(key))) return Object.fromEntries(entries);
  const list: unknown[] = [];
  for (const [key, inside] of entries) list[Number(key)] = inside;
  return Array.from(list, (inside) => inside ?? null);
}
