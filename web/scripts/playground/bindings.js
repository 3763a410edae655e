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

/** What a binding's field holds at first. An array has `length` elements. */
export function defaultText(kernel, { type, kind }, length) {
  return elementOf(type) ? String(length) : JSON.stringify(filled(kernel, type, Number(kind !== "read_write")));
}

export function labelOf({ name, type, kind }) {
  const hint = kind === "read_write" ? "a length, for zeros" : "a length, for 0, 1, 2…";
  return `${name}: ${type}${elementOf(type) ? ` (${hint}; or a list)` : ""}`;
}

const longestGenerated = 2 ** 22;

async function upload(gpu, kernel, { name, type, kind }, value) {
  const part = elementOf(type) ?? type;
  const options = { type: Object.hasOwn(kernel.types, part) ? kernel.types[part] : part, label: name };
  if (!elementOf(type)) return gpu.upload([value], options);
  if (typeof value !== "number") return gpu.upload(value, options);
  if (!Number.isInteger(value) || value < 0) throw new Error(`a length is a whole number, and not ${value}`);
  if (kind === "read_write") return gpu.alloc({ ...options, length: value });
  if (value > longestGenerated) throw new Error(`at most ${longestGenerated} elements can be generated`);
  const counted = Array.from({ length: value }, (_, i) => filled(kernel, part, i));
  return gpu.upload(counted, options);
}

/** @param {import("weft").Gpu} gpu @param {import("weft").Kernel} kernel @param {string} text */
export async function bufferFor(gpu, kernel, binding, text) {
  const { name, kind } = binding;
  if (kind === "texture" || kind === "sampler") {
    throw new Error(`The playground binds only buffers, and ${name} is a ${kind}.`);
  }
  try {
    return await upload(gpu, kernel, binding, JSON.parse(text));
  } catch (error) {
    // The visitor never made the call that Weft's message starts with.
    const reason = error.op ? error.message.slice(`${error.op}: `.length) : error.message;
    const example = defaultText(kernel, binding, 64).slice(0, 200);
    throw new Error(`The field ${name} is wrong: ${reason}. It takes JSON, such as ${example}.`);
  }
}

/** The threads along each axis. An empty field asks for one for each element of the first output. */
export function threadsIn(text, firstOutput) {
  if (text.trim() === "") return [firstOutput?.length ?? 1];
  const counts = text.trim().split(/\s*[,×x\s]\s*/);
  if (counts.length > 3 || !counts.every((count) => /^\d+$/.test(count))) {
    throw new Error('The field Threads takes up to three whole numbers, such as "1000" or "480, 300".');
  }
  return counts.map(Number);
}
