import { Buffer, type Data, type Picture } from "./buffer.ts";
import { atMost, callable, expected, options } from "./check.ts";
import type { Context } from "./context.ts";
import { imageSize } from "./data.ts";
import { tagOf, throwing, typed, WeftError } from "./errors.ts";
import { Queue } from "./queue.ts";
import { enableUsing, inner } from "./resource.ts";
import { Stream } from "./stream.ts";

/** The adapter, with the features and limits that the device has. */
export interface Info {
  /** A browser may leave any of these three empty. */
  readonly vendor: string;
  readonly architecture: string;
  readonly description: string;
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

/** A subclass of Device adds itself here as `gpu`, so that code below it can give its type without importing it. */
// biome-ignore lint/suspicious/noEmptyInterface: only an interface can be added to.
export interface Extensions {}

/** What `init` gives. */
export type Opened = Extensions extends { gpu: infer Subclass } ? Subclass : Device;

/** An open GPU, with its buffers and kernels. Its calls go to the current stream. */
export class Device extends Queue {
  declare [Symbol.dispose]: () => void;
  readonly #default: Stream;
  #info: Info;
  #lost: Promise<WeftError> | undefined;
  #recovering: Promise<void> | undefined;

  /** @internal */
  constructor(context: Context, handle: number) {
    super(context);
    context.gpu = this;
    context.stream = this.#default = new Stream(context, handle, 0);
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

  get info(): Info {
    return this.#info;
  }

  /** The GPUDevice, for your own WebGPU code. `recover` replaces it. */
  get device(): GPUDevice {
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
        this[inner].bridge.call("release", 1, profiler);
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
    this.#lost ??= this.#call<Promise<WeftError>>("lost");
    return this.#lost;
  }

  /**
   * Replaces a lost device, and does nothing if it is not lost. Kernels work again, and buffers with a
   * `restore` callback are refilled. If `init` was given a device, give its successor here.
   */
  async recover(given?: { device?: GPUDevice }): Promise<void> {
    atMost("recover", 1, arguments);
    const device = throwing("recover", () => ownDevice("recover", options("recover", given, ["device"]).device));
    this.#recovering ??= this.#recover(device).finally(() => {
      this.#recovering = undefined;
    });
    return this.#recovering;
  }

  async #recover(device: unknown): Promise<void> {
    if (!(await this.#call<Promise<boolean>>("recover", device))) return;
    this.#lost = undefined;
    this.#info = this.#call("info");
    const { restorable } = this[inner];
    const refills = [...restorable].map((reference) => {
      const buffer = reference.deref();
      return buffer ? this.#refill(buffer) : restorable.delete(reference);
    });
    const failed = (await Promise.allSettled(refills)).find((refill) => refill.status === "rejected");
    if (failed) throw typed("recover", failed.reason);
  }

  async #refill(buffer: Buffer): Promise<void> {
    const data = await Buffer.specOf(buffer).restore?.();
    if (buffer.disposed) return;
    // By way of an upload, so that the callback can return whatever made the buffer in the first place.
    const fresh = await this.#default.upload(data as Data | Picture, { type: buffer.type });
    try {
      if (fresh.byteLength !== buffer.byteLength) {
        const what = imageSize(data) ? "an image" : "data";
        throw new WeftError("argument", "recover", `restore gave ${what} of ${fresh.length} elements for ${buffer}`);
      }
      await this.#default.copy(fresh, buffer);
    } finally {
      fresh.dispose();
    }
  }

  /** Refuses later calls, lets earlier ones finish, and frees everything. It never rejects. */
  dispose(): Promise<void> {
    return this.#call("dispose");
  }
}

enableUsing(Device.prototype);
