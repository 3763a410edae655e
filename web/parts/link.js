// A shared link is "#kernel-1=" and then the playground's text fields, as a query string.
const prefix = "#kernel-1=";

/** @typedef {{ source: string, threads: string, view: string, inputs: Map<string, string> }} Shared */

/** @param {Shared} shared */
export function linkTo({ source, threads, view, inputs }) {
  const fields = [
    ["source", source],
    ["threads", threads],
    ["view", view],
    ...[...inputs].map(([name, text]) => [`.${name}`, text]),
  ];
  return new URL(prefix + new URLSearchParams(fields), location.href).href;
}

/** @returns {Shared | undefined} */
export function sharedInLink() {
  if (!location.hash.startsWith(prefix)) return undefined;
  const fields = new URLSearchParams(location.hash.slice(prefix.length));
  const inputs = new Map(
    [...fields].filter(([name]) => name.startsWith(".")).map(([name, text]) => [name.slice(1), text]),
  );
  return {
    source: fields.get("source") ?? "",
    threads: fields.get("threads") ?? "1",
    view: fields.get("view") ?? "table",
    inputs,
  };
}
