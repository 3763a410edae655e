import { Context } from "../context.ts";
import type { Capture } from "./record.ts";
import type { Gpu } from "./tensors.ts";

/** @internal What the objects of a device with tensors share. */
export class TensorContext extends Context {
  declare gpu: Gpu;
  /** Set while a function is being recorded. */
  capture: Capture | undefined;
  /** Counts the functions that `vmap` is running. */
  mappings = 0;
}
