/** A measurement, to three digits. */
export const rounded = (n) => n.toLocaleString("en", { maximumSignificantDigits: 3 });

/** A value from the GPU, in the fewest digits that give the same f32. Whole numbers keep all of theirs. */
export function exact(n) {
  if (Number.isInteger(n) && Math.abs(n) <= 2 ** 32) return String(n);
  for (let digits = 1; digits <= 9; digits++) {
    const shorter = Number(n.toPrecision(digits));
    if (Math.fround(shorter) === n) return String(shorter);
  }
  return String(n);
}

const prefixes = ["", "k", "M", "G", "T"];

/** Writes a rate whose unit has a prefix, such as "GB/s", with the prefix that suits its size. */
export function scaled(rate, unit) {
  let prefix = prefixes.indexOf(unit[0]);
  for (; rate < 1 && prefix > 0; prefix--) rate *= 1000;
  for (; rate >= 1000 && prefix < prefixes.length - 1; prefix++) rate /= 1000;
  return `${rounded(rate)} ${prefixes[prefix]}${unit.slice(1)}`;
}

const mostItems = 100;
const deepest = 6;

/** Writes any value as text, much as a console does. Long arrays and deep objects are cut short. */
export function describe(value, depth = 0) {
  if (typeof value === "number") return exact(value);
  if (typeof value === "string") return depth === 0 ? value : JSON.stringify(value);
  if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
  if (depth > deepest) return "…";
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && value.slice)) {
    const items = Array.from(value.slice(0, mostItems), (item) => describe(item, depth + 1));
    if (value.length > mostItems) items.push(`… ${value.length - mostItems} more`);
    return `[${items.join(", ")}]`;
  }
  if (value.shape && value.dtype && value.reshape) {
    return `Tensor(${value.dtype}, ${describe(value.shape)}), whose values come from await gpu.readback(tensor)`;
  }
  if (Object.getPrototypeOf(value) && value.constructor !== Object) return String(value);
  const members = Object.entries(value).map(([name, member]) => `${name}: ${describe(member, depth + 1)}`);
  return `{ ${members.join(", ")} }`;
}
