import {
  assert,
  equal,
  eventually,
  floats,
  gcTest,
  Halves,
  hasTensors,
  ofAdapter,
  ofWebGpu,
  range,
  rejects,
  scaleSource,
  test,
  throws,
} from "./kit.js";

test("every typed array comes back as it went", async (gpu) => {
  const classes = [Float32Array, Halves, Int32Array, Uint32Array, Int8Array, Uint8Array, Int16Array, Uint16Array];
  for (const Class of classes) {
    for (const length of [0, 1, 3, 5001]) {
      const data = new Class(range(length, (i) => i % 100));
      const buffer = await gpu.upload(data);
      equal([buffer.length, buffer.byteLength, buffer.kind], [length, data.byteLength, "storage"]);
      assert(buffer.gpu === gpu);
      equal(await gpu.readback(buffer), data);
    }
  }
  const bytes = new Uint8Array([1, 2, 3, 4, 5]);
  equal(await gpu.readback(await gpu.upload(bytes.buffer)), bytes);
  equal(await gpu.readback(await gpu.upload(new DataView(bytes.buffer, 1, 3))), [2, 3, 4]);
});

test("six bytes, an odd offset, and a write to the middle", async (gpu) => {
  const buffer = await gpu.upload(new Uint16Array([9, 1, 2, 3, 9]).subarray(1, 4));
  await gpu.write(buffer, [7], { offset: 1 });
  equal(await gpu.readback(buffer), new Uint16Array([1, 7, 3]));
  equal(await gpu.readback(buffer, { offset: 1, length: 1 }), [7]);
  const sum = await gpu.compile(`@group(0) @binding(0) var<storage, read_write> words: array<u32>;
    @compute @workgroup_size(1) fn main() { words[0] = (words[0] >> 16u) + words[1] + arrayLength(&words); }`);
  await gpu.dispatch(sum, { words: buffer }, { threads: 1 });
  equal(await gpu.readback(buffer), [12, 0, 3]);
  const bytes = await gpu.upload(new Uint8Array(range(9)).subarray(3));
  await gpu.copy(bytes, bytes, { fromOffset: 1, toOffset: 2, length: 3 });
  equal(await gpu.readback(bytes), [3, 4, 4, 5, 6, 8]);
});

test("64-bit data is converted only on request", async (gpu) => {
  await rejects(gpu.upload(new Float64Array(1)), "argument", '{ type: "f32" }');
  await rejects(gpu.upload(new BigInt64Array(1)), "argument", '{ type: "i32" }');
  await rejects(gpu.upload([1]), "argument", "needs a type");
  equal(await gpu.readback(await gpu.upload(new Float64Array([0.5]), { type: "f32" })), floats(0.5));
  equal(await gpu.readback(await gpu.upload(new BigInt64Array([-3n]), { type: "i32" })), new Int32Array([-3]));
  equal(await gpu.readback(await gpu.upload(floats(1.5), { type: "f16" })), new Halves([1.5]));
  await rejects(gpu.upload(new BigUint64Array([1n << 40n]), { type: "u32" }), "argument", "cannot hold");
  await rejects(gpu.upload([1, -1], { type: "u32" }), "argument", "data[1] is -1");
  await rejects(gpu.write(await gpu.upload(floats(1)), new Uint8Array(1)), "argument", "new Float32Array");
});

test("every f16 is read, written and rounded exactly", async (gpu) => {
  const bits = new Uint16Array(range(2 ** 16));
  const buffer = await gpu.upload(bits.buffer, { type: "f16" });
  const values = await gpu.readback(buffer);
  const known = [1, 0x3ff, 0x400, 0x3c00, 0xc100, 0x7bff, 0x7c00, 0xfc00, 0x7c01].map((at) => values[at]);
  equal(known, [2 ** -24, 1023 * 2 ** -24, 2 ** -14, 1, -2.5, 65504, 1 / 0, -1 / 0, Number.NaN]);
  const bitsOf = async (numbers) =>
    gpu.readback(await gpu.upload(numbers, { type: "f16" }), { into: new Uint16Array(numbers.length) });
  equal(
    await bitsOf([...values]),
    bits.map((bit) => (Number.isNaN(values[bit]) ? 0x7e00 : bit)),
  );
  const between = (share) => range(0x7bff, (i) => values[i] + share * (values[i + 1] - values[i]));
  equal(await bitsOf(between(0.499999)), bits.slice(0, 0x7bff));
  equal(await bitsOf(between(0.500001)), bits.slice(1, 0x7c00));
  equal(
    await bitsOf(between(0.5)),
    range(0x7bff, (i) => i + (i % 2)),
  );
  equal(await bitsOf([65519.9, 65520, -1e-30]), [0x7bff, 0x7c00, 0x8000]);
  await gpu.write(buffer, values.subarray(0x3c00, 0x3c01));
  equal(await gpu.readback(buffer, { length: 2 }), [1, 2 ** -24]);
});

test("vectors and matrices", async (gpu) => {
  equal(
    await gpu.readback(await gpu.upload([[1, 2, 3], floats(4, 5, 6)], { type: "vec3f" })),
    floats(1, 2, 3, 0, 4, 5, 6, 0),
  );
  equal((await gpu.upload(range(8), { type: "vec4<u32>" })).length, 2);
  equal(await gpu.readback(await gpu.upload([range(6)], { type: "mat2x3f" })), [0, 1, 2, 0, 3, 4, 5, 0]);
  await rejects(gpu.upload(range(12), { type: "vec3f" }), "argument", "stride of 16");
  await rejects(gpu.upload(floats(1, 2, 3), { type: "vec2f" }), "argument", "stride is 8");
  await rejects(gpu.alloc({ type: "float", length: 1 }), "argument", '"float" is not a type');
});

test("a call copies the caller's data before it returns", async (gpu) => {
  for (const length of [2, 50_000, 3_000_000]) {
    const data = new Int32Array(length).fill(1);
    const uploading = gpu.upload(data);
    data.fill(2);
    const buffer = await uploading;
    const first = gpu.readback(buffer);
    gpu.write(buffer, data);
    data.fill(3);
    const second = gpu.readback(buffer);
    buffer.dispose();
    assert((await first).every((n) => n === 1) && (await second).every((n) => n === 2));
  }
});

test("memory that can be resized works in every call that takes bytes", async (gpu) => {
  // A page that is not isolated has no global by this name.
  const Shared = new WebAssembly.Memory({ initial: 0, maximum: 1, shared: true }).buffer.constructor;
  const scale = await gpu.compile(scaleSource);
  for (const Memory of [ArrayBuffer, Shared]) {
    for (const length of [1, 300, 20_000, 100_000, 1_200_000]) {
      const filled = (value) => new Float32Array(new Memory(4 * length, { maxByteLength: 8 * length })).fill(value);
      const holds = async (source, value) => {
        const into = await gpu.readback(source, { into: filled(0) });
        assert(
          into.every((n) => n === value),
          `${length} of ${Memory.name} are not ${value}`,
        );
      };
      const y = await gpu.upload(filled(1));
      await holds(y, 1);
      await gpu.write(y, filled(2));
      await holds(y, 2);
      await gpu.write(y, filled(3).buffer);
      await holds(y, 3);
      await gpu.dispatch(scale, { x: filled(2), y, params: { factor: 2 } }, { threads: length });
      await holds(y, 4);
      if (!hasTensors) continue;
      await holds(gpu.tensor(filled(5)), 5);
      const saved = await gpu.saveNpy(gpu.tensor(y));
      const file = new Memory(saved.length, { maxByteLength: 2 * saved.length });
      new Uint8Array(file).set(saved);
      await holds(gpu.loadNpy(file), 4);
    }
  }
  await gpu.synchronize();

  const buffer = await gpu.upload(floats(1, 2));
  const [grown, shrunk] = range(2, () => new ArrayBuffer(8, { maxByteLength: 16 }));
  const reads = [grown, shrunk].map((into) => gpu.readback(buffer, { into }));
  grown.resize(12);
  shrunk.resize(4);
  await rejects(reads[1], "argument", "resized");
  equal(new Float32Array(await reads[0]), [1, 2, 0]);
});

test("100 readbacks in flight", async (gpu) => {
  const buffer = await gpu.alloc({ type: "u32", length: 1 });
  const reads = range(100, (i) => {
    gpu.write(buffer, [i]);
    return gpu.readback(buffer);
  });
  equal(
    await Promise.all(reads),
    range(100, (i) => [i]),
  );
});

test("bulk data stays out of the wasm heap", async (gpu) => {
  const data = new Uint32Array(20_000_001).map((_, i) => i);
  const into = new Uint32Array(data.length);
  await gpu.synchronize();
  const before = gpu.stats().wasmBytes;
  assert((await gpu.readback(await gpu.upload(data), { into })) === into);
  assert(into.every((n, i) => n === i));
  assert(gpu.stats().wasmBytes - before < 2 ** 20);
});

test("into and signal", async (gpu) => {
  const buffer = await gpu.upload(floats(1, 2));
  equal(await gpu.readback(buffer, { into: floats(9, 9, 9) }), [1, 2, 9]);
  await rejects(gpu.readback(buffer, { into: floats(9) }), "argument", "4 bytes");

  const into = floats(9, 9);
  const controller = new AbortController();
  const aborted = gpu.readback(buffer, { into, signal: controller.signal }).catch((reason) => reason);
  controller.abort("enough");
  equal(await aborted, "enough");
  await gpu.synchronize();
  equal(into, [9, 9]);

  const detached = gpu.readback(buffer, { into });
  structuredClone(into.buffer, { transfer: [into.buffer] });
  await rejects(detached, "argument", "detached");
  equal(await gpu.readback(buffer), [1, 2]);
});

test("a disposed buffer is refused, and its memory reused", async (gpu) => {
  const buffer = await gpu.upload(new Float32Array(1000).fill(1), { label: "old" });
  buffer[Symbol.dispose ?? Symbol.for("Symbol.dispose")]();
  buffer.dispose();
  await rejects(gpu.readback(buffer), "disposed", "'old'");
  throws(() => buffer.raw, "disposed");
  equal([gpu.stats().liveBytes, gpu.stats().pooledBytes], [0, 4096]);
  equal(await gpu.readback(await gpu.alloc({ type: "f32", length: 999 })), new Float32Array(999));
  equal([gpu.stats().liveBytes, gpu.stats().pooledBytes], [3996, 0]);
});

test("the memory limit names the largest buffers", async () => {
  const gpu = await weft.init({ memoryLimit: 10_000 });
  (await gpu.alloc({ type: "u8", length: 9000 })).dispose();
  const kept = await gpu.alloc({ type: "u8", length: 6000, label: "mesh" });
  await rejects(gpu.upload(new Uint8Array(4001)), "out-of-memory", "mesh: 6000 bytes");
  equal([gpu.stats().liveBytes, gpu.stats().pooledBytes], [kept.length, 0]);
  await gpu.dispose();
});

gcTest("dropped buffers are freed", async (gpu) => {
  await Promise.all(range(20, () => gpu.alloc({ type: "f32", length: 100 }).then(() => {})));
  await eventually("all are freed", () => {
    gc();
    return gpu.stats().liveBuffers === 0;
  });
});

ofWebGpu(gcTest)("raw and binding outlive their dropped buffers", async (gpu) => {
  const held = await Promise.all([
    gpu.upload(floats(1, 2)).then((buffer) => buffer.raw),
    gpu.upload(floats(3, 4)).then((buffer) => buffer.binding.buffer),
  ]);
  await gpu.synchronize();
  await eventually("both are collected", () => {
    gc();
    return gpu.stats().liveBuffers === 0;
  });
  await gpu.upload(floats(9, 9));
  await gpu.synchronize();
  const contents = held.map((raw) => gpu.readback(gpu.wrap(raw, { type: "f32", length: 2 })));
  equal(await Promise.all(contents), [
    [1, 2],
    [3, 4],
  ]);
});

test("a binding past WebGPU's default limit", async (gpu) => {
  const length = 37_500_000;
  const limit = gpu.info.limits.maxStorageBufferBindingSize;
  const kernel = await gpu.compile(`@group(0) @binding(0) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(1) fn main() { data[arrayLength(&data) - 1u] = arrayLength(&data); }`);
  const data = await gpu.alloc({ type: "u32", length });
  const dispatched = gpu.dispatch(kernel, { data }, { threads: 1 });
  if (limit < 4 * length) {
    await rejects(dispatched, "limit", "150000000", String(limit));
  } else {
    equal(await gpu.readback(data, { offset: length - 1 }), [length]);
  }
  const wholeWords = Math.floor(gpu.info.limits.maxBufferSize / 4);
  await rejects(gpu.alloc({ type: "u32", length: 2 ** 50 }), "limit", String(4 * wholeWords));
});

ofAdapter(test)("the limit of the caller's own device holds", async () => {
  const gpu = await weft.init({ device: await harness.newDevice() });
  const x = await gpu.alloc({ type: "f32", length: 37_500_000 });
  const dispatched = gpu.dispatch(await gpu.compile(scaleSource), { x, y: x, params: { factor: 1 } }, { threads: 1 });
  await rejects(dispatched, "limit", "150000000", "134217728");
  await gpu.dispose();
});

test("a field needs tensors, and a buffer of structs", async (gpu) => {
  const numbers = await gpu.upload([1, 2], { type: "f32" });
  throws(() => numbers.field("x"), "argument", hasTensors ? "only structs have members" : '"weft/kernels" has none');
});
