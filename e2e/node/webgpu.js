// Dawn's WebGPU for the suites that run in Node. VK_DRIVER_FILES chooses its adapter.
import { create } from "webgpu";
import { asOlderPhone } from "../tests/phone.js";

export { globals } from "webgpu";

// Dawn crashes if this is collected while a device lives, so it stays in a module's scope.
// The flag lets it offer subgroup matrices.
const dawn = create(["enable-dawn-features=allow_unsafe_apis"]);

async function requestAdapter(options) {
  const adapter = await dawn.requestAdapter(options);
  if (!adapter?.features.has("shader-f16")) throw new Error("the suites need an adapter with f16, such as lavapipe 26");
  return adapter;
}

export const featureLevel = process.env.WEFT_FEATURE_LEVEL ?? "core";

/** What navigator.gpu is in a page. */
export const gpu = { requestAdapter: featureLevel === "core" ? requestAdapter : asOlderPhone(requestAdapter) };
