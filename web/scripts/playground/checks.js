// Shows what the checker found, and what a kernel printed.
import { element } from "../../parts/dom.js";

const mostInAMark = 8;

/** @param {import("weft").Printed} printed */
const spell = ({ invocation, text }) => `thread (${invocation.join(", ")}): ${text}`;

/** A race has two places. The error has the one, and its message names the other. */
export function marksOfError({ code, line, column, message }) {
  const named = code === "check" ? [...message.matchAll(/ at line (\d+),/g)].map(([, number]) => Number(number)) : [];
  const others = named.filter((other) => other !== line).map((other) => ({ line: other, message }));
  return [{ line, column, message }, ...others];
}

/** A note for each line that printed, with its first values. @param {import("weft").Printed[]} printed */
export function marksOfPrinted(printed) {
  return [...Map.groupBy(printed, ({ line }) => line)].map(([line, all]) => ({
    line,
    severity: "info",
    message: all.slice(0, mostInAMark).map(spell).join("\n"),
  }));
}

/** @param {import("weft").Printed[]} printed */
export function printedList(printed) {
  // Line 0 is Weft's own note that it has left some out.
  const lines = printed.map((entry) => (entry.line > 0 ? `line ${entry.line}, ${spell(entry)}` : entry.text));
  return element("pre", { tabIndex: 0 }, lines.join("\n"));
}
