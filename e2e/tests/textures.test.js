import {
  assert,
  chromiumTest,
  close,
  equal,
  floats,
  hasTensors,
  ofWebGpu,
  pageTest,
  range,
  rejects,
  shownOn,
  tensorTest,
  test,
  throws,
} from "./kit.js";

const { COPY_SRC, COPY_DST, TEXTURE_BINDING, STORAGE_BINDING, RENDER_ATTACHMENT } = GPUTextureUsage;

function texture({ device }, format, size, usage = COPY_SRC | COPY_DST | TEXTURE_BINDING) {
  return device.createTexture({ format, size, usage });
}

/** What a kernel sees in a texture: four numbers a pixel. */
async function loaded(gpu, t) {
  const scalar = t.format.endsWith("uint") ? "u32" : t.format.endsWith("sint") ? "i32" : "f32";
  const load = await gpu.compile(`@group(0) @binding(0) var t: texture_2d<${scalar}>;
    @group(0) @binding(1) var<storage, read_write> y: array<vec4f>;
    @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {
      y[id.y * textureDimensions(t).x + id.x] = vec4f(textureLoad(t, id.xy, 0));
    }`);
  const y = await gpu.alloc({ type: "vec4f", length: t.width * t.height });
  gpu.dispatch(load, { t, y }, { threads: [t.width, t.height] });
  return gpu.readback(y);
}

/** For each kind of channel: the number that it stores at index i, and what that is divided by in a kernel. */
const channels = {
  "8unorm": [(i) => (i * 37) % 256, 255],
  "8snorm": [(i) => ((i * 37) % 255) - 127, 127],
  "8uint": [(i) => (i * 37) % 256, 1],
  "8sint": [(i) => ((i * 37) % 256) - 128, 1],
  "16uint": [(i) => (i * 4099) % 65536, 1],
  "16sint": [(i) => ((i * 4099) % 65536) - 32768, 1],
  "16float": [(i) => i / 4 - 30, 1],
  "32uint": [(i) => 2 ** 32 - 1 - i, 1],
  "32sint": [(i) => i - 2 ** 31, 1],
  "32float": [(i) => Math.fround(i / 3 - 30), 1],
};

ofWebGpu(test)("textures of the common formats are written, read and copied", async (gpu) => {
  const formats = Object.keys(channels).flatMap((kind) => ["r", "rg", "rgba"].map((order) => [order, kind]));
  for (const [order, kind] of [...formats, ["bgra", "8unorm"]]) {
    const [valueAt, scale] = channels[kind];
    const [a, b, c] = range(3, () => texture(gpu, order + kind, [67, 3]));
    const values = range(67 * 3 * order.length, valueAt);
    const scaled = values.map((value) => value / scale);
    await gpu.write(a, values);
    const rgba = range(67 * 3 * 4, (i) =>
      i % 4 < order.length ? scaled[(i >> 2) * order.length + (i % 4)] : +(i % 4 === 3),
    );
    close(await loaded(gpu, a), rgba);
    equal([a.format, await gpu.readback(a)], [a.format, values]);

    const buffer = await gpu.upload(a);
    equal([buffer.width, buffer.height], [67, 3]);
    gpu.copy(buffer, b);
    gpu.copy(b, c);
    gpu.clear(buffer);
    gpu.copy(c, buffer);
    equal(await gpu.readback(buffer), values);

    const converted = await gpu.upload(a, { type: "f32" });
    close(await gpu.readback(converted), scaled);
    if (!hasTensors) continue;
    await gpu.copy(gpu.tensor(converted).flip(0), b);
    close(await gpu.readback(b), [...values].reverse());
  }
});

ofWebGpu(test)("pixels are converted, clamped and placed", async (gpu) => {
  const bytes = texture(gpu, "rgba8unorm-srgb", [1, 1]);
  await gpu.write(bytes, floats(-1, 0.2, 2, 1));
  equal(await gpu.readback(bytes), new Uint8Array([0, 51, 255, 255]));
  equal(await gpu.readback(bytes, { offset: 1, length: 2, into: new Uint8Array(2) }), [51, 255]);
  equal(await gpu.readback(await gpu.upload(bytes, { type: "u32" })), [0xffff3300]);
  const [wide, red] = [texture(gpu, "rgba32float", [1, 1]), texture(gpu, "rg8unorm", [1, 1])];
  gpu.copy(bytes, red);
  gpu.write(wide, red);
  close(await gpu.readback(wide), [0, 0.2, 0, 1]);

  const grey = texture(gpu, "r8uint", [3, 1]);
  const row = await gpu.upload(new Uint8Array([1, 2, 3, 4, 5, 6, 7, 8, 9]));
  gpu.copy(row, grey, { fromOffset: 1, length: 3 });
  gpu.copy(grey, row, { toOffset: 5 });
  equal(await gpu.readback(row), [1, 2, 3, 4, 5, 2, 3, 4, 9]);
  gpu.copy(row, bytes, { fromOffset: 3, length: 4 });
  equal(await gpu.readback(bytes), [4, 5, 2, 3]);
  await gpu.write(grey, floats(-5, 6.7, 300));
  equal(await gpu.readback(grey), [0, 7, 255]);

  const view = texture(gpu, "depth32float", [2, 1], COPY_SRC | RENDER_ATTACHMENT);
  const encoder = gpu.device.createCommandEncoder();
  const depthStencilAttachment = {
    view: view.createView(),
    depthClearValue: 0.25,
    depthLoadOp: "clear",
    depthStoreOp: "store",
  };
  encoder.beginRenderPass({ colorAttachments: [], depthStencilAttachment }).end();
  gpu.device.queue.submit([encoder.finish()]);
  equal(await gpu.readback(view), floats(0.25, 0.25));
});

ofWebGpu(tensorTest)("a call that does not suit a texture is refused, and has no effect", async (gpu) => {
  const t = texture(gpu, "rgba8unorm", [2, 1]);
  const pixels = range(8);
  await gpu.write(t, pixels);
  const [short, words] = [await gpu.alloc({ type: "u8", length: 7 }), await gpu.alloc({ type: "i32", length: 8 })];
  const turned = await gpu.upload(texture(gpu, "rgba8unorm", [1, 2]));
  const sealed = texture(gpu, "rgba8unorm", [2, 1], TEXTURE_BINDING);
  for (const [call, text] of [
    [() => gpu.readback(sealed), "COPY_SRC"],
    [() => gpu.copy(t, sealed), "COPY_DST"],
    [() => gpu.upload(texture(gpu, "rgb10a2unorm", [1, 1])), "rgb10a2unorm"],
    [() => gpu.upload(texture(gpu, "rgba8unorm", [1, 1, 2])), "layers"],
    [() => gpu.write(t, range(9)), "takes 8 u8, not 9"],
    [() => gpu.write(t, pixels, { offset: 1 }), "whole"],
    [() => gpu.copy(t, short), "do not fit"],
    [() => gpu.copy(short, t), "do not fit"],
    [() => gpu.copy(words, t), "cannot be i32"],
    [() => gpu.copy(turned, t), "1 by 2"],
    [() => gpu.copy(t, turned, { length: 4 }), "whole"],
    [() => gpu.copy(texture(gpu, "rgba8unorm", [1, 2]), t), "1 by 2"],
    [() => gpu.copy(texture(gpu, "rgba8uint", [2, 1]), t), "integers"],
    [() => gpu.draw(gpu.zeros([2, 2]), t), "2 by 2"],
    [async () => gpu.record(() => void gpu.copy(gpu.zeros([8]), t).catch(() => undefined))(), "recorded function"],
    [async () => gpu.record(() => void gpu.upload(t).catch(() => undefined))(), "recorded function"],
    [async () => gpu.record(() => void gpu.readback(t).catch(() => undefined))(), "recorded function"],
  ]) {
    await rejects(call(), "argument", text);
  }
  equal(await gpu.readback(t), pixels);
  t.destroy();
  await rejects(gpu.readback(t), "backend");
  equal(
    await gpu.readback(short),
    range(7, () => 0),
  );
});

ofWebGpu(test)("draw takes textures, bools and integer greys", async (gpu) => {
  const target = texture(gpu, "bgra8unorm", [2, 1]);
  const drawn = async (source, options) => {
    await gpu.draw(await source, target, options);
    return gpu.readback(target);
  };
  const greys = (...levels) => levels.flatMap((level) => [level, level, level, 255]);
  if (hasTensors) {
    equal(await drawn(gpu.tensor([[1, 5]]).greater(2)), greys(0, 255));
    equal(await drawn(gpu.tensor([[-10, -8]], undefined, { dtype: "i32" }), { range: [-10, 0] }), greys(0, 51));
  }
  equal(await drawn(gpu.upload(new Uint32Array([2, 50])), { range: [0, 10] }), greys(51, 255));
  equal(await drawn(gpu.upload(new Uint8Array([7, 200]))), greys(7, 200));
  equal(await drawn(gpu.upload(new Uint16Array([100, 300])), { range: [0, 500] }), greys(51, 153));
  equal(await drawn(gpu.upload(new Uint32Array([0x04030201, 0]))), [1, 2, 3, 4, 0, 0, 0, 0]);
  equal(await drawn(gpu.upload(new Uint8Array([1, 2, 3, 4, 5, 6]))), [1, 2, 3, 255, 4, 5, 6, 255]);
  await rejects(drawn(gpu.upload(new Int32Array(2))), "argument", "range");
  const heights = texture(gpu, "r32float", [2, 1]);
  await gpu.write(heights, [2, 10]);
  equal(await drawn(heights, { range: [0, 10] }), greys(51, 255));
});

ofWebGpu(pageTest)("a canvas shows a texture and a bool tensor", async (gpu) => {
  const [canvas, t] = [new OffscreenCanvas(1, 1), texture(gpu, "bgra8unorm", [1, 2])];
  gpu.write(t, new ImageData(new Uint8ClampedArray([1, 2, 3, 255, 4, 5, 6, 255]), 1, 2));
  gpu.draw(t, canvas);
  equal(await shownOn(canvas), [1, 2, 3, 255, 4, 5, 6, 255]);
  if (!hasTensors) return;
  gpu.draw(gpu.tensor([[1, 5]]).greater(2), canvas);
  equal(await shownOn(canvas), [0, 0, 0, 255, 255, 255, 255, 255]);
});

ofWebGpu(pageTest)("a loop over video frames allocates nothing", async (gpu) => {
  const [source, canvas] = [new OffscreenCanvas(5, 2), new OffscreenCanvas(5, 2)];
  const context = source.getContext("2d");
  const [pixels, t] = [await gpu.alloc({ type: "vec4f", length: 10 }), texture(gpu, "rgba16float", [5, 2])];
  const show = async (red) => {
    context.fillStyle = `rgb(${red} 0 255)`;
    context.fillRect(0, 0, 5, 2);
    const frame = new VideoFrame(source, { timestamp: 0 });
    gpu.write(pixels, frame);
    frame.close();
    gpu.copy(pixels, t);
    gpu.draw(t, canvas);
    equal((await shownOn(canvas)).slice(-4), [red, 0, 255, 255]);
  };
  await show(0);
  for (const method of ["createBuffer", "createTexture"]) gpu.device[method] = () => assert(false, method);
  for (const red of [51, 102, 153]) await show(red);
  delete gpu.device.createBuffer;
  await gpu.synchronize();
});

ofWebGpu(chromiumTest)("a dispatch to a canvas in an animation frame is shown without a flush", async (gpu) => {
  const canvas = document.body.appendChild(Object.assign(document.createElement("canvas"), { width: 1, height: 1 }));
  const context = canvas.getContext("webgpu");
  context.configure({ device: gpu.device, format: "rgba8unorm", usage: STORAGE_BINDING });
  const paint = await gpu.compile(`@group(0) @binding(0) var frame: texture_storage_2d<rgba8unorm, write>;
    @group(0) @binding(1) var<uniform> red: f32;
    @compute @workgroup_size(8, 8) fn main() { textureStore(frame, vec2u(), vec4f(red / 255, 0, 0, 1)); }`);
  const copy = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  for (const red of [10, 20, 30]) {
    await new Promise(requestAnimationFrame);
    gpu.dispatch(paint, { frame: context.getCurrentTexture().createView(), red }, { threads: 1 });
    copy.drawImage(canvas, 0, 0);
    equal(copy.getImageData(0, 0, 1, 1).data, [red, 0, 0, 255]);
  }
  await gpu.synchronize();
  canvas.remove();
});

ofWebGpu(tensorTest)("views and samplers are a recording's arguments", async (gpu) => {
  const add =
    await gpu.compile(`@group(0) @binding(0) var a: texture_2d<f32>; @group(0) @binding(1) var b: texture_2d<f32>;
    @group(0) @binding(2) var s: sampler; @group(0) @binding(3) var<storage, read_write> y: f32;
    @compute @workgroup_size(1) fn main() {
      y = textureSampleLevel(a, s, vec2f(1.25, 0), 0).x + 10 * textureLoad(b, vec2u(), 0).x;
    }`);
  const [first, second] = [
    [1, 2],
    [3, 4],
  ].map((values) => {
    const t = texture(gpu, "r16float", [2, 1]);
    gpu.write(t, values);
    return t.createView();
  });
  const [clamp, repeat] = [gpu.device.createSampler(), gpu.device.createSampler({ addressModeU: "repeat" })];
  const y = await gpu.alloc({ type: "f32", length: 1 });
  let runs = 0;
  // `b` stays the first view, although that is also the first argument when this is recorded.
  const inner = gpu.record((a, s) => void gpu.dispatch(add, { a, b: first, s, y }, { threads: 1 }));
  const sample = gpu.record(({ a, s }) => {
    runs++;
    inner(a, s);
    return gpu.tensor(y);
  });
  const results = [sample({ a: first, s: clamp }), sample({ a: second, s: clamp }), sample({ a: second, s: repeat })];
  equal([runs, await gpu.readback(gpu.concat(results))], [1, [12, 14, 13]]);
  throws(() => sample({ a: clamp, s: clamp }), "argument", "'a' must be a texture");
});

ofWebGpu(tensorTest)("a tensor keeps its value when its GPUBuffer is written through another buffer", async (gpu) => {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  const wrap = (raw) => gpu.wrap(raw, { type: "f32", length: 2 });
  const own = await gpu.alloc({ type: "f32", length: 2 });
  const theirs = gpu.device.createBuffer({ size: 8, usage });
  for (const [a, b] of [
    [wrap(theirs), wrap(theirs)],
    [own, wrap(own.raw)],
    [wrap(own.raw), own],
  ]) {
    await gpu.write(a, [1, 2]);
    const before = gpu.tensor(a);
    await gpu.write(b, [3], { offset: 1 });
    const between = gpu.tensor(a);
    if (a !== own) a.dispose();
    await gpu.copy(between.add(1), b);
    equal(await Promise.all([before, between, b].map((x) => gpu.readback(x))), [
      [1, 2],
      [1, 3],
      [2, 4],
    ]);
  }
});
