import { assert, chromiumTest, close, coreTest, equal, ofWebGpu, range, rejects, scaleSource, test } from "./kit.js";

const output = (type) => `@group(1) @binding(0) var<storage, read_write> y: ${type};`;

/** Returns a view of a texture whose first layer is cleared to one value. */
function cleared({ device }, format, value, { layers = 1, dimension, sampleCount } = {}) {
  const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.TEXTURE_BINDING;
  const texture = device.createTexture({ size: [2, 2, layers], format, usage, sampleCount });
  const attachment = { view: texture.createView({ dimension: "2d", arrayLayerCount: 1 }) };
  const pass = format.startsWith("depth")
    ? {
        colorAttachments: [],
        depthStencilAttachment: { ...attachment, depthClearValue: value, depthLoadOp: "clear", depthStoreOp: "store" },
      }
    : { colorAttachments: [{ ...attachment, clearValue: [value, 0, 0, 0], loadOp: "clear", storeOp: "store" }] };
  const encoder = device.createCommandEncoder();
  encoder.beginRenderPass(pass).end();
  device.queue.submit([encoder.finish()]);
  return texture.createView({ dimension });
}

ofWebGpu(coreTest)("each kind of texture is sampled with a sampler that suits it", async (gpu) => {
  const y = await gpu.alloc({ type: "f32", length: 1 });
  const samplers = {
    nearest: gpu.device.createSampler(),
    linear: gpu.device.createSampler({ magFilter: "linear" }),
    less: gpu.device.createSampler({ compare: "less", magFilter: "linear" }),
    colour: cleared(gpu, "rgba8unorm", 1),
  };
  const array = { layers: 2, dimension: "2d-array" };
  const cube = { layers: 6, dimension: "cube" };
  for (const [type, t, expression, want] of [
    ["texture_depth_2d", cleared(gpu, "depth32float", 0.25), "textureSampleLevel(t, nearest, at, 0)", 0.25],
    ["texture_depth_2d", cleared(gpu, "depth32float", 0.25), "textureGather(t, nearest, at).x", 0.25],
    ["texture_depth_2d", cleared(gpu, "depth32float", 0.25), "textureSampleCompareLevel(t, less, at, 0.1)", 1],
    ["texture_depth_2d", cleared(gpu, "depth32float", 0.25), "textureGatherCompare(t, less, at, 0.1).x", 1],
    ["texture_depth_2d_array", cleared(gpu, "depth32float", 1, array), "textureSampleLevel(t, nearest, at, 0, 0)", 1],
    ["texture_depth_cube", cleared(gpu, "depth32float", 1, cube), "textureGather(t, nearest, vec3f(1, 0, 0)).x", 1],
    ["texture_2d<u32>", cleared(gpu, "r32uint", 7), "f32(textureGather(0, t, nearest, at).x)", 7],
    ["texture_2d<u32>", cleared(gpu, "r32uint", 7), "f32(textureGather(0, t, nearest, at).x) * sample(nearest)", 7],
    ["texture_2d_array<i32>", cleared(gpu, "r8sint", -7, array), "f32(textureGather(0, t, nearest, at, 0).x)", -7],
    ["texture_2d<f32>", cleared(gpu, "depth32float", 0.25), "load(t)", 0.25],
    ["texture_multisampled_2d<f32>", cleared(gpu, "rgba8unorm", 1, { sampleCount: 4 }), "load(t)", 1],
  ]) {
    const load = `fn load(source: ${type}) -> f32 { return textureLoad(source, vec2u(), 0).x; }`;
    const kernel = await gpu.compile(`${output("f32")} const at = vec2f(0.5);
      @group(0) @binding(0) var t: ${type};
      @group(0) @binding(1) var nearest: sampler;
      @group(0) @binding(2) var linear: sampler;
      @group(0) @binding(3) var less: sampler_comparison;
      @group(0) @binding(4) var colour: texture_2d<f32>;
      ${expression === "load(t)" ? load : ""}
      fn sample(s: sampler) -> f32 { return textureSampleLevel(colour, s, at, 0.0).x; }
      @compute @workgroup_size(1) fn main() { y = ${expression} * sample(linear); }`);
    await gpu.dispatch(kernel, { ...samplers, t, y }, { threads: 1 });
    close(await gpu.readback(y), [want]);
    equal(kernel.bindings[1].type, type);
  }
});

test("a binding's type keeps a texture's format", async (gpu) => {
  const { bindings } = await gpu.compile(`alias Target = texture_storage_2d<rgba8unorm,write>;
    @group(0) @binding(0) var t: Target; @compute @workgroup_size(1) fn main() {}`);
  equal(bindings[0].type, "texture_storage_2d<rgba8unorm, write>");
});

ofWebGpu(chromiumTest)("the newer features of WGSL work, or are refused by name", async (gpu) => {
  const y = await gpu.alloc({ type: "u32", length: 6 });
  const kernel = (declarations, parameters, body) =>
    gpu.compile(`${declarations} ${output("array<u32>")}
      @compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u, ${parameters}) { ${body} }`);
  const gives = async (want, args, ...source) => {
    await gpu.clear(y);
    // Five threads do not fill two workgroups, so the entry point is rewritten.
    await gpu.dispatch(await kernel(...source), { y, ...args }, { threads: 5 });
    equal(await gpu.readback(y), [...range(5, want), 0]);
  };
  await gives((i) => i, {}, "requires linear_indexing;", "@builtin(global_invocation_index) i: u32", "y[i] = i;");
  await gives((i) => i >> 2, {}, "", "@builtin(workgroup_index) i: u32", "y[id.x] = i;");
  await gives(() => 1, {}, "enable subgroups;", "@builtin(num_subgroups) n: u32", "y[id.x] = n;");
  await gives(() => 6, {}, "override a = dot4U8Packed(2, 3);", "", "y[id.x] = a;");
  await gives(() => 2, {}, "", "", "var v = vec3u(); v.zx = vec2(1, 2); let p = &v; y[id.x] = p.x;");
  await gives(
    () => 6,
    {},
    "fn size(p: ptr<storage, array<u32>, read_write>) -> u32 { return arrayLength(p); }",
    "",
    "y[id.x] = size(&y);",
  );
  await gives(
    (i) => 2 * i,
    { u: range(5, (i) => 2 * i) },
    "@group(0) @binding(0) var<uniform> u: array<u32, 5>;",
    "",
    "y[id.x] = u[id.x];",
  );
  await gives(
    () => 2,
    { t: cleared(gpu, "r32uint", 2), s: gpu.device.createSampler() },
    "@group(0) @binding(0) var t: texture_2d<u32>; @group(0) @binding(1) var s: sampler;",
    "",
    "let a = t; let b = s; y[id.x] = textureGather(0, a, b, vec2f()).x;",
  );
  const { subgroupMinSize } = gpu.device.adapterInfo;
  const sized = await gpu.compile(
    `enable subgroups; enable subgroup_size_control; ${output("array<u32>")}
    override size: u32; @compute @workgroup_size(2 * size) @subgroup_size(size)
    fn main(@builtin(subgroup_size) n: u32, @builtin(global_invocation_id) id: vec3u) { y[id.x] = n; }`,
    { constants: { size: subgroupMinSize } },
  );
  await gpu.dispatch(sized, { y }, { threads: 5 });
  equal(await gpu.readback(y), [...range(5, () => subgroupMinSize), 0]);

  await rejects(kernel("var<immediate> n: u32;", "", "y[0] = n;"), "limit", "var<immediate>");
  for (const type of ["buffer", "buffer<64>"]) {
    const declaration = `@group(0) @binding(0) var<storage> b: ${type};`;
    await rejects(kernel(declaration, "", "y[0] = bufferLength(&b);"), "limit", "buffer<N>");
  }
});

ofWebGpu(test)("labels reach WebGPU's objects", async (gpu) => {
  const labels = [];
  for (const method of ["createShaderModule", "createComputePipelineAsync"]) {
    const create = gpu.device[method].bind(gpu.device);
    gpu.device[method] = (descriptor) => {
      labels.push(descriptor.label);
      return create(descriptor);
    };
  }
  await gpu.compile(scaleSource, { label: "scale" });
  assert(labels.length > 1 && labels.every((label) => label === "scale"), labels.join());
  // Each of these takes the memory of the one before.
  for (const label of ["second", undefined]) {
    (await gpu.alloc({ type: "f32", length: 4, label: "first" })).dispose();
    equal((await gpu.alloc({ type: "f32", length: 4, label })).raw.label, label ?? "");
  }
  const theirs = gpu.device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE, label: "theirs" });
  equal(gpu.wrap(theirs, { type: "f32", label: "ours" }).raw.label, "theirs");
});
