import { assert, equal, eventually, floats, ofAdapter, ofWebGpu, pageTest } from "./kit.js";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs body while mappings stay pending, and gives it a count of empty submits and a way to end them. */
async function withSlowMaps(gpu, body) {
  const { mapAsync } = GPUBuffer.prototype;
  const { queue } = gpu.device;
  const { promise, resolve } = Promise.withResolvers();
  let nudges = 0;
  GPUBuffer.prototype.mapAsync = function (...args) {
    return mapAsync.apply(this, args).then(() => promise);
  };
  queue.submit = (buffers) => {
    if (buffers.length === 0) nudges++;
    GPUQueue.prototype.submit.call(queue, buffers);
  };
  try {
    await body(() => nudges, resolve);
  } finally {
    GPUBuffer.prototype.mapAsync = mapAsync;
    resolve();
  }
}

async function settledBuffer(gpu) {
  const buffer = await gpu.upload(floats(1, 2));
  await gpu.synchronize();
  return buffer;
}

async function nudgesWhileItWaits(gpu) {
  const buffer = await settledBuffer(gpu);
  await withSlowMaps(gpu, async (nudges, finish) => {
    gpu.clear(await gpu.alloc({ type: "f32", length: 1 }));
    gpu.flush();
    await pause(30);
    equal(nudges(), 0);

    const pending = gpu.readback(buffer);
    await eventually("it is nudged", () => nudges() >= 5);
    await pause(300);
    const early = nudges();
    await pause(300);
    assert(nudges() - early < 20, "it does not back off");
    finish();
    equal(await pending, [1, 2]);
    const last = nudges();
    await pause(100);
    equal(nudges(), last);
  });
}

ofWebGpu(pageTest)("the queue is nudged while a readback waits, and only then", nudgesWhileItWaits);

ofAdapter(pageTest)("an adapter that is no software is nudged from messages at first", async () => {
  const device = await (await navigator.gpu.requestAdapter()).requestDevice();
  Object.defineProperty(device, "adapterInfo", { value: {} });
  const gpu = await weft.init({ device });
  const { postMessage } = MessagePort.prototype;
  let messages = 0;
  MessagePort.prototype.postMessage = function (...args) {
    messages++;
    postMessage.apply(this, args);
  };
  try {
    await nudgesWhileItWaits(gpu);
    const last = messages;
    await pause(30);
    assert(last > 0 && messages === last, `${last} messages, and then ${messages}`);
  } finally {
    MessagePort.prototype.postMessage = postMessage;
    await gpu.dispose();
  }
});

ofWebGpu(pageTest)("a hidden tab is not nudged, and still gets its result", async (gpu) => {
  const buffer = await settledBuffer(gpu);
  Object.defineProperty(document, "hidden", { value: true, configurable: true });
  try {
    await withSlowMaps(gpu, async (nudges, finish) => {
      const pending = gpu.readback(buffer);
      await pause(30);
      finish();
      equal([await pending, nudges()], [[1, 2], 0]);
    });
  } finally {
    delete document.hidden;
  }
});
