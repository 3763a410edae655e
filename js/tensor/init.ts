import { expected, options } from "../check.ts";
import { connect, type DeviceOptions, deviceOptions } from "../init.ts";
import type { BesideScript } from "../load.ts";
import { loadTuning, saveTuning } from "./store.ts";
import { Gpu } from "./tensors.ts";

export interface InitOptions extends DeviceOptions {
  /** false uses the default kernels, so that the same input gives the same bits on every page load. It is the default in Node. */
  autotune?: boolean;
}

/** @internal */
export function openGpu(besideScript: BesideScript, given: InitOptions | undefined): Promise<Gpu> {
  const checked = options("init", given, [...deviceOptions, "autotune"]);
  // In Node the results could not be stored, and tuning would keep the process alive after its work.
  const { autotune = "indexedDB" in globalThis } = checked;
  if (typeof autotune !== "boolean") expected("init", "autotune", "true or false", autotune);
  const connecting = connect(besideScript, checked);
  const tuning = autotune ? loadTuning() : undefined;
  return connecting.then(async ({ bridge, handle, files }) => {
    if (tuning) bridge.call("tuning", handle, await tuning, saveTuning);
    return new Gpu(bridge, handle, files);
  });
}
