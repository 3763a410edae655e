import { expected } from "../check.ts";
import { allocate, bytesOf } from "../data.ts";
import type { TensorContext } from "./context.ts";
import { byName, nested } from "./names.ts";
import { make, operand, operands, type Tensor } from "./tensor.ts";

/** @internal */
export function fileBytes(op: string, file: unknown): Uint8Array {
  return bytesOf(file) ?? expected(op, "the file", "an ArrayBuffer or a Uint8Array", file);
}

/** @internal */
export function loadSafetensors(context: TensorContext, file: unknown, tree: boolean): unknown {
  const op = "loadSafetensors";
  const found: string[][] = [];
  const { tensors } = make(context, op, [fileBytes(op, file), (names: string[]) => void found.push(names)]);
  const named = new Map(tensors.map((tensor, i) => [found[0]?.[i] as string, tensor]));
  try {
    return tree ? nested(op, named) : Object.fromEntries(named);
  } catch (refusal) {
    for (const tensor of tensors) tensor.dispose();
    throw refusal;
  }
}

/** @internal */
export function saveSafetensors(context: TensorContext, tree: unknown): Promise<Uint8Array<ArrayBuffer>> {
  const op = "saveSafetensors";
  const named = byName(op, tree);
  const names = [...named.keys()].sort();
  return save(
    context,
    op,
    names.map((name) => named.get(name) as Tensor),
    names,
  );
}

/** @internal Without names, it saves one tensor as an .npy file. */
export function save(
  context: TensorContext,
  op: string,
  tensors: Tensor[],
  names?: string[],
): Promise<Uint8Array<ArrayBuffer>> {
  const args = [
    context.streamId,
    ...operands(context, op, "each value", tensors),
    Number(names !== undefined),
    ...(names ?? []),
  ];
  const header = context.bridge.apply<Uint8Array>("header", args);
  // Each is read as whole elements, which may be a little more than the file holds of it.
  const parts = tensors.map((tensor) => make(context, "forFile", operand(context, op, "each value", tensor)));
  try {
    const file = allocate(
      op,
      parts.reduce((sum, { number: bytes }) => sum + bytes, header.length),
    );
    file.set(header);
    let end = header.length;
    const reads = parts.map(async ({ tensors: [data], number: bytes }) => {
      const start = end;
      end += bytes;
      const read = await context.gpu.readback(data as Tensor, { into: allocate(op, Math.ceil(bytes / 4) * 4) });
      file.set(read.subarray(0, bytes), start);
    });
    return Promise.all(reads).then(() => file);
  } finally {
    for (const {
      tensors: [data],
    } of parts)
      data?.dispose();
  }
}
