// Plays the batches that Go has recorded, straight from its memory. It decides nothing: the format
// is that of internal/driver/browser/relay.go, which also says why it exists.

import { Nudger } from "./nudge.ts";

// The values of driver.Op.
const setPipeline = 0;
const setBindGroup = 1;
const dispatch = 2;
const dispatchIndirect = 3;
const copy = 4;
const clear = 5;

// GPUMapMode.READ, which is no global where WebGPU comes from a package.
const mapForReading = 1;

/** Tells Go that a batch has finished: with nothing, with a GPUError, or with a rejection. */
type Finished = (ticket: number, rejected: boolean, problem: unknown) => void;

export function createRelay(memory: () => ArrayBuffer, finished: Finished) {
  const objects: unknown[] = [undefined];
  const nudger = new Nudger();

  function encode(encoder: GPUCommandEncoder, script: Float64Array, offsets: Uint32Array): number {
    let pass: GPUComputePassEncoder | undefined;
    let at = 0;
    for (; at < script.length; at += 6) {
      const op = script[at] as number;
      const a = script[at + 1] as number;
      const b = script[at + 2] as number;
      const c = script[at + 3] as number;
      const d = script[at + 4] as number;
      if (op < 0) break;
      if (op > dispatchIndirect) {
        pass?.end();
        pass = undefined;
        const size = script[at + 5] as number;
        if (op === copy) encoder.copyBufferToBuffer(objects[a] as GPUBuffer, b, objects[c] as GPUBuffer, d, size);
        else if (op === clear) encoder.clearBuffer(objects[c] as GPUBuffer, d, size);
        continue;
      }
      pass ??= encoder.beginComputePass();
      if (op === setPipeline) pass.setPipeline(objects[a] as GPUComputePipeline);
      else if (op === setBindGroup) pass.setBindGroup(b, objects[a] as GPUBindGroup, offsets, c, d);
      else if (op === dispatch) pass.dispatchWorkgroups(a, b, c);
      else pass.dispatchWorkgroupsIndirect(objects[a] as GPUBuffer, b);
    }
    pass?.end();
    return at;
  }

  function play(
    ticket: number,
    device: GPUDevice,
    software: boolean,
    scriptAddress: number,
    scriptLength: number,
    offsetsAddress: number,
    offsetsLength: number,
    ring: GPUBuffer,
    ringAddress: number,
    ringLength: number,
    // The error scopes of earlier calls, whose failure this batch is to report.
    scopes: Promise<GPUError | null>[] = [],
  ): void {
    const heap = memory();
    // An empty slice's address need not be aligned.
    const script = new Float64Array(heap, scriptLength && scriptAddress, scriptLength);
    const waits: Promise<unknown>[] = [];
    const { queue } = device;
    let at: number;
    device.pushErrorScope("validation");
    try {
      const encoder = device.createCommandEncoder();
      at = encode(encoder, script, new Uint32Array(heap, offsetsLength && offsetsAddress, offsetsLength));
      if (ringLength > 0) queue.writeBuffer(ring, 0, heap, ringAddress, ringLength);
      queue.submit([encoder.finish()]);
    } finally {
      scopes.push(device.popErrorScope());
    }
    let reading = false;
    for (; at < script.length; at += 6) {
      const mode = script[at + 2] as number;
      reading ||= mode === mapForReading;
      waits.push((objects[script[at + 1] as number] as GPUBuffer).mapAsync(mode, 0, script[at + 3]));
    }
    if (waits.length === 0) waits.push(queue.onSubmittedWorkDone());
    const all = Promise.all([Promise.all(scopes), ...waits]);
    if (reading) nudger.until(queue, all, software);
    all.then(
      ([problems]) => finished(ticket, false, problems.find(Boolean)),
      (reason: unknown) => finished(ticket, true, reason),
    );
  }

  function read(buffer: GPUBuffer, to: Uint8Array, size: number): void {
    to.set(new Uint8Array(buffer.getMappedRange(0, (size + 3) & ~3), 0, size));
    buffer.unmap();
  }

  function write(device: GPUDevice, buffer: GPUBuffer, from: Uint8Array, size: number): void {
    new Uint8Array(buffer.getMappedRange(0, (size + 3) & ~3)).set(from);
    // The scope only keeps the console quiet: the copy that follows reports a buffer that has failed.
    device.pushErrorScope("validation");
    buffer.unmap();
    device.popErrorScope().catch(() => undefined);
  }

  return { objects, play, read, write, nudger };
}
