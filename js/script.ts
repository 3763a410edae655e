// The classic script, whose exports become the global `weft`.
import { wasmBesideScript } from "./beside.ts";
import { atMost } from "./check.ts";
import { rejecting } from "./errors.ts";
import { type InitOptions, openGpu } from "./tensor/init.ts";
import type { Gpu } from "./tensor/tensors.ts";

export * from "./common.ts";

export function init(options?: InitOptions): Promise<Gpu> {
  return rejecting("init", () => {
    atMost("init", 1, arguments);
    return openGpu(wasmBesideScript, options);
  });
}
