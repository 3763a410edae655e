/**
 * Gives the requestAdapter of an older phone, from a real one. It has only compatibility mode, at its
 * default limits and without features.
 */
export function asOlderPhone(requestAdapter) {
  return async (options) => {
    if (options?.featureLevel !== "compatibility") return null;
    const adapter = await requestAdapter(options);
    const device = await adapter.requestDevice();
    const { features, limits } = device;
    if (limits.maxComputeInvocationsPerWorkgroup !== 128) throw new Error("this is no compatibility device");
    return { info: adapter.info, features, limits, requestDevice: async () => device };
  };
}
