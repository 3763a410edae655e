/** Hand-written WebGPU, on a device of its own. */
export class Raw {
  static async open() {
    const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    return new Raw(await adapter.requestDevice({ requiredLimits: { maxBufferSize, maxStorageBufferBindingSize } }));
  }

  /** @param {GPUDevice} device */
  constructor(device) {
    this.device = device;
    this.queue = device.queue;
    /** @type {GPUBuffer[]} */
    this.buffers = [];
  }

  /** @param {number | ArrayBufferView} contents A size in bytes, or data. */
  buffer(
    contents,
    usage = GPUBufferUsage.STORAGE | GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST,
  ) {
    const size = typeof contents === "number" ? contents : contents.byteLength;
    const buffer = this.device.createBuffer({
      size,
      usage,
      mappedAtCreation: (usage & GPUBufferUsage.MAP_WRITE) !== 0,
    });
    if (typeof contents !== "number") this.queue.writeBuffer(buffer, 0, contents);
    this.buffers.push(buffer);
    return buffer;
  }

  /** @param {number} size */
  staging(size) {
    return this.buffer(size, GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST);
  }

  /**
   * Returns a pipeline and its one bind group. A uniform's offset is dynamic.
   * @param {string} code
   * @param {[type: GPUBufferBindingType, buffer: GPUBuffer, size?: number][]} bindings
   */
  kernel(code, bindings) {
    const { device } = this;
    const layout = device.createBindGroupLayout({
      entries: bindings.map(([type], binding) => ({
        binding,
        visibility: GPUShaderStage.COMPUTE,
        buffer: { type, hasDynamicOffset: type === "uniform" },
      })),
    });
    return {
      pipeline: device.createComputePipeline({
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module: device.createShaderModule({ code }) },
      }),
      group: device.createBindGroup({
        layout,
        entries: bindings.map(([, buffer, size], binding) => ({ binding, resource: { buffer, size } })),
      }),
    };
  }

  /** @param {(encoder: GPUCommandEncoder) => void} record */
  submit(record) {
    const encoder = this.device.createCommandEncoder();
    record(encoder);
    this.queue.submit([encoder.finish()]);
  }

  /**
   * A trial whose runs are gathered into one pass, as a careful author would.
   * @param {ReturnType<Raw["kernel"]>} kernel
   * @param {[number, number?]} workgroups
   */
  repeated({ pipeline, group }, workgroups) {
    let runs = 0;
    return {
      run: () => void runs++,
      wait: () => {
        this.submit((encoder) => {
          const pass = encoder.beginComputePass();
          pass.setPipeline(pipeline);
          pass.setBindGroup(0, group);
          for (; runs > 0; runs--) pass.dispatchWorkgroups(...workgroups);
          pass.end();
        });
        return this.queue.onSubmittedWorkDone();
      },
    };
  }

  /** @param {GPUBuffer} buffer */
  async read(buffer) {
    const staging = this.staging(buffer.size);
    this.submit((encoder) => encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size));
    await staging.mapAsync(GPUMapMode.READ);
    return new Float32Array(staging.getMappedRange().slice());
  }

  freeAll() {
    for (const buffer of this.buffers.splice(0)) buffer.destroy();
  }
}
