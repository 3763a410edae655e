// Runs the test's jobs on the CPU device as a page has it, where the browser's own engine runs the kernels.
import { init } from "/dist/weft-kernels.mjs";

const gpu = await init({ backend: "cpu" });

async function run({ Source, Input, OutputWords, Workgroups }) {
  const kernel = await gpu.compile(Source);
  const args = { input: new Uint32Array(Input), output: await gpu.alloc({ type: "u32", length: OutputWords }) };
  if (kernel.types.Cell) args.cells = await gpu.alloc({ type: kernel.types.Cell, length: OutputWords });
  await gpu.dispatch(kernel, args, { workgroups: Workgroups });
  return [...(await gpu.readback(args.output))];
}

for (const job of await (await fetch("/jobs.json")).json()) {
  await harness.report(
    await run(job).then(
      (Output) => ({ Output }),
      (error) => ({ Failure: String(error) }),
    ),
  );
}
