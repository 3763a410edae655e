// The ES module.
import { atMost } from "./check.ts";
import { rejecting } from "./errors.ts";
import { type InitOptions, openGpu } from "./tensor/init.ts";
import type { Gpu } from "./tensor/tensors.ts";

export * from "./common.ts";
export type { DType } from "./computed.ts";
export type { OnnxFile, OnnxOptions } from "./onnx/loading.ts";
export type { CallOptions, Model, ModelInputs, ModelValue } from "./onnx/model.ts";
export type { ApplyOptions } from "./tensor/apply.ts";
export type { Backward, Pullback, Tree } from "./tensor/gradient.ts";
export type { InitOptions } from "./tensor/init.ts";
export type {
  FileBytes,
  FileSource,
  LoadOptions,
  NpyOptions,
  NpzOptions,
  SafetensorsOptions,
} from "./tensor/loading.ts";
export type { AdamOptions, ByParameter, Optimizer, OptimizerState, SgdOptions } from "./tensor/optimizer.ts";
export type { Recorded } from "./tensor/record.ts";
export type { SaveOptions } from "./tensor/saving.ts";
export type { Axes, Indices, Operand, Padding, Pair, Range, Shape, Tensor } from "./tensor/tensor.ts";
export type { ExplainedKernel, Gpu, Nested, RandomOptions, TensorOptions } from "./tensor/tensors.ts";
export type { Variable } from "./tensor/variable.ts";
export type { VmapOptions } from "./tensor/vmap.ts";

/** Loads Weft and opens the GPU. */
export function init(options?: InitOptions): Promise<Gpu> {
  return rejecting("init", () => {
    atMost("init", 1, arguments);
    return openGpu(besideModule, options);
  });
}

/** Bundlers recognise these exact expressions, and copy the files. */
function besideModule(file: string): URL {
  if (file === "weft-cpu.wasm") return new URL("./weft-cpu.wasm", import.meta.url);
  if (file === "weft-onnx.wasm") return new URL("./weft-onnx.wasm", import.meta.url);
  return new URL("./weft.wasm", import.meta.url);
}
