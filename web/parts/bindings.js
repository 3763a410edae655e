// Turns the playground's text fields into a kernel's arguments.

/** The element type of a runtime-sized array, or undefined for any other type. */
const elementOf = (type) => (/, \d+>$/.test(type) ? undefined : type.match(/^array<(.*)>$/)?.[1]);

/** A value of a WGSL type, with every number the same. */
function filled(kernel, type, number) {
  const repeat = (length, part) => Array.from({ length: Math.min(length, 4096) }, () => filled(kernel, part, number));
  if (Object.hasOwn(kernel.types, type) && !elementOf(type)) {
    return Object.fromEntries(
      kernel.types[type].members.map((member) => [member.name, filled(kernel, member.type, number)]),
    );
  }
  if (elementOf(type)) return repeat(4, elementOf(type));
  const [, part, length] = type.match(/^array<(.*), (\d+)>$/) ?? [];
  if (part) return repeat(length, part);
  const [, columns, rows] = type.match(/^(?:vec|mat)(\d)(?:x(\d))?/) ?? [];
  return columns ? repeat(columns, rows ? `vec${rows}` : "f32") : number;
}

/** What a binding's field holds at first. */
export function defaultText(kernel, { type, kind }) {
  return elementOf(type) ? "64" : JSON.stringify(filled(kernel, type, Number(kind !== "read_write")));
}

export function labelOf({ name, type, kind }) {
  const hint = kind === "read_write" ? "a length, for zeros" : "a length, for 0, 1, 2…";
  return `${name}: ${type}${elementOf(type) ? ` (${hint}; or a list)` : ""}`;
}

/** @param {import("weft").Gpu} gpu @param {import("weft").Kernel} kernel @param {string} text */
export async function bufferFor(gpu, kernel, { name, type, kind }, text) {
  if (kind === "texture" || kind === "sampler")
    throw new Error(`The playground binds only buffers, and ${name} is a ${kind}.`);
  let value;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new Error(`${name} is not valid JSON: ${error.message}`);
  }
  const part = elementOf(type) ?? type;
  const options = { type: Object.hasOwn(kernel.types, part) ? kernel.types[part] : part, label: name };
  if (!elementOf(type)) return gpu.upload([value], options);
  if (typeof value !== "number") return gpu.upload(value, options);
  if (kind === "read_write") return gpu.alloc({ ...options, length: value });
  if (value > 2 ** 22) throw new Error(`${name} can have at most ${2 ** 22} generated elements.`);
  return gpu.upload(
    Array.from({ length: value }, (_, i) => filled(kernel, part, i)),
    options,
  );
}
