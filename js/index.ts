/// <reference lib="esnext.disposable" preserve="true" />
// The ES module.
import { atMost } from "./check.ts";
import { rejecting } from "./errors.ts";
import { type InitOptions, openGpu } from "./tensor/init.ts";
import type { Gpu } from "./tensor/tensors.ts";

export type { Buffer, BufferKind, Data, Picture, Restore } from "./buffer.ts";
export type { DType } from "./computed.ts";
export type { ContentsOf, Struct } from "./contents.ts";
export type { Info, Profile, Stats } from "./device.ts";
export type { Grid, Size } from "./dispatch.ts";
export { type ErrorCode, WeftError } from "./errors.ts";
export { available } from "./init.ts";
export type { Binding, Kernel } from "./kernel.ts";
export type { Progress, WasmSource } from "./load.ts";
export type { BufferOptions, CompileOptions, DrawOptions, ReadbackOptions } from "./queue.ts";
export type { Stream } from "./stream.ts";
export type { Backward, Tree } from "./tensor/gradient.ts";
export type { InitOptions } from "./tensor/init.ts";
export type { AdamOptions, Optimizer, SgdOptions } from "./tensor/optimizer.ts";
export type { Recorded } from "./tensor/record.ts";
export type { Axes, Indices, Operand, Pair, Range, Shape, Tensor } from "./tensor/tensor.ts";
export type { ExplainedKernel, Gpu, Nested, RandomOptions, TensorOptions } from "./tensor/tensors.ts";
export type { Type } from "./type.ts";

/** Loads Weft and opens the GPU. */
export function init(options?: InitOptions): Promise<Gpu> {
  return rejecting("init", () => {
    atMost("init", 1, arguments);
    // Bundlers recognise this exact expression, and copy the file.
    return openGpu(() => new URL("./weft.wasm", import.meta.url), options);
  });
}
