import { equal, eventually, floats, ofAdapter, pageTest, rejects, withResolvers } from "./kit.js";

ofAdapter(pageTest)("compatibility mode is asked for when there is no core adapter", async () => {
  const { requestAdapter } = GPU.prototype;
  const asked = [];
  GPU.prototype.requestAdapter = async function (options) {
    asked.push(options.featureLevel);
    return options.featureLevel === "compatibility" ? requestAdapter.call(this, options) : null;
  };
  try {
    equal(await weft.available(), true);
    const gpu = await weft.init();
    equal(asked, ["core", "compatibility", "core", "compatibility"]);
    equal(await gpu.readback(await gpu.upload(floats(1))), [1]);
    await gpu.dispose();
    GPU.prototype.requestAdapter = async () => null;
    equal(await weft.available(), false);
    await rejects(weft.init(), "unavailable", "no WebGPU adapter");
  } finally {
    GPU.prototype.requestAdapter = requestAdapter;
  }
});

ofAdapter(pageTest)("a slow adapter does not hold up the download", async () => {
  const { requestAdapter } = GPU.prototype;
  const read = withResolvers();
  GPU.prototype.requestAdapter = function (options) {
    return read.promise.then(() => requestAdapter.call(this, options));
  };
  try {
    const gpu = await weft.init({ wasm: `/dist/${harness.edition}.wasm?slow`, onProgress: read.resolve });
    equal(await gpu.readback(await gpu.upload(floats(1))), [1]);
    await gpu.dispose();
  } finally {
    GPU.prototype.requestAdapter = requestAdapter;
  }
});

/** Calls body while requestDevice is replaced. The replacement gets the real request, and its descriptor. */
async function withRequestDevice(replacement, body) {
  const { requestDevice } = GPUAdapter.prototype;
  GPUAdapter.prototype.requestDevice = function (descriptor) {
    return replacement(() => requestDevice.call(this, descriptor), descriptor);
  };
  try {
    await body();
  } finally {
    GPUAdapter.prototype.requestDevice = requestDevice;
  }
}

ofAdapter(pageTest)("the loader asks for the device that a recovery does", async () => {
  const [descriptors, devices] = [[], []];
  const noting = async (request, descriptor) => {
    descriptors.push(descriptor);
    devices.push(await request());
    return devices.at(-1);
  };
  await withRequestDevice(noting, async () => {
    const gpu = await weft.init();
    devices[0].destroy();
    await gpu.recover();
    equal(await gpu.readback(await gpu.upload(floats(1))), [1]);
    await gpu.dispose();
  });
  const [first, second] = descriptors.map(({ label, requiredFeatures, requiredLimits }) => [
    label,
    requiredFeatures,
    Object.entries(requiredLimits).sort(),
  ]);
  equal(descriptors.length, 2);
  equal(first, second);
});

ofAdapter(pageTest)("a failed init leaves no device, and a refused device is reported", async () => {
  let opening;
  const noting = (request) => {
    opening = request();
    return opening;
  };
  await withRequestDevice(noting, async () => {
    await rejects(weft.init({ wasm: "/nowhere.wasm" }), "load", "404");
    await eventually("a device is asked for", () => opening);
    equal((await (await opening).lost).reason, "destroyed");
  });
  const refusing = () => Promise.reject(new Error("no device today"));
  await withRequestDevice(refusing, () => rejects(weft.init(), "backend", "no device today"));
});
