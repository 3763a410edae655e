import type { Bridge } from "./bridge.ts";
import { callable, choice, count } from "./check.ts";
import { ownDevice } from "./device.ts";
import { WeftError } from "./errors.ts";
import { load, type Progress, type WasmSource } from "./load.ts";
import type { PowerPreference, WebGpuDevice } from "./webgpu.ts";

export interface DeviceOptions {
  /** By default, the wasm file beside the script. */
  wasm?: WasmSource;
  /** Your own device, which Weft never destroys. */
  device?: WebGpuDevice;
  /** By default "high-performance". */
  powerPreference?: PowerPreference;
  /** Caps the bytes in live and pooled buffers. */
  memoryLimit?: number;
  /** Reports the download of the wasm. */
  onProgress?: (progress: Progress) => void;
}

/** @internal */
export const deviceOptions = ["wasm", "device", "powerPreference", "memoryLimit", "onProgress"] as const;

const preferences = ["high-performance", "low-power"] as const;

/** Whether `init` would find an adapter. It never throws, and downloads nothing. */
export async function available(options?: { powerPreference?: PowerPreference }): Promise<boolean> {
  try {
    const powerPreference = options?.powerPreference ?? preferences[0];
    for (const featureLevel of ["core", "compatibility"]) {
      const wanted = { powerPreference, featureLevel };
      if (await navigator.gpu.requestAdapter(wanted)) return true;
    }
    return false;
  } catch {
    return false;
  }
}

/** A bundler that makes a classic script, as esbuild does by default, leaves a module without its own URL. */
function locate(defaultWasm: () => URL): URL {
  try {
    return defaultWasm();
  } catch (cause) {
    const cure = `serve the package's ${WASM_FILE}, and pass its URL: init({ wasm: "/${WASM_FILE}" })`;
    throw new WeftError("load", "init", `the script has no URL to find ${WASM_FILE} by: ${cure}`, { cause });
  }
}

/** @internal Loads the wasm and opens a device in it. It throws what it can tell at once. */
export function connect(defaultWasm: () => URL, given: DeviceOptions): Promise<{ bridge: Bridge; handle: number }> {
  const op = "init";
  const { wasm, device, powerPreference, memoryLimit, onProgress } = given;
  const args = [
    ownDevice(op, device),
    count(op, "memoryLimit", memoryLimit, 0),
    choice(op, "powerPreference", powerPreference, preferences),
  ];
  if (onProgress !== undefined) callable(op, "onProgress", onProgress);
  // Said before the download, which would be wasted.
  if (device === undefined && !globalThis.navigator?.gpu) {
    const cure =
      globalThis.isSecureContext === false
        ? "WebGPU needs a secure page: serve it over https, or from localhost"
        : "there is no WebGPU here: use a current Chrome, Edge, Firefox or Safari, and in Node pass a device from the webgpu package";
    throw new WeftError("unavailable", op, cure);
  }
  return load(wasm === undefined ? locate(defaultWasm) : wasm, onProgress).then(async (bridge) => ({
    bridge,
    handle: await bridge.apply<Promise<number>>(op, args),
  }));
}
