import { accepted, type Bridge } from "./bridge.ts";
import { Buffer, bufferId } from "./buffer.ts";
import { count, expected, isCount, isRecord, options, refuse } from "./check.ts";
import { Computed } from "./computed.ts";
import type { Context } from "./context.ts";
import { bytesOf, isLaidOut, scalarOf } from "./data.ts";
import { describe, tagOf, WeftError } from "./errors.ts";
import { Kernel, type Slot } from "./kernel.ts";
import { isList, type Layout, type PackedNumber, pack } from "./layout.ts";
import { inner, Resource } from "./resource.ts";

/** A count along one axis, or along each of up to three. */
export type Size = number | readonly number[];

/** How many invocations a dispatch runs. A buffer or a tensor holds one integer, which is read on the GPU. */
export type Grid =
  | { threads: Size | Buffer | Computed }
  | { workgroups: Size | Buffer | Computed }
  /** Three u32 workgroup counts in a buffer, from element `offset` on. */
  | { indirect: Buffer; offset?: number };

const op = "dispatch";

// How wasm/kernel.go expects an argument to be tagged.
const absentArg = 0;
const objectArg = 1;
const packedArg = 2;
const bytesArg = 3;
const handleArg = 4;
const numberArg = 5;
const standInArg = 6;
const numberScalars = ["f32", "f16", "i32", "u32"];

/** @internal What a recorded function gets for a texture view or a sampler. It lasts as long as the function's scope. */
export class HandleStandIn extends Resource {}

/** @internal */
export function dispatch(
  context: Context,
  stream: number,
  kernel: unknown,
  args: unknown,
  grid: unknown,
): Promise<void> {
  if (!(kernel instanceof Kernel)) expected(op, "the kernel", "a kernel from compile", kernel);
  passDispatch(context, stream, kernel, noNumbers, args, grid);
  const { bridge } = context;
  return accepted(bridge.enter(bridge.codes.dispatch as number));
}

const noNumbers: readonly number[] = [];

/** @internal Writes the frame of a call that runs a kernel. `own` goes between the kernel and its arguments. */
export function passDispatch(
  context: Context,
  stream: number,
  kernel: Kernel,
  own: readonly number[],
  args: unknown,
  grid: unknown,
): void {
  const { bridge } = context;
  const { slots } = Kernel.shapeOf(kernel);
  if (!isRecord(args) || args instanceof Resource) {
    misuse(kernel, `the arguments must be an object, by binding name, not ${describe(args)}`);
  }
  const { calls } = bridge;
  const frame = bridge.open();
  frame[0] = stream;
  frame[1] = kernel[inner].on(bridge, op, kernel);
  let at = 2;
  for (const number of own) frame[at++] = number;
  let packed = 0;
  let given = 0;
  for (const slot of slots) {
    const value = args[slot.name];
    if (value === undefined || (typeof value === "function" && slot.name in Object.prototype)) {
      frame[at++] = absentArg;
      continue;
    }
    given++;
    if (value instanceof Buffer || (value instanceof Computed && !isNumberFor(slot, value))) {
      frame[at++] = objectArg;
      frame[at++] = value instanceof Buffer ? value[inner].on(bridge, op, value) : value.handleOn(bridge, op);
      continue;
    }
    if (!slot.layout && value instanceof HandleStandIn) {
      frame[at++] = standInArg;
      frame[at++] = value[inner].on(bridge, op, "a recorded function's view or sampler");
      continue;
    }
    const numbers: PackedNumber[] = [];
    const size = passValue(bridge, kernel, slot, value, packed, numbers);
    for (const number of numbers) {
      if (at + frameMargin > frame.length) throw new WeftError("limit", op, "too many recorded numbers: pass a tensor");
      frame[at++] = numberArg;
      frame[at++] = size < 0 ? number.at : number.at - packed;
      frame[at++] = numberScalars.indexOf(number.scalar);
      frame[at++] = number.source.handleOn(bridge, op);
    }
    if (size < 0) {
      frame[at++] = slot.layout ? bytesArg : handleArg;
    } else {
      frame[at++] = packedArg;
      frame[at++] = packed;
      frame[at++] = size;
      packed += size;
    }
  }
  for (const _ in args) given--;
  if (given !== 0) checkNames(kernel, args);
  passGrid(context, frame, at, grid);
  if (bridge.calls !== calls) refuse(op, "a getter in the arguments called Weft: compute its value first");
}

/** What a dispatch leaves of the frame for its other arguments. */
const frameMargin = 1024;

/** A recording's number is packed as the binding's own type, which a tensor could not be. */
function isNumberFor({ layout }: Slot, value: Computed): boolean {
  return value.recordedNumber !== undefined && layout?.kind === "number";
}

function misuse(kernel: Kernel, message: string): never {
  refuse(op, `${message}. ${Kernel.shapeOf(kernel).signature}`);
}

function checkNames(kernel: Kernel, args: object): void {
  for (const name in args) {
    if (!kernel.bindings.some((binding) => binding.name === name)) misuse(kernel, `there is no binding '${name}'`);
  }
}

const handleTags = { texture: /^GPU(Texture|TextureView|ExternalTexture)$/, sampler: /^GPUSampler$/ };

/** Packs a value at an offset in the bridge's values and returns its size, or passes it by reference and returns -1. */
function passValue(
  bridge: Bridge,
  kernel: Kernel,
  { name, kind, layout }: Slot,
  value: unknown,
  at: number,
  numbers: PackedNumber[],
): number {
  if (!layout) {
    if (!handleTags[kind as "texture" | "sampler"].test(tagOf(value))) {
      misuse(
        kernel,
        `'${name}' must be a ${kind === "texture" ? "GPUTextureView" : "GPUSampler"}, not ${describe(value)}`,
      );
    }
    bridge.refs.push(value);
    return -1;
  }
  if (kind === "read_write") misuse(kernel, `'${name}' is written, so it must be a buffer, not ${describe(value)}`);
  if (typeof value === "object" && !isRecord(value) && passesAsBytes(kernel, name, layout, value)) {
    bridge.refs.push(bytesOf(value));
    return -1;
  }
  const size = layout.sizeOf(value);
  const fits = at + size <= bridge.valueBytes.length;
  const own = fits ? undefined : new Uint8Array(size);
  if (fits) bridge.valueBytes.fill(0, at, at + size);
  const view = own ? new DataView(own.buffer) : bridge.values;
  const problem = pack(layout, { view, numbers }, own ? 0 : at, value);
  if (problem) misuse(kernel, name + problem);
  if (own) bridge.refs.push(own);
  return own ? -1 : size;
}

function passesAsBytes(kernel: Kernel, name: string, layout: Layout, value: unknown): boolean {
  if (!isList(value)) return isLaidOut(value, layout);
  if (Array.isArray(value) || (layout.kind !== "array" && layout.kind !== "struct")) return false;
  // As with a buffer, flat numbers must be the binding's own, with no padding to get wrong.
  if (scalarOf(value) !== layout.scalar || layout.padded) {
    const { stride } = layout.elem ?? layout;
    misuse(
      kernel,
      `'${name}' is ${layout.name}, with a stride of ${stride} bytes, and cannot be ${describe(value)}: convert it, or upload it with a type`,
    );
  }
  return true;
}

const gridOptions = ["threads", "workgroups", "indirect", "offset"] as const;

// The values of engine.GridKind.
const threadGrid = 1;
const workgroupGrid = 2;
const indirectGrid = 3;

function passGrid(context: Context, frame: Float64Array, at: number, grid: unknown): void {
  const { threads, workgroups, indirect, offset } = options(op, grid as Record<string, unknown>, gridOptions);
  const ways = Number(threads !== undefined) + Number(workgroups !== undefined) + Number(indirect !== undefined);
  if (ways !== 1 || (offset !== undefined && indirect === undefined)) {
    refuse(op, "give the size as one of { threads }, { workgroups } and { indirect, offset }");
  }
  if (indirect !== undefined) {
    frame[at] = indirectGrid;
    frame[at + 1] = bufferId(context, op, "indirect", indirect);
    frame[at + 2] = count(op, "offset", offset, 0);
    return;
  }
  const size = threads === undefined ? workgroups : threads;
  frame[at] = threads === undefined ? workgroupGrid : threadGrid;
  const onGpu = size instanceof Buffer || (size instanceof Computed && size.dtype !== "bool");
  frame[at + 1] = Number(onGpu);
  frame[at + 3] = frame[at + 4] = 1;
  if (isCount(size)) {
    frame[at + 2] = size;
  } else if (onGpu) {
    frame[at + 2] = size instanceof Buffer ? bufferId(context, op, "", size) : size.handleOn(context.bridge, op);
  } else if (Array.isArray(size) && size.length >= 1 && size.length <= 3) {
    for (let i = 0; i < size.length; i++) frame[at + 2 + i] = count(op, "each size", size[i]);
  } else {
    expected(
      op,
      threads === undefined ? "workgroups" : "threads",
      "a whole number, 0 or more, or up to three of them, or an integer tensor or buffer",
      size,
    );
  }
}
