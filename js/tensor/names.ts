// A file has a flat list of names. A tree's are the paths to its tensors, joined by dots.
import { expected, isRecord, refuse } from "../check.ts";
import { isPlain, leavesOf, mapLeaves, outline } from "./tree.ts";

const maxDepth = 32;

/** @internal Under this key of the metadata is a tree that its names do not tell: JSON, with a name for each tensor. */
export const arrangementKey = "weft.tree-1";

function isBranch(value: unknown): value is object {
  return Array.isArray(value) || isPlain(value);
}

/** Copies a tree, with each leaf replaced by what `visit` makes of it and its name. */
function mapNamed(
  op: string,
  tree: object,
  visit: (name: string, leaf: unknown) => unknown,
  path: string[] = [],
): object {
  if (path.length >= maxDepth) refuse(op, `the tree is more than ${maxDepth} deep, or holds itself`);
  const mapPart = (key: string, part: unknown): unknown => {
    if (part === null) return null;
    return isBranch(part) ? mapNamed(op, part, visit, [...path, key]) : visit([...path, key].join("."), part);
  };
  if (Array.isArray(tree)) return Array.from(tree, (part, place) => mapPart(String(place), part));
  return Object.fromEntries(Object.entries(tree).map(([key, part]) => [key, mapPart(key, part)]));
}

/** @internal Lists a tree's leaves by their names. */
export function byName(op: string, tree: unknown): Map<string, unknown> {
  if (!isRecord(tree) && !Array.isArray(tree)) expected(op, "the argument", "an object or an array of tensors", tree);
  const named = new Map<string, unknown>();
  mapNamed(op, tree, (name, leaf) => {
    if (named.has(name)) refuse(op, `two tensors would be named '${name}': take the dot out of a key`);
    named.set(name, leaf);
  });
  return named;
}

/** @internal Returns the text for {@link arrangementKey}, if the tree needs it. A flat object is a file's own form. */
export function arrangementOf(tree: object, named: Map<string, unknown>): string | undefined {
  const names = mapNamed("saveSafetensors", tree, (name) => name);
  if (isPlain(names) && Object.values(names).every((part) => typeof part === "string")) return undefined;
  const guessed = guess(named);
  return typeof guessed !== "string" && outline(guessed) === outline(names) ? undefined : JSON.stringify(names);
}

/** @internal The reverse of {@link byName}. */
export function nested(op: string, named: Map<string, unknown>, arrangement: string | undefined): unknown {
  const tree = arranged(op, named, arrangement) ?? guess(named);
  return typeof tree === "string" ? refuse(op, `${tree}, so the file is no tree: leave out that option`) : tree;
}

/** An arrangement is passed over if it no longer fits, as when another program has added a tensor. */
function arranged(op: string, named: Map<string, unknown>, arrangement: string | undefined): object | undefined {
  let names: object;
  try {
    names = mapNamed(op, JSON.parse(arrangement ?? ""), (name) => name);
  } catch {
    return undefined;
  }
  const leaves = leavesOf(names) as string[];
  const fits =
    leaves.length === named.size && new Set(leaves).size === named.size && leaves.every((name) => named.has(name));
  return fits ? mapLeaves(names, (name) => named.get(name as string)) : undefined;
}

type Branch = Map<string, unknown>;

/** Returns the tree that the names alone tell, or why there is none. */
function guess(named: Map<string, unknown>): object | string {
  const root: Branch = new Map();
  for (const [name, leaf] of named) {
    const path = name.split(".");
    if (path.length > maxDepth) return `'${name.slice(0, 80)}' is more than ${maxDepth} deep`;
    let branch = root;
    for (const [depth, key] of path.entries()) {
      const isLast = depth === path.length - 1;
      if (!branch.has(key)) {
        branch.set(key, isLast ? leaf : new Map());
      } else if (isLast || !(branch.get(key) instanceof Map)) {
        return `'${path.slice(0, depth + 1).join(".")}' is a tensor, and also starts another's name`;
      }
      branch = branch.get(key) as Branch;
    }
  }
  return plain(root);
}

/** Layers without weights leave gaps in a list. Keys that are further apart than this are no places. */
const maxPlacesPerKey = 16;

function plain(branch: Branch): object {
  const entries = [...branch].map(([key, part]) => [key, part instanceof Map ? plain(part) : part] as const);
  const isPlace = (key: string) => /^(0|[1-9]\d*)$/.test(key) && Number(key) < maxPlacesPerKey * entries.length;
  if (entries.length === 0 || !entries.every(([key]) => isPlace(key))) return Object.fromEntries(entries);
  const list: unknown[] = [];
  for (const [key, part] of entries) list[Number(key)] = part;
  return Array.from(list, (part) => part ?? null);
}
