import { Context } from "../context.ts";
import type { Capture } from "./record.ts";
import { makeOne, type Tensor } from "./tensor.ts";
import type { Gpu } from "./tensors.ts";

/** @internal What the objects of a device with tensors share. */
export class TensorContext extends Context {
  declare gpu: Gpu;
  /** Set while a function is being recorded. */
  capture: Capture | undefined;

  override field(buffer: number, name: string): Tensor {
    return makeOne(this, "field", [buffer, name]);
  }
}
