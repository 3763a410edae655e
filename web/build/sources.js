// The files of the repository that the manual links to get pages of their own.
import { readdirSync, statSync } from "node:fs";
import { sourcePathOf } from "./markdown.js";

function filesAt(path) {
  if (statSync(path).isFile()) return [path];
  const entries = readdirSync(path, { withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ name }) => `${path}/${name}`);
}

/** Gives each linked file or folder once, with the files to show for it. */
export function linkedSources(pages) {
  const paths = pages.flatMap(({ links }) => links).flatMap((href) => sourcePathOf(href) ?? []);
  return [...new Set(["LICENSE", ...paths])].map((path) => ({ path, files: filesAt(path) }));
}
