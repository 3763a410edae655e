import type { Bridge } from "./bridge.ts";
import { callable, choice, count } from "./check.ts";
import { ownDevice } from "./device.ts";
import { WeftError } from "./errors.ts";
import { Files, type WasmFiles } from "./files.ts";
import { type BesideScript, load, type Progress, type WasmSource } from "./load.ts";
import type { PowerPreference, WebGpuDevice } from "./webgpu.ts";

export interface DeviceOptions {
  /** By default, the wasm file beside the script. */
  wasm?: WasmSource;
  /** Where the files that are fetched on first use are, if not beside the main one. */
  wasmFiles?: WasmFiles;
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
export const deviceOptions = ["wasm", "wasmFiles", "device", "powerPreference", "memoryLimit", "onProgress"] as const;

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

/** @internal */
export interface Connection {
  bridge: Bridge;
  /** The device. */
  handle: number;
  files: Files;
}

/** @internal Loads the wasm and opens a device in it. It throws what it can tell at once. */
export function connect(besideScript: BesideScript, given: DeviceOptions): Promise<Connection> {
  const op = "init";
  const { wasm, wasmFiles, device, powerPreference, memoryLimit, onProgress } = given;
  const args = [
    ownDevice(op, device),
    count(op, "memoryLimit", memoryLimit, 0),
    choice(op, "powerPreference", powerPreference, preferences),
  ];
  if (onProgress !== undefined) callable(op, "onProgress", onProgress);
  const files = new Files(besideScript, wasm, wasmFiles);
  // Said before the download, which would be wasted.
  if (device === undefined && !globalThis.navigator?.gpu) {
    const cure =
      globalThis.isSecureContext === false
        ? "WebGPU needs a secure page: serve it over https, or from localhost"
        : "there is no WebGPU here: use a current Chrome, Edge, Firefox or Safari, and in Node pass a device from the webgpu package";
    throw new WeftError("unavailable", op, cure);
  }
  return load(wasm, besideScript, onProgress).then(async (bridge) => ({
    bridge,
    files,
    handle: await bridge.apply<Promise<number>>(op, args),
  }));
}
