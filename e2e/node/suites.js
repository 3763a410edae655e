// Runs the tests of e2e/tests that need no page: node --expose-gc suites.js [file] [part of a name]
//
// Weft gets its devices as a program in Node would give them, and finds no navigator, no class of
// WebGPU's and no polyfill. With WEFT_BACKEND=cpu they run on the CPU device, and with WEFT_CHECK=1 under its checker.
import { readdir, readFile } from "node:fs/promises";
import * as weft from "../../dist/weft.mjs";

const backend = process.env.WEFT_CHECK === "1" ? "check" : (process.env.WEFT_BACKEND ?? "webgpu");
const withoutDawn = { featureLevel: "core", globals: { GPUBufferUsage: {}, GPUTextureUsage: {} } };
const { gpu: dawn, globals, featureLevel } = backend === "webgpu" ? await import("./webgpu.js") : withoutDawn;

const root = new URL("../..", import.meta.url);

const requestAdapter = () => dawn.requestAdapter({ featureLevel });

/** Weft never destroys a device that it was given, so that is done here after each test. */
const devices = [];

async function newBestDevice() {
  const adapter = await requestAdapter();
  const requiredLimits = {};
  for (const name in adapter.limits) requiredLimits[name] = adapter.limits[name];
  const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features], requiredLimits });
  devices.push(device);
  return device;
}

async function init(options, ...rest) {
  if (options?.device !== undefined) return weft.init(options, ...rest);
  const gpu = await weft.init({ ...options, device: await newBestDevice() }, ...rest);
  // The device is not Weft's, so Weft cannot replace it.
  const recover = gpu.recover.bind(gpu);
  gpu.recover = async (...args) => (args.length > 0 ? recover(...args) : recover({ device: await newBestDevice() }));
  return gpu;
}

let passed = 0;
Object.assign(globalThis, {
  weft: { ...weft, init },
  // The tests' own WebGPU code uses these.
  GPUBufferUsage: globals.GPUBufferUsage,
  GPUTextureUsage: globals.GPUTextureUsage,
  harness: {
    plainInit: weft.init,
    newDevice: async () => (await requestAdapter()).requestDevice(),
    file: async (path) => new Response(await readFile(new URL(`.${path}`, root))),
    report({ name, error }) {
      for (const device of devices.splice(0)) device.destroy();
      if (error === undefined) return passed++;
      console.error(`FAIL ${name}: ${error}`);
      process.exitCode = 1;
    },
  },
});

// The event comes a tick after the worker is made, long before its device is open.
process.on("worker", (worker) => {
  harness.failWorker = () => worker.emit("error", new Error("a test broke it"));
});

const [wanted = "", only = ""] = process.argv.slice(2);
for (const name of await readdir(new URL("e2e/tests", root))) {
  const [file, kind] = name.split(".");
  const query = new URLSearchParams({ edition: "weft", featureLevel, backend, file, only });
  if (kind === "test" && file.includes(wanted)) await import(`../tests/run.js?${query}`);
}
if (passed === 0) throw new Error("no test passed");
console.log(`${passed} tests passed`);
