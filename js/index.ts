/// <reference lib="esnext.disposable" preserve="true" />
// The ES module.
import type { Gpu } from "./gpu.ts";
import { type InitOptions, initBeside } from "./init.ts";

export type { Buffer, BufferKind, Data, Picture, Restore } from "./buffer.ts";
export type { ContentsOf, Struct } from "./contents.ts";
export type { Grid, Size } from "./dispatch.ts";
export { type ErrorCode, WeftError } from "./errors.ts";
export type { Gpu, Info, Profile, Stats } from "./gpu.ts";
export type { Backward, Tree } from "./gradient.ts";
export { available, type InitOptions } from "./init.ts";
export type { Binding, Kernel } from "./kernel.ts";
export type { Progress, WasmSource } from "./load.ts";
export type { AdamOptions, Optimizer, SgdOptions } from "./optimizer.ts";
export type { BufferOptions, CompileOptions, DrawOptions, ReadbackOptions } from "./queue.ts";
export type { Recorded } from "./record.ts";
export type { Stream } from "./stream.ts";
export type { Axes, DType, Operand, Pair, Range, Tensor } from "./tensor.ts";
export type { Nested, RandomOptions, Shape, TensorOptions } from "./tensors.ts";
export type { Type } from "./type.ts";

/** Loads Weft and opens the GPU. */
export function init(options?: InitOptions): Promise<Gpu> {
  // Bundlers recognise this exact expression, and copy the file.
  return initBeside(() => new URL("./weft.wasm", import.meta.url), options);
}
