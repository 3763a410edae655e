import { Context } from "../context.ts";
import type { Recording } from "./record.ts";
import type { Tensor } from "./tensor.ts";
import type { Gpu } from "./tensors.ts";

/** @internal What the objects of a device with tensors share. */
export class TensorContext extends Context {
  declare gpu: Gpu;
  /** The tensors that optimisers have handed out. */
  readonly parameters = new WeakSet<Tensor>();
  recording: Recording | undefined;
}
