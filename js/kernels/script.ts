// The classic script without tensors, whose exports become the global `weft`.
import { wasmBesideScript } from "../beside.ts";
import { atMost } from "../check.ts";
import type { Device } from "../device.ts";
import { rejecting } from "../errors.ts";
import type { DeviceOptions } from "../init.ts";
import { openDevice } from "./init.ts";

export * from "../common.ts";

export function init(options?: DeviceOptions): Promise<Device> {
  return rejecting("init", () => {
    atMost("init", 1, arguments);
    return openDevice(wasmBesideScript, options);
  });
}
