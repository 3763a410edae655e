import { expected, isRecord, options, text } from "../check.ts";
import { allocate } from "../data.ts";
import type { TensorContext } from "./context.ts";
import { arrangementKey, arrangementOf, byName } from "./names.ts";
import { make, operand, operands } from "./tensor.ts";

export interface SaveOptions {
  /** Text to keep in the file's header. */
  metadata?: Readonly<Record<string, string>>;
}

/** @internal */
export function saveNpy(context: TensorContext, tensor: unknown): Promise<Uint8Array<ArrayBuffer>> {
  return save(context, "saveNpy", operand(context, "saveNpy", "the argument", tensor));
}

/** @internal */
export function saveSafetensors(
  context: TensorContext,
  tree: unknown,
  given: SaveOptions | undefined,
): Promise<Uint8Array<ArrayBuffer>> {
  const op = "saveSafetensors";
  const { metadata = {} } = options(op, given, ["metadata"]);
  if (!isRecord(metadata)) expected(op, "metadata", "an object of strings", metadata);
  const notes = new Map(Object.keys(metadata).map((key) => [key, text(op, `metadata.${key}`, metadata[key])]));
  const named = byName(op, tree);
  const tensors = operands(context, op, "each value", [...named.values()]);
  const arrangement = arrangementOf(tree as object, named);
  if (arrangement !== undefined) notes.set(arrangementKey, arrangement);
  return save(context, op, [...tensors, [...named.keys()], [...notes].flat()]);
}

function save(context: TensorContext, op: string, args: unknown[]): Promise<Uint8Array<ArrayBuffer>> {
  let header = new Uint8Array();
  let sizes: number[] = [];
  const describe = (...given: [typeof header, number[]]): void => {
    [header, sizes] = given;
  };
  const { tensors } = make(context, op, [...args, describe]);
  try {
    const file = allocate(
      op,
      sizes.reduce((sum, size) => sum + size, header.length),
    );
    file.set(header);
    let end = header.length;
    const reads = tensors.map(async (data, i) => {
      const size = sizes[i] as number;
      const part = file.subarray(end, end + size);
      end += size;
      // A tensor is read as whole words, which may be a little more than the file holds of it.
      const into = size % 4 === 0 ? part : allocate(op, Math.ceil(size / 4) * 4);
      const read = context.gpu.readback(data, { into });
      // Its memory can then serve the next one.
      data.dispose();
      await read;
      if (into !== part) part.set(into.subarray(0, size));
    });
    return Promise.all(reads).then(() => file);
  } finally {
    for (const data of tensors) data.dispose();
  }
}
