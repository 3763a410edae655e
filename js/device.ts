import { atMost, callable, expected, options } from "./check.ts";
import type { Context } from "./context.ts";
import type { Backend } from "./cpu/options.ts";
import { rejecting, tagOf, throwing, typed, type WeftError } from "./errors.ts";
import { Queue } from "./queue.ts";
import { refill } from "./refill.ts";
import { enableUsing, inner } from "./resource.ts";
import { Stream } from "./stream.ts";
import type { WebGpuDevice } from "./webgpu.ts";

/** The adapter, with the features and limits that the device has. */
export interface Info {
  /** A browser may leave any of these three empty. */
  readonly vendor: string;
  readonly architecture: string;
  readonly description: string;
  readonly backend: Backend;
  /** How many threads the CPU device runs kernels on. It is 0 for WebGPU. */
  readonly threads: number;
  /** Whether the adapter runs on the CPU. */
  readonly software: boolean;
  readonly features: readonly string[];
  readonly limits: Readonly<Record<Limit, number>>;
}

type Limit =
  | "maxBufferSize"
  | "maxStorageBufferBindingSize"
  | "maxUniformBufferBindingSize"
  | "maxBindGroups"
  | "maxBindingsPerBindGroup"
  | "maxStorageBuffersPerShaderStage"
  | "maxUniformBuffersPerShaderStage"
  | "maxDynamicUniformBuffersPerPipelineLayout"
  | "minUniformBufferOffsetAlignment"
  | "maxComputeWorkgroupStorageSize"
  | "maxComputeInvocationsPerWorkgroup"
  | `maxComputeWorkgroupSize${"X" | "Y" | "Z"}`
  | "maxComputeWorkgroupsPerDimension"
  | "maxTextureDimension2D";

export interface Stats {
  /** The total size and the number of the buffers that have not been freed. */
  liveBytes: number;
  liveBuffers: number;
  /** Memory kept for reuse, and memory kept for transfers. */
  pooledBytes: number;
  stagingBytes: number;
  /** Counts since `init`. */
  dispatches: number;
  submits: number;
  compiles: number;
  /** The size of the WebAssembly memory. */
  wasmBytes: number;
}

/** GPU time by kernel. */
export interface Profile {
  /** False when the adapter has no timestamp queries: then every time is 0, and only the counts hold. */
  timed: boolean;
  ms: number;
  /** Longest first. */
  kernels: { label: string; dispatches: number; ms: number }[];
}

/** @internal */
export function ownDevice(op: string, device: unknown): unknown {
  return device === undefined || tagOf(device) === "GPUDevice" ? device : expected(op, "device", "a GPUDevice", device);
}

/** A subclass of Device adds itself here as `gpu`, and its `tensor`, so that code below can give their types without importing them. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to.
export interface Extensions {}

/** What `init` gives. */
export type Opened = Extensions extends { gpu: infer Subclass } ? Subclass : Device;

/** A tensor, where there are any. */
export type TensorIfAny = Extensions extends { tensor: infer Tensor } ? Tensor : never;

/** An open GPU, with its buffers and kernels. Its calls go to the current stream. */
export class Device extends Queue {
  declare [Symbol.dispose]: () => void;
  #info: Info;
  #lost: Promise<WeftError> | undefined;
  #recovering: Promise<void> | undefined;

  /** @internal */
  constructor(context: Context, handle: number) {
    super(context);
    context.gpu = this;
    context.stream = new Stream(context, handle, 0);
    context.streamId = handle;
    this.#info = this.#call("info");
  }

  /** @internal */
  protected get streamId(): number {
    return this[inner].streamId;
  }

  #call<T>(op: string, ...args: unknown[]): T {
    return throwing(op, () => this[inner].bridge.call(op, this.streamId, ...args));
  }

  #await<T>(op: string, ...args: unknown[]): Promise<T> {
    return rejecting(op, () => this.#call(op, ...args));
  }

  get info(): Info {
    return this.#info;
  }

  /** The GPUDevice, for your own WebGPU code. `recover` replaces it. The CPU device has none. */
  get device(): WebGpuDevice {
    return this.#call("device");
  }

  /** The stream that this object's calls go to. */
  get currentStream(): Stream {
    return this[inner].stream;
  }

  /** Makes a stream. It needs no disposing. */
  stream(): Stream {
    atMost("stream", 0, arguments);
    return new Stream(this[inner], ...this.#call<[number, number]>("stream"));
  }

  /** Submits every earlier call now, so that your own WebGPU work comes after it. */
  flush(): void {
    this.#call("flush");
  }

  stats(): Stats {
    atMost("stats", 0, arguments);
    return { ...this.#call<Stats>("stats"), wasmBytes: this[inner].bridge.memory.byteLength };
  }

  /** Times every dispatch that is made until `fn`, or the promise that it returns, is done. */
  async profile(fn: () => unknown): Promise<Profile> {
    atMost("profile", 1, arguments);
    callable("profile", "the argument", fn);
    const profiler = this.#call<number>("profile");
    const end = async (): Promise<Profile> => {
      try {
        return this.#call("endProfile", profiler);
      } finally {
        this[inner].bridge.release([profiler]);
      }
    };
    try {
      await fn();
    } catch (thrown) {
      end().catch(() => undefined);
      throw thrown;
    }
    return end();
  }

  /** Resolves with the reason when the device is lost or disposed. After `recover` it is a new promise. */
  get lost(): Promise<WeftError> {
    this.#lost ??= this.#await<WeftError>("lost").catch((stopped) => stopped);
    return this.#lost;
  }

  /**
   * Replaces a lost device, and does nothing if it is not lost. Kernels work again, and buffers with a
   * `restore` callback are refilled. If `init` was given a device, give its successor here.
   */
  async recover(given?: { device?: WebGpuDevice }): Promise<void> {
    atMost("recover", 1, arguments);
    const device = throwing("recover", () => ownDevice("recover", options("recover", given, ["device"]).device));
    this.#recovering ??= this.#recover(device).finally(() => {
      this.#recovering = undefined;
    });
    return this.#recovering;
  }

  async #recover(device: unknown): Promise<void> {
    if (!(await this.#await<boolean>("recover", device))) return;
    this.#lost = undefined;
    this.#info = this.#call("info");
    const context = this[inner];
    const restoring = new Stream(context, this.#call("restoringStream"), 0);
    const refills: Promise<void>[] = [];
    for (const reference of [...context.restorable]) {
      const buffer = reference.deref();
      if (buffer) refills.push(refill(buffer, restoring));
      else context.restorable.delete(reference);
    }
    const failed = (await Promise.allSettled(refills)).find((result) => result.status === "rejected");
    if (failed) throw typed("recover", failed.reason);
  }

  /**
   * Refuses later calls, lets earlier ones finish, and frees everything. It never rejects. The CPU device ends a
   * kernel that runs on for two seconds more.
   */
  dispose(): Promise<void> {
    return this.#await<void>("dispose").catch(() => undefined);
  }
}

enableUsing(Device.prototype);
