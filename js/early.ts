import type { PowerPreference } from "./webgpu.ts";

const longestHeadStartMs = 50;

/**
 * @internal Opening a device takes a GPU's driver about as long as loading the wasm takes the page, so the two
 * go side by side. Go awaits these in place of its own requests, and reports their failures.
 */
export class EarlyRequests {
  /** Null if there is none at the core level. */
  readonly adapter: Promise<GPUAdapter | null>;
  readonly device: Promise<GPUDevice | undefined>;
  /**
   * Ends once the device has been asked for, or when the adapter is slow to come. Reading a cached wasm keeps
   * Chromium's thread busy to the file's end, so an adapter that came meanwhile would lie unused.
   */
  readonly headStart: Promise<unknown>;

  constructor(powerPreference: PowerPreference) {
    const wanted = { powerPreference, featureLevel: "core" };
    this.adapter = Promise.resolve().then(() => navigator.gpu.requestAdapter(wanted));
    this.device = this.adapter.then((adapter) => adapter?.requestDevice(fullDescriptor(adapter)));
    this.device.catch(() => undefined);
    this.headStart = new Promise((end) => {
      this.adapter.then(end, end);
      setTimeout(end, longestHeadStartMs);
    });
  }

  /** For an `init` that has failed. */
  abandon(): void {
    this.device.then((device) => device?.destroy()).catch(() => undefined);
  }
}

/** Asks for what the browser driver's `Adapter.Open` does. */
function fullDescriptor({ features, limits }: GPUAdapter): GPUDeviceDescriptor {
  const requiredLimits: Record<string, number> = {};
  for (const name of Object.keys(Object.getPrototypeOf(limits))) {
    const limit: unknown = Reflect.get(limits, name);
    if (typeof limit === "number") requiredLimits[name] = limit;
  }
  return { label: "weft", requiredFeatures: WANTED_FEATURES.filter((name) => features.has(name)), requiredLimits };
}
