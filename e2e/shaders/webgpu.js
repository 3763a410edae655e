// Runs the test's jobs on the browser's own WebGPU, with nothing of Weft's in between.
const device = await (await navigator.gpu.requestAdapter()).requestDevice();
const cellBytes = Number(new URL(import.meta.url).search.slice(1));
const { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;

async function run({ Source, Input, OutputWords, Workgroups }) {
  const module = device.createShaderModule({ code: Source });
  const problem = (await module.getCompilationInfo()).messages.find(({ type }) => type === "error");
  if (problem) throw new Error(`${problem.lineNum}:${problem.linePos}: ${problem.message}`);
  const layout = device.createBindGroupLayout({
    entries: ["read-only-storage", "storage", "storage"].map((type, binding) => ({
      binding,
      visibility: GPUShaderStage.COMPUTE,
      buffer: { type },
    })),
  });
  const pipeline = await device.createComputePipelineAsync({
    layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
    compute: { module },
  });
  const input = device.createBuffer({ size: 4 * Input.length, usage: STORAGE | COPY_DST });
  const output = device.createBuffer({ size: 4 * OutputWords, usage: STORAGE | COPY_SRC });
  const cells = device.createBuffer({ size: cellBytes, usage: STORAGE });
  const staging = device.createBuffer({ size: output.size, usage: MAP_READ | COPY_DST });
  device.queue.writeBuffer(input, 0, new Uint32Array(Input));
  const entries = [input, output, cells].map((buffer, binding) => ({ binding, resource: { buffer } }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout, entries }));
  pass.dispatchWorkgroups(...Workgroups);
  pass.end();
  encoder.copyBufferToBuffer(output, 0, staging, 0, output.size);
  device.queue.submit([encoder.finish()]);
  await staging.mapAsync(GPUMapMode.READ);
  return [...new Uint32Array(staging.getMappedRange())];
}

for (const job of await (await fetch("/jobs.json")).json()) {
  await harness.report(
    await run(job).then(
      (Output) => ({ Output }),
      (error) => ({ Failure: String(error) }),
    ),
  );
}
