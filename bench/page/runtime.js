// The rows that measure the runtime: dispatches, latency and transfers.
import { np, tf } from "./contenders.js";
import { readbackAfterWork } from "./latency.js";
import { expect, noise, reading } from "./measure.js";
import { readStaging } from "./raw.js";

const addSource = `
  struct Params { amount: f32 }
  @group(0) @binding(0) var<storage, read_write> x: array<f32>;
  @group(0) @binding(1) var<uniform> params: Params;
  @compute @workgroup_size(64)
  fn main(@builtin(global_invocation_id) id: vec3u) {
    if (id.x < arrayLength(&x)) { x[id.x] = x[id.x] * 0.5 + params.amount; }
  }`;

const tiny = 50;
const steps = 1000;
// Halving and adding 0, 1, 2 … 999 ends here, wherever it started.
const afterSteps = 2 * (steps - 2);

/** @param {boolean} awaited */
function tinyDispatches(awaited) {
  const row = {
    name: `1000 tiny dispatches, ${awaited ? "each awaited" : "not awaited"}`,
    async "Weft, plain"({ gpu }) {
      const [add, x] = [await gpu.compile(addSource), await gpu.alloc({ type: "f32", length: tiny })];
      return {
        async run() {
          for (let amount = 0; amount < steps; amount++) {
            const accepted = gpu.dispatch(add, { x, params: { amount } }, { threads: tiny });
            if (awaited) await accepted;
          }
          await gpu.synchronize();
        },
        check: async () => expect((await gpu.readback(x))[tiny - 1], afterSteps),
      };
    },
    "Hand-written"({ raw }) {
      const [x, ring, amounts] = [raw.buffer(4 * tiny), raw.buffer(256 * steps), new Float32Array(64 * steps)];
      const { pipeline, group } = raw.kernel(addSource, [
        ["storage", x],
        ["uniform", ring, 4],
      ]);
      const offset = new Uint32Array(1);
      return {
        run() {
          raw.submit((encoder) => {
            const pass = encoder.beginComputePass();
            pass.setPipeline(pipeline);
            for (let i = 0; i < steps; i++) {
              amounts[64 * i] = i;
              offset[0] = 256 * i;
              pass.setBindGroup(0, group, offset, 0, 1);
              pass.dispatchWorkgroups(1);
            }
            pass.end();
            raw.queue.writeBuffer(ring, 0, amounts);
          });
          return raw.queue.onSubmittedWorkDone();
        },
        check: async () => expect((await raw.read(x))[tiny - 1], afterSteps),
      };
    },
  };
  return row;
}

const roundTrip = {
  name: "tiny dispatch and readback",
  async "Weft, plain"({ gpu }) {
    const [add, x] = [await gpu.compile(addSource), await gpu.upload(new Float32Array(tiny).fill(2))];
    const run = () => {
      gpu.dispatch(add, { x, params: { amount: 1 } }, { threads: tiny });
      return gpu.readback(x);
    };
    return reading(run, tiny - 1, 2);
  },
  "Hand-written"({ raw }) {
    const [x, params, staging] = [raw.buffer(new Float32Array(tiny).fill(2)), raw.buffer(4), raw.staging(4 * tiny)];
    const { pipeline, group } = raw.kernel(addSource, [
      ["storage", x],
      ["uniform", params],
    ]);
    const run = () => {
      raw.queue.writeBuffer(params, 0, new Float32Array([1]));
      raw.submit((encoder) => {
        const pass = encoder.beginComputePass();
        pass.setPipeline(pipeline);
        pass.setBindGroup(0, group, [0]);
        pass.dispatchWorkgroups(1);
        pass.end();
        encoder.copyBufferToBuffer(x, 0, staging, 0, x.size);
      });
      return readStaging(staging);
    };
    return reading(run, tiny - 1, 2);
  },
  "jax-js"() {
    // jax-js would fold an array of equal values into a constant.
    const x = np.array(new Float32Array(tiny).fill(1, 1));
    return reading(
      () => x.ref.add(1).data(),
      tiny - 1,
      2,
      () => x.dispose(),
    );
  },
  "TF.js"() {
    const [x, one] = [tf.ones([tiny]), tf.scalar(1)];
    const run = async () => {
      const y = tf.add(x, one);
      const values = await y.data();
      y.dispose();
      return values;
    };
    return reading(run, tiny - 1, 2);
  },
};

function transfers(length, note) {
  const mebibytes = (4 * length) / 2 ** 20;
  const rate = { work: (4 * length) / 1e6, unit: "GB/s" };
  let cached;
  const source = () => {
    cached ??= noise(length);
    return cached;
  };
  const checkAll = (values) => {
    const wrong = source().findIndex((value, i) => values[i] !== value);
    if (wrong >= 0) throw new Error(`element ${wrong} is wrong`);
  };
  /** Wraps a run, to note the most that the wasm memory grew during any one. */
  const watchingHeap = (gpu, what, transfer) => {
    let most = 0;
    return {
      async run() {
        const before = gpu.stats().wasmBytes;
        await transfer();
        most = Math.max(most, gpu.stats().wasmBytes - before);
      },
      dispose: () => note(`The wasm memory grew by at most ${most} bytes during a ${what}.`),
    };
  };
  const chunks = 16;
  const chunkLength = length / chunks;
  return [
    {
      name: `upload ${mebibytes} MiB (hand-written: writeBuffer)`,
      ...rate,
      "Weft, plain"({ gpu }) {
        let buffer;
        const upload = async () => {
          buffer?.dispose();
          buffer = await gpu.upload(source());
          await gpu.synchronize();
        };
        return { ...watchingHeap(gpu, "bulk upload", upload), check: async () => checkAll(await gpu.readback(buffer)) };
      },
      "Hand-written"({ raw }) {
        const buffer = raw.buffer(4 * length);
        return {
          run() {
            raw.queue.writeBuffer(buffer, 0, source());
            return raw.queue.onSubmittedWorkDone();
          },
          check: async () => checkAll(await raw.read(buffer)),
        };
      },
    },
    {
      name: `read ${mebibytes} MiB into an array (hand-written: kept staging)`,
      ...rate,
      async "Weft, plain"({ gpu }) {
        const [buffer, into] = [await gpu.upload(source()), new Float32Array(length)];
        const read = () => gpu.readback(buffer, { into });
        return { ...watchingHeap(gpu, "bulk readback", read), check: async () => checkAll(into) };
      },
      "Hand-written"({ raw }) {
        const [buffer, into] = [raw.buffer(source()), new Float32Array(length)];
        const stagings = Array.from({ length: chunks }, () => raw.staging(4 * chunkLength));
        const readChunk = async (staging, i) => {
          raw.submit((encoder) => encoder.copyBufferToBuffer(buffer, i * staging.size, staging, 0, staging.size));
          await staging.mapAsync(GPUMapMode.READ);
          into.set(new Float32Array(staging.getMappedRange()), i * chunkLength);
          staging.unmap();
        };
        return { run: () => Promise.all(stagings.map(readChunk)), check: async () => checkAll(into) };
      },
    },
    {
      name: `upload, add and read back ${mebibytes} MiB`,
      async "Weft, plain"({ gpu }) {
        const add = await gpu.compile(addSource);
        const run = async () => {
          const x = await gpu.upload(source());
          gpu.dispatch(add, { x, params: { amount: 1 } }, { threads: length });
          const values = gpu.readback(x);
          x.dispose();
          return values;
        };
        return reading(run, length - 1, source()[length - 1] / 2 + 1);
      },
      "jax-js": () => reading(() => np.array(source()).add(1).data(), length - 1, source()[length - 1] + 1),
      "TF.js"() {
        const run = async () => {
          const y = tf.tidy(() => tf.add(tf.tensor1d(source()), 1));
          const values = await y.data();
          y.dispose();
          return values;
        };
        return reading(run, length - 1, source()[length - 1] + 1);
      },
    },
  ];
}

function longKernel(threads, rounds) {
  const source = `
    @group(0) @binding(0) var<storage, read_write> x: array<f32>;
    @compute @workgroup_size(256)
    fn main(@builtin(global_invocation_id) id: vec3u) {
      if (id.x >= arrayLength(&x)) { return; }
      var v = vec4f(f32(id.x), 1.0, 2.0, 3.0);
      for (var i = 0; i < ${rounds}; i++) { v = v * 0.5 + v.yzwx * 0.25 + 1.0; }
      x[id.x] = v.x;
    }`;
  return {
    name: "a long user kernel",
    // The differences here are as small as the wait at the end of a usual batch.
    patience: 4,
    async "Weft, plain"({ gpu }) {
      const [kernel, x] = [await gpu.compile(source), await gpu.alloc({ type: "f32", length: threads })];
      return {
        run: () => gpu.dispatch(kernel, { x }, { threads }),
        wait: () => gpu.synchronize(),
        check: async () => expect((await gpu.readback(x))[threads - 1], 4),
      };
    },
    "Hand-written"({ raw }) {
      const x = raw.buffer(4 * threads);
      return {
        ...raw.repeated([{ source, buffers: [x], workgroups: [Math.ceil(threads / 256)] }]),
        check: async () => expect((await raw.read(x))[threads - 1], 4),
      };
    },
  };
}

function soak(dispatches, note) {
  return {
    name: `soak: ${dispatches.toLocaleString("en")} dispatches, an allocation every 10`,
    once: true,
    async "Weft, plain"(open) {
      const { gpu } = await open();
      const add = await gpu.compile(addSource);
      const samples = [];
      let elapsed = 0;
      for (let part = 0; part < 10; part++) {
        const start = performance.now();
        for (let i = 0; i < dispatches / 100; i++) {
          const x = await gpu.alloc({ type: "f32", length: 1 + ((i * 37) % 4000) });
          for (let j = 0; j < 10; j++) await gpu.dispatch(add, { x, params: { amount: 1 } }, { threads: 1 });
          if (i === 0) expect((await gpu.readback(x))[0], 2 - 2 ** -9, 0);
          x.dispose();
        }
        await gpu.synchronize();
        elapsed += performance.now() - start;
        gc();
        await new Promise((resolve) => setTimeout(resolve, 20));
        gc();
        const { wasmBytes, liveBytes, pooledBytes } = gpu.stats();
        samples.push([wasmBytes, performance.memory.usedJSHeapSize, liveBytes + pooledBytes]);
      }
      for (const [i, what] of ["wasm memory", "JS heap", "GPU memory"].entries()) {
        const [second, last] = [samples[1][i], samples[9][i]].map((bytes) => (bytes / 2 ** 20).toFixed(1));
        note(`Soak, ${what}: ${second} MiB after a fifth of the run, ${last} MiB at its end.`);
      }
      return { ms: elapsed };
    },
  };
}

/** @param {boolean} quick @param {(text: string) => void} note */
export function runtimeRows(quick, note) {
  return [
    tinyDispatches(false),
    tinyDispatches(true),
    roundTrip,
    readbackAfterWork(note),
    ...transfers(quick ? 2 ** 18 : 2 ** 24, note),
    // The thread count fills no whole number of workgroups, so Weft runs its guarded entry point.
    quick ? longKernel(1000, 100) : longKernel(4_000_001, 4000),
    soak(quick ? 10_000 : 1_000_000, note),
  ];
}
