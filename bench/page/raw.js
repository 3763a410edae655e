/** Waits for a staging buffer's values, and leaves it ready for another copy. @param {GPUBuffer} staging */
export async function readStaging(staging, Values = Float32Array) {
  await staging.mapAsync(GPUMapMode.READ);
  const values = new Values(staging.getMappedRange().slice());
  staging.unmap();
  return values;
}

/** Hand-written WebGPU, on a device of its own. */
export class Raw {
  static async open() {
    const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
    const { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupStorageSize } = adapter.limits;
    return new Raw(
      await adapter.requestDevice({
        requiredLimits: { maxBufferSize, maxStorageBufferBindingSize, maxComputeWorkgroupStorageSize },
      }),
    );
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
   * A trial whose runs are gathered into one pass, as a careful author would. A step's buffers are by binding.
   * @param {{ source: string, entry?: string, buffers: Record<number, GPUBuffer>, workgroups: number[] }[]} steps
   */
  repeated(steps) {
    const { device } = this;
    const pipelines = new Map();
    const dispatches = steps.map(({ source: code, entry: entryPoint, buffers, workgroups }) => {
      const pipeline =
        pipelines.get(entryPoint + code) ??
        device.createComputePipeline({
          layout: "auto",
          compute: { module: device.createShaderModule({ code }), entryPoint },
        });
      pipelines.set(entryPoint + code, pipeline);
      const entries = Object.entries(buffers).map(([binding, buffer]) => ({ binding, resource: { buffer } }));
      return {
        pipeline,
        workgroups,
        group: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }),
      };
    });
    let runs = 0;
    const submit = () =>
      this.submit((encoder) => {
        const pass = encoder.beginComputePass();
        for (; runs > 0; runs--) {
          for (const { pipeline, group, workgroups } of dispatches) {
            pass.setPipeline(pipeline);
            pass.setBindGroup(0, group);
            pass.dispatchWorkgroups(...workgroups);
          }
        }
        pass.end();
      });
    return {
      // Submitting now and then lets the GPU start while the rest is encoded.
      run: () => ++runs * steps.length >= 64 && submit(),
      wait: () => {
        submit();
        return this.queue.onSubmittedWorkDone();
      },
    };
  }

  /** @param {GPUBuffer} buffer */
  async read(buffer, Values = Float32Array) {
    const staging = this.staging(buffer.size);
    this.submit((encoder) => encoder.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size));
    return readStaging(staging, Values);
  }

  freeAll() {
    for (const buffer of this.buffers.splice(0)) buffer.destroy();
  }
}
