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
    return openDevice(besideModule, options);
  });
}

/** Bundlers recognise these exact expressions, and copy the files. */
function besideModule(file: string): URL {
  if (file === "weft-cpu.wasm") return new URL("./weft-cpu.wasm", import.meta.url);
  return new URL("./weft-kernels.wasm", import.meta.url);
}
