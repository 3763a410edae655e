import type { Bridge } from "../bridge.ts";
import { Context } from "../context.ts";
import type { Files } from "../files.ts";
import type { Capture } from "./record.ts";
import { makeOne, type Tensor } from "./tensor.ts";
import type { Gpu } from "./tensors.ts";

/** @internal What the objects of a device with tensors share. */
export class TensorContext extends Context {
  declare gpu: Gpu;
  /** Set while a function is being recorded. */
  capture: Capture | undefined;
  readonly #files: Files;

  constructor(bridge: Bridge, files: Files) {
    super(bridge);
    this.#files = files;
  }

  /** Fetches the code for ONNX, once. No call into that code may be made before this has resolved. */
  linkOnnx(op: string): Promise<void> {
    return this.#files.link(op, "weft-onnx.wasm", this.bridge);
  }

  override field(buffer: number, name: string): Tensor {
    return makeOne(this, "field", [buffer, name]);
  }
}
