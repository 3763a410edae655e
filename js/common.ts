/// <reference lib="esnext.disposable" preserve="true" />
// What "weft" and "weft/kernels" both export.

export type { Buffer, BufferKind, Data, Picture, Restore } from "./buffer.ts";
export type { ContentsOf, Struct } from "./contents.ts";
export type { Backend, Printed } from "./cpu/options.ts";
export type { Info, Profile, Stats } from "./device.ts";
export type { Grid, Size } from "./dispatch.ts";
export { type ErrorCode, WeftError } from "./errors.ts";
export type { WasmFiles } from "./files.ts";
export { available } from "./init.ts";
export type { Binding, Kernel } from "./kernel.ts";
export type { Progress, WasmSource } from "./load.ts";
export type { BufferOptions, CompileOptions, DrawOptions, ReadbackOptions } from "./queue.ts";
export type { Stream } from "./stream.ts";
export type { Type } from "./type.ts";
