// Dawn's WebGPU for the suites that run in Node. VK_DRIVER_FILES chooses its adapter.
import { create } from "webgpu";

// Dawn crashes if this is collected while a device lives, so it stays in a module's scope.
const dawn = create([]);

/** As an older phone: it has only compatibility mode, at its default limits and without features. */
async function requestPhoneAdapter(options) {
  if (options?.featureLevel !== "compatibility") return null;
  const adapter = await dawn.requestAdapter(options);
  const device = await adapter.requestDevice();
  if (device.limits.maxComputeInvocationsPerWorkgroup !== 128) throw new Error("this is no compatibility device");
  const { features, limits } = device;
  return { info: adapter.info, features, limits, requestDevice: async () => device };
}

async function requestFullAdapter(options) {
  const adapter = await dawn.requestAdapter(options);
  if (!adapter?.features.has("shader-f16")) throw new Error("the suites need an adapter with f16, such as lavapipe 26");
  return adapter;
}

/** What navigator.gpu is in a page. */
export const gpu = {
  requestAdapter: process.env.WEFT_FEATURE_LEVEL === "compatibility" ? requestPhoneAdapter : requestFullAdapter,
};

export async function requestAdapter() {
  return (await gpu.requestAdapter()) ?? gpu.requestAdapter({ featureLevel: "compatibility" });
}
