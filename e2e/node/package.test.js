// Vitest runs this in a project that has installed the packed package.
import { readFile } from "node:fs/promises";
import { afterAll, expect, test, vi } from "vitest";
import { create } from "webgpu";
import { available, init } from "weft";
import * as kernels from "weft/kernels";

vi.setConfig({ testTimeout: 120_000 });

// Dawn crashes if this is collected while a device lives.
const dawn = create([]);
const newDevice = async () => (await dawn.requestAdapter()).requestDevice();
const device = await newDevice();
const gpu = await init({ device });
afterAll(() => gpu.dispose());

const wasmPath = "node_modules/weft/dist/weft.wasm";

test("there are no globals to rest on, and none are left behind", async () => {
  expect([globalThis.navigator?.gpu, globalThis.GPUDevice, globalThis.Go]).toEqual([undefined, undefined, undefined]);
  expect(await available()).toBe(false);
  await expect(init()).rejects.toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("pass a device"),
  });
});

test("a kernel writes the caller's buffer, and tensors read it", async () => {
  const count = await gpu.compile(`@group(0) @binding(0) var<storage, read_write> x: array<f32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { x[id.x] = f32(id.x); }`);
  const storageAndCopies = 0x80 | 0x4 | 0x8;
  const x = gpu.wrap(device.createBuffer({ size: 12, usage: storageAndCopies }), { type: "f32" });
  const { kernels } = await gpu.profile(() => gpu.dispatch(count, { x }, { threads: 3 }));
  expect(kernels).toHaveLength(1);
  expect(await gpu.readback(gpu.grad((t) => t.square().sum())(gpu.tensor(x)))).toEqual(new Float32Array([0, 2, 4]));
  await expect(gpu.compile("fn")).rejects.toMatchObject({ code: "compile", line: 1 });
});

test("f16 goes in and comes out", async () => {
  const halves = await gpu.upload([1.5, 2049], { type: "f16" });
  expect([...(await gpu.readback(halves))]).toEqual([1.5, 2048]);
});

test("wasm may be a path, a URL or bytes", async () => {
  for (const wasm of [wasmPath, new URL(wasmPath, import.meta.url), await readFile(wasmPath)]) {
    const other = await init({ device, wasm });
    expect(await other.readback(await other.upload(new Int32Array([7])))).toEqual(new Int32Array([7]));
    await other.dispose();
  }
  for (const wasm of ["missing.wasm", "package.json"]) {
    await expect(init({ device, wasm })).rejects.toMatchObject({
      code: "load",
      message: expect.stringContaining(wasm),
    });
  }
});

test("a model may be a path or a URL", async () => {
  for (const file of ["double.onnx", new URL("double.onnx", import.meta.url)]) {
    const { y } = await (await gpu.loadOnnx(file)).run({ x: 4 });
    expect(await gpu.readback(y)).toEqual(new Float32Array([8]));
  }
  await expect(gpu.loadOnnx("missing.onnx")).rejects.toMatchObject({ code: "load" });
});

test("weft/kernels finds its own wasm", async () => {
  const other = await kernels.init({ device });
  expect(await other.readback(await other.upload(new Int32Array([7])))).toEqual(new Int32Array([7]));
  await other.dispose();
});

test("nothing is tuned in the background, which would delay the exit", async () => {
  // Without its description the adapter is not known as software, which is never tuned unasked.
  const other = await init({ device: Object.defineProperty(await newDevice(), "adapterInfo", { value: {} }) });
  const compiles = new Set();
  for (let use = 0; use < 8; use++) {
    await other.readback(other.arange(2 ** 21).add(use), { length: 1 });
    if (use > 1) compiles.add(other.stats().compiles);
  }
  expect([...compiles]).toEqual([1]);
  await other.dispose();
});

test("a lost device is replaced", async () => {
  const other = await init({ device: await newDevice() });
  const x = await other.upload(new Int32Array(1), { restore: () => [5] });
  other.device.destroy();
  expect((await other.lost).code).toBe("device-lost");
  await other.recover({ device: await newDevice() });
  expect(await other.readback(x)).toEqual(new Int32Array([5]));
  await other.dispose();
});
