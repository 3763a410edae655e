const device = await (await navigator.gpu.requestAdapter()).requestDevice();
const code = `@group(0) @binding(0) var<storage, read_write> x: array<f32>;
  @compute @workgroup_size(3) fn main(@builtin(local_invocation_index) i: u32) { x[i] *= 2; }`;
const pipeline = device.createComputePipeline({
  layout: "auto",
  compute: { module: device.createShaderModule({ code }) },
});
const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
const buffer = device.createBuffer({ size: 12, usage: STORAGE | COPY_SRC | COPY_DST });
const staging = device.createBuffer({ size: 12, usage: MAP_READ | COPY_DST });
device.queue.writeBuffer(buffer, 0, new Float32Array([1, 2, 3]));

const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
pass.setPipeline(pipeline);
const entries = [{ binding: 0, resource: { buffer } }];
pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(1);
pass.end();
encoder.copyBufferToBuffer(buffer, 0, staging, 0, 12);
device.queue.submit([encoder.finish()]);
await staging.mapAsync(GPUMapMode.READ);
export default new Float32Array(staging.getMappedRange());
