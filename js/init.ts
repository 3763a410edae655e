import type { Bridge } from "./bridge.ts";
import { callable, choice, count } from "./check.ts";
import { type BackendChoice, type BackendOptions, backends, chooseBackend } from "./cpu/options.ts";
import { loadCompiler, Port } from "./cpu/start.ts";
import { ownDevice } from "./device.ts";
import { EarlyRequests } from "./early.ts";
import { WeftError } from "./errors.ts";
import { Files, type WasmFiles } from "./files.ts";
import { type BesideScript, load, mainSource, type Progress, type WasmSource } from "./load.ts";
import type { PowerPreference, WebGpuDevice } from "./webgpu.ts";

export interface DeviceOptions extends BackendOptions {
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
export const deviceOptions = [
  "wasm",
  "wasmFiles",
  "device",
  "powerPreference",
  "memoryLimit",
  "onProgress",
  "backend",
  "threads",
  "check",
  "onPrint",
] as const;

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
  const own = ownDevice(op, device);
  const limit = count(op, "memoryLimit", memoryLimit, 0);
  const preference = choice(op, "powerPreference", powerPreference, preferences);
  const chosen = chooseBackend(given, own !== undefined);
  if (onProgress !== undefined) callable(op, "onProgress", onProgress);
  const files = new Files(besideScript, wasm, wasmFiles);
  const lacksWebGpu = own === undefined && !globalThis.navigator?.gpu;
  // Said before the download, which would be wasted.
  if (lacksWebGpu && chosen.backend === "webgpu") {
    const cure =
      globalThis.isSecureContext === false
        ? "WebGPU needs a secure page: serve it over https, or from localhost"
        : "there is no WebGPU here: use a current Chrome, Edge, Firefox or Safari, and in Node pass a device from the webgpu package";
    throw new WeftError("unavailable", op, `${cure}; or pass backend: "auto" to run on the CPU`);
  }
  // The two files then download side by side.
  if (lacksWebGpu || chosen.backend === "cpu") loadCompiler(files);
  const source = mainSource(wasm, besideScript);
  const needsAdapter = own === undefined && !lacksWebGpu && chosen.backend !== "cpu";
  const early = needsAdapter ? new EarlyRequests(powerPreference ?? preferences[0]) : undefined;
  const connecting = load(source, { onProgress, readAfter: early?.headStart }).then(async (bridge) => ({
    bridge,
    files,
    handle: await bridge.call<Promise<number>>(
      op,
      own,
      preference,
      early,
      backends.indexOf(chosen.backend),
      cpuFor(bridge, files, chosen),
      limit,
    ),
  }));
  connecting.catch(() => early?.abandon());
  return connecting;
}

/** What wasm/open.go calls for the CPU device. */
function cpuFor(bridge: Bridge, files: Files, chosen: BackendChoice) {
  return {
    print: chosen.print,
    start(done: (port: Port | null, code?: string, message?: string) => void): void {
      Port.open(files, chosen, bridge.onStop).then(done, ({ code, op, message }: WeftError) =>
        done(null, code, message.slice(`${op}: `.length)),
      );
    },
  };
}
