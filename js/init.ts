import { callable, choice, count, expected, options } from "./check.ts";
import { rejecting, WeftError } from "./errors.ts";
import { Gpu, ownDevice } from "./gpu.ts";
import { load, type Progress, type WasmSource } from "./load.ts";
import { loadTuning, saveTuning } from "./store.ts";

export interface InitOptions {
  /** By default, weft.wasm beside the script. */
  wasm?: WasmSource;
  /** Your own device, which Weft never destroys. */
  device?: GPUDevice;
  /** By default "high-performance". */
  powerPreference?: GPUPowerPreference;
  /** Caps the bytes in live and pooled buffers. */
  memoryLimit?: number;
  /** false uses the default kernels, so that the same input gives the same bits on every page load. */
  autotune?: boolean;
  /** Reports the download of weft.wasm. */
  onProgress?: (progress: Progress) => void;
}

const preferences = ["high-performance", "low-power"] as const;

/** Whether `init` would find an adapter. It never throws, and downloads nothing. */
export async function available(options?: { powerPreference?: GPUPowerPreference }): Promise<boolean> {
  try {
    return (
      (await navigator.gpu.requestAdapter({ powerPreference: options?.powerPreference ?? preferences[0] })) !== null
    );
  } catch {
    return false;
  }
}

/** @internal Each entry point knows in its own way where its script is. */
export function initBeside(defaultWasm: () => URL, given: InitOptions | undefined): Promise<Gpu> {
  const op = "init";
  return rejecting(op, () => {
    const known = ["wasm", "device", "powerPreference", "memoryLimit", "autotune", "onProgress"] as const;
    const { wasm, device, powerPreference, memoryLimit, autotune = true, onProgress } = options(op, given, known);
    const args = [
      ownDevice(op, device),
      count(op, "memoryLimit", memoryLimit, 0),
      choice(op, "powerPreference", powerPreference, preferences),
    ];
    if (typeof autotune !== "boolean") expected(op, "autotune", "true or false", autotune);
    if (onProgress !== undefined) callable(op, "onProgress", onProgress);
    // Said before the download, which would be wasted.
    if (!globalThis.navigator?.gpu) {
      const cure =
        globalThis.isSecureContext === false
          ? "WebGPU needs a secure page: serve it over https, or from localhost"
          : "there is no WebGPU here: use a current Chrome, Edge, Firefox or Safari, and on a server call init only in the browser";
      throw new WeftError("unavailable", op, cure);
    }
    const tuning = autotune ? loadTuning() : undefined;
    return load(wasm === undefined ? defaultWasm() : wasm, onProgress).then(async (bridge) => {
      const handle = await bridge.apply<Promise<number>>(op, args);
      if (tuning) bridge.call("tuning", handle, await tuning, saveTuning);
      return new Gpu(bridge, handle);
    });
  });
}
