// The classic script, whose exports become the global `weft`.
import { atMost } from "./check.ts";
import { rejecting } from "./errors.ts";
import { type InitOptions, openGpu } from "./tensor/init.ts";
import type { Gpu } from "./tensor/tensors.ts";

export { WeftError } from "./errors.ts";
export { available } from "./init.ts";

// Both are known only while the script first runs. importScripts has no currentScript, but a stack
// trace names the file.
const scriptUrl =
  (globalThis.document?.currentScript as HTMLScriptElement | null | undefined)?.src ||
  new Error().stack?.match(/https?:\/\/.*?(?=:\d+:\d+)/)?.[0];

export function init(options?: InitOptions): Promise<Gpu> {
  return rejecting("init", () => {
    atMost("init", 1, arguments);
    return openGpu(() => new URL("weft.wasm", scriptUrl ?? location.href), options);
  });
}
