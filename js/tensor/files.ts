import { expected, isRecord } from "../check.ts";
import { allocate, bytesOf } from "../data.ts";
import type { TensorContext } from "./context.ts";
import { make, operand, operands, type Tensor } from "./tensor.ts";

/** @internal */
export function fileBytes(op: string, file: unknown): Uint8Array {
  return bytesOf(file) ?? expected(op, "the file", "an ArrayBuffer or a Uint8Array", file);
}

/** @internal */
export function loadSafetensors(context: TensorContext, file: unknown): Record<string, Tensor> {
  const op = "loadSafetensors";
  const found: string[][] = [];
  const tensors = make(context, op, [fileBytes(op, file), (names: string[]) => void found.push(names)]);
  return Object.fromEntries(tensors.map((tensor, i) => [found[0]?.[i], tensor]));
}

/** @internal */
export function saveSafetensors(context: TensorContext, named: unknown): Promise<Uint8Array<ArrayBuffer>> {
  const op = "saveSafetensors";
  if (!isRecord(named)) expected(op, "the argument", "an object of tensors", named);
  const names = Object.keys(named).sort();
  return save(
    context,
    op,
    names.map((name) => named[name] as Tensor),
    names,
  );
}

const fileSizes = { bool: 1, f16: 2, u32: 4, i32: 4, f32: 4 };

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
  const sizes = tensors.map(({ size, dtype }) => size * fileSizes[dtype]);
  const file = allocate(
    op,
    sizes.reduce((sum, size) => sum + size, header.length),
  );
  file.set(header);
  let end = header.length;
  const reads = tensors.map(async (tensor, i) => {
    const start = end;
    end += sizes[i] as number;
    const packed = make(context, "forFile", operand(context, op, "each value", tensor))[0] as Tensor;
    const read = context.gpu.readback(packed, { into: allocate(op, packed.size * fileSizes[packed.dtype]) });
    packed.dispose();
    file.set((await read).subarray(0, sizes[i]), start);
  });
  return Promise.all(reads).then(() => file);
}
