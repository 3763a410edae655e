import type { Bridge } from "./bridge.ts";
import { Resource } from "./resource.ts";

/** The type of a tensor's elements. In memory, and so in a readback, a bool is a u32 that is 0 or 1. */
export type DType = "bool" | "u32" | "i32" | "f16" | "f32";

/** A tensor, as far as the calls on buffers and kernels know it: a value that they can read. */
export abstract class Computed extends Resource {
  abstract readonly shape: readonly number[];
  abstract readonly dtype: DType;
  abstract readonly size: number;

  /** @internal Its present value, if it stands for a number that a recorded function was given. */
  recordedNumber: number | undefined;

  /** @internal The number by which a call on bridge reads it. It throws if the call may not. */
  abstract handleOn(bridge: Bridge, op: string): number;
}
