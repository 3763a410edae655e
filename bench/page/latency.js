// The row that shows how soon a readback notices that the GPU has finished.
import { startRaw } from "./contenders.js";
import { measure, reading } from "./measure.js";
import { readStaging } from "./raw.js";

const workMs = 0.5;
const threads = 64;
// The loop converges on this, once it has a hundred rounds or so.
const limit = 4;
const source = `
  @group(0) @binding(0) var<storage, read_write> x: array<f32>;
  @group(0) @binding(1) var<storage, read> rounds: u32;
  @compute @workgroup_size(${threads})
  fn main(@builtin(local_invocation_index) i: u32) {
    var v = vec4f(f32(i), 1.0, 2.0, 3.0);
    for (var turn = 0u; turn < rounds; turn++) { v = v * 0.5 + v.yzwx * 0.25 + 1.0; }
    x[i] = v.x;
  }`;

/** Finds the rounds for which the kernel takes workMs, from dispatches that run back to back. */
async function calibrate(note) {
  const raw = await startRaw();
  const buffers = [raw.buffer(4 * threads), raw.buffer(4)];
  const trial = raw.repeated([{ source, buffers, workgroups: [1] }]);
  const time = async (rounds) => {
    raw.queue.writeBuffer(buffers[1], 0, Uint32Array.of(rounds));
    const [{ ms }] = await measure([trial], { batchMs: 80, rounds: 1 });
    return ms;
  };
  let rounds = 1000;
  for (let i = 0; i < 3; i++) rounds = Math.max(100, Math.round((rounds * workMs) / (await time(rounds))));
  await note(`The kernel for ${workMs} ms of work took ${(await time(rounds)).toFixed(2)} ms.`);
  return Uint32Array.of(rounds);
}

/** @param {(text: string) => Promise<unknown>} note */
export function readbackAfterWork(note) {
  return {
    name: `readback after ${workMs} ms of work`,
    async "Weft, plain"({ gpu, shared }) {
      shared.rounds ??= await calibrate(note);
      const kernel = await gpu.compile(source);
      const x = await gpu.alloc({ type: "f32", length: threads });
      const rounds = await gpu.upload(shared.rounds);
      const run = () => {
        gpu.dispatch(kernel, { x, rounds }, { workgroups: 1 });
        return gpu.readback(x);
      };
      return reading(run, threads - 1, limit);
    },
    async "Hand-written"({ raw, shared }) {
      shared.rounds ??= await calibrate(note);
      const x = raw.buffer(4 * threads);
      const staging = raw.staging(x.size);
      const { pipeline, group } = raw.kernel(source, [
        ["storage", x],
        ["read-only-storage", raw.buffer(shared.rounds)],
      ]);
      const run = () => {
        raw.submit((encoder) => {
          const pass = encoder.beginComputePass();
          pass.setPipeline(pipeline);
          pass.setBindGroup(0, group);
          pass.dispatchWorkgroups(1);
          pass.end();
          encoder.copyBufferToBuffer(x, 0, staging, 0, x.size);
        });
        return readStaging(staging);
      };
      return reading(run, threads - 1, limit);
    },
  };
}
