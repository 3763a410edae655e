import {
  assert,
  close,
  equal,
  floats,
  ofWebGpu,
  onCpu,
  pageTest,
  range,
  rejects,
  scaleSource,
  test,
  throws,
} from "./kit.js";

ofWebGpu(test)("the caller's device and buffers are used and never destroyed", async () => {
  const { newDevice } = harness;
  const device = await newDevice();
  const gpu = await weft.init({ device });
  assert(gpu.device === device);
  const theirs = device.createBuffer({ size: 8, usage: GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC });
  const y = gpu.wrap(theirs, { type: "f32" });
  await gpu.dispatch(await gpu.compile(scaleSource), { x: [1, 2], y, params: { factor: 3 } }, { threads: 2 });
  await rejects(gpu.clear(y), "argument", "COPY_DST");
  throws(() => gpu.wrap(theirs, { type: "vec4f" }), "argument", "stride is 16");
  y.dispose();
  await gpu.dispose();

  const next = await weft.init({ device });
  equal(await next.readback(next.wrap(theirs, { type: "f32" })), [3, 6]);
  device.destroy();
  await rejects(next.recover(), "argument", "your own");
  await next.recover({ device: await newDevice() });
  equal(await next.readback(await next.upload(floats(1))), [1]);
  await next.dispose();
});

ofWebGpu(test)("a buffer feeds the caller's render pass, whose texture feeds a kernel", async (gpu) => {
  const { device } = gpu;
  const corners = await gpu.alloc({ type: "f32", length: 6 });
  const { raw } = corners;
  const module = device.createShaderModule({
    code: `@vertex fn vertex(@location(0) at: vec2f) -> @builtin(position) vec4f { return vec4f(at, 0, 1); }
      @fragment fn fragment() -> @location(0) vec4f { return vec4f(0, 1, 0, 1); }`,
  });
  const pipeline = device.createRenderPipeline({
    layout: "auto",
    vertex: {
      module,
      buffers: [{ arrayStride: 8, attributes: [{ format: "float32x2", offset: 0, shaderLocation: 0 }] }],
    },
    fragment: { module, targets: [{ format: "rgba8unorm" }] },
  });
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.TEXTURE_BINDING;
  const image = device.createTexture({ size: [4, 4], format: "rgba8unorm", usage }).createView();

  gpu.dispatch(
    await gpu.compile(scaleSource),
    { x: [-1, -1, 3, -1, -1, 3], y: corners, params: { factor: 2 } },
    { threads: 6 },
  );
  gpu.flush();
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginRenderPass({ colorAttachments: [{ view: image, loadOp: "clear", storeOp: "store" }] });
  pass.setPipeline(pipeline);
  pass.setVertexBuffer(0, raw);
  pass.draw(3);
  pass.end();
  device.queue.submit([encoder.finish()]);

  const sample = await gpu.compile(`@group(0) @binding(0) var image: texture_2d<f32>;
    @group(0) @binding(1) var linear: sampler;
    @group(0) @binding(2) var<storage, read_write> colour: vec4f;
    @group(0) @binding(3) var copy: texture_storage_2d<r32float, write>;
    @compute @workgroup_size(1) fn main() {
      colour = textureSampleLevel(image, linear, vec2f(0.5), 0.0);
      textureStore(copy, vec2u(), colour);
    }`);
  const copy = device
    .createTexture({ size: [1, 1], format: "r32float", usage: GPUTextureUsage.STORAGE_BINDING })
    .createView();
  const args = {
    image,
    linear: device.createSampler({ magFilter: "linear" }),
    colour: await gpu.alloc({ type: "vec4f", length: 1 }),
    copy,
  };
  await gpu.dispatch(sample, args, { threads: 1 });
  equal(await gpu.readback(args.colour), [0, 1, 0, 1]);
  await rejects(gpu.dispatch(sample, { ...args, linear: image }, { threads: 1 }), "argument", "GPUSampler");
  await gpu.dispatch(sample, { ...args, image: copy }, { threads: 1 });
  await rejects(gpu.readback(args.colour), "backend");

  assert(corners.raw === raw && corners.binding.buffer === raw);
  equal(corners.binding.size, 24);
  const { pooledBytes } = gpu.stats();
  corners.dispose();
  equal(gpu.stats().pooledBytes, pooledBytes);
});

const [width, height] = [70, 3];
const pixels = new Uint8ClampedArray(range(width * height * 4, (i) => (i % 4 === 3 ? 255 : (i * 7) % 256)));

pageTest("images, canvases and video frames upload as RGBA", async (gpu) => {
  const data = new ImageData(pixels, width, height);
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(data, 0, 0);
  const frame = new VideoFrame(canvas, { timestamp: 0 });
  const bitmap = await createImageBitmap(data);
  for (const source of [data, canvas, bitmap, frame]) {
    const buffer = await gpu.upload(source);
    equal([buffer.width, buffer.height, await gpu.readback(buffer)], [width, height, pixels]);
  }
  close(
    await gpu.readback(await gpu.upload(bitmap, { type: "vec4f" })),
    Array.from(pixels, (n) => n / 255),
  );
  await rejects(gpu.upload(data, { type: "i32" }), "argument", "vec4f");
  frame.close();
  await rejects(gpu.upload(frame), "argument", "no pixels");
});

pageTest("draw shows a buffer on a canvas", async (gpu) => {
  // Headless Firefox on lavapipe crashes when any WebGPU canvas in the document is presented.
  const canvas = new OffscreenCanvas(1, 1);
  const shown = async (buffer, options) => {
    const drawing = gpu.draw(buffer, canvas, options);
    // The browser knows to wait for WebGPU, but not for a worker.
    if (onCpu) await drawing;
    const picture = await createImageBitmap(await canvas.convertToBlob());
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    context.drawImage(picture, 0, 0);
    return context.getImageData(0, 0, canvas.width, canvas.height).data;
  };
  equal(await shown(await gpu.upload(new ImageData(pixels, width, height))), pixels);
  const grey = await gpu.upload(floats(-5, 2, 50));
  equal(
    await shown(grey, { width: 1, height: 3, range: [0, 10] }),
    [0, 0, 0, 255, 51, 51, 51, 255, 255, 255, 255, 255],
  );
  equal(await shown(await gpu.upload([[1, 0, 0.2]], { type: "vec3f" }), { width: 1, height: 1 }), [255, 0, 51, 255]);
  await rejects(gpu.draw(grey, canvas, { width: 2, height: 1 }), "argument", "2 by 1");
  const taken = new OffscreenCanvas(1, 3);
  taken.getContext(onCpu ? "bitmaprenderer" : "2d");
  await rejects(gpu.draw(grey, taken), "argument", "another canvas");
});
