// The ES module without tensors.
import { atMost } from "../check.ts";
import type { Device } from "../device.ts";
import { rejecting } from "../errors.ts";
import type { DeviceOptions } from "../init.ts";
import { openDevice } from "./init.ts";

export * from "../common.ts";
export type { Device as Gpu, DeviceOptions as InitOptions };

/** Loads Weft without tensors, and opens the GPU. */
export function init(options?: DeviceOptions): Promise<Device> {
  return rejecting("init", () => {
    atMost("init", 1, arguments);
    // Bundlers recognise this exact expression, and copy the file.
    return openDevice(() => new URL("./weft-kernels.wasm", import.meta.url), options);
  });
}
