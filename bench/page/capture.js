// Put before main.js by a test, this reports the source of each pipeline as a note. Nothing is compiled or run.
{
  const sources = new WeakMap();
  const device = GPUDevice.prototype;
  const { createShaderModule, createComputePipeline, createBindGroup, createBuffer } = device;
  const idle = "@compute @workgroup_size(1) fn main() {}";

  device.createShaderModule = function ({ code }) {
    const module = createShaderModule.call(this, { code: idle });
    sources.set(module, code);
    return module;
  };
  device.createComputePipeline = function ({ compute: { module, entryPoint, constants } }) {
    harness.report({ note: JSON.stringify({ source: sources.get(module), entry: entryPoint, constants }) });
    return createComputePipeline.call(this, { layout: "auto", compute: { module } });
  };
  device.createComputePipelineAsync = async function (descriptor) {
    return this.createComputePipeline(descriptor);
  };
  device.createBindGroup = function () {
    return createBindGroup.call(this, { layout: this.createBindGroupLayout({ entries: [] }), entries: [] });
  };
  // A buffer that is never mapped needs no memory.
  device.createBuffer = function (descriptor) {
    const { size, usage, mappedAtCreation } = descriptor;
    if (mappedAtCreation || usage & (GPUBufferUsage.MAP_READ | GPUBufferUsage.MAP_WRITE))
      return createBuffer.call(this, descriptor);
    return Object.defineProperty(createBuffer.call(this, { size: 4, usage }), "size", { value: size });
  };
  GPUQueue.prototype.writeBuffer = () => {};
  GPUCommandEncoder.prototype.copyBufferToBuffer = () => {};
  Object.assign(GPUComputePassEncoder.prototype, { setBindGroup() {}, dispatchWorkgroups() {} });
}
