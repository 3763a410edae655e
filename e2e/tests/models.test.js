// The JavaScript face of models. Package onnx tests what both faces share, and ../node/models.js real models.
import { assert, close, equal, floats, lose, range, rejects, scaleSource, test, throws } from "./kit.js";

// The numbers are those of the fields of onnx.proto.
const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))]);
const integer = (number, value) => new Blob([Uint8Array.of(...varint(8 * number), ...varint(value))]);
function field(number, ...parts) {
  const body = new Blob(parts);
  return new Blob([Uint8Array.of(...varint(8 * number + 2), ...varint(body.size)), body]);
}
const [float32, int64, float16] = [1, 7, 10];
const model = (...graph) => new Blob([integer(1, 10), field(7, ...graph), field(8, integer(2, 21))]);
const node = (operator, inputs, output) =>
  field(1, ...inputs.map((name) => field(1, name)), field(2, output), field(4, operator));
const dimension = (size) => field(1, typeof size === "number" ? integer(1, size) : field(2, size ?? ""));
const input = (name, type, shape) =>
  field(11, field(1, name), field(2, field(1, integer(1, type), field(2, ...shape.map(dimension)))));
const output = (name) => field(12, field(1, name));
const weight = (name, type, shape, data) =>
  field(5, ...shape.map((size) => integer(1, size)), integer(2, type), field(8, name), data);
const raw = (array) => field(9, array);
const entry = (key, value) => field(13, field(1, key), field(2, String(value)));
const external = (name, offset) => new Blob([entry("location", name), entry("offset", offset), integer(14, 1)]);
const bytesOf = async (blob) => new Uint8Array(await blob.arrayBuffer());

const scaling = model(
  input("x", float32, ["batch", null, 2]),
  weight("w", float32, [2], raw(Float32Array.of(2, -3))),
  node("Mul", ["x", "w"], "y"),
  output("y"),
);

/** A model that gives the last two of many weights. They take more than one piece. */
const many = 1_500_000;
const manyWeights = new Float32Array(many).fill(7, many - 1);
const taking = (data) =>
  model(weight("w", float32, [many], data), input("at", int64, [2]), node("Gather", ["w", "at"], "y"), output("y"));
async function checkTaking(gpu, loaded) {
  const at = gpu.tensor(BigInt64Array.of(-2n, -1n), [2], { dtype: "i32" });
  const { y } = await loaded.run({ at });
  equal(await gpu.readback(y), [0, 7]);
  for (const made of [at, y, loaded]) made.dispose();
  equal(gpu.stats().liveBytes, 0);
}

test("a model describes itself, runs, and frees all that it has", async (gpu) => {
  const loaded = await gpu.loadOnnx(scaling);
  equal(loaded.inputs, [{ name: "x", dtype: "f32", shape: ["batch", null, 2] }]);
  equal(loaded.outputs, [{ name: "y", dtype: null, shape: null }]);
  equal(await gpu.readback(loaded.weights.w), [2, -3]);
  // Neither the end of the scope nor that of the model affects a run that has begun.
  const [running] = gpu.scope(() => [loaded.run({ x: gpu.ones([1, 1, 2]) })]);
  loaded.dispose();
  const { y } = await running;
  equal(
    [y.shape, await gpu.readback(y)],
    [
      [1, 1, 2],
      [2, -3],
    ],
  );
  await rejects(loaded.run({ x: y }), "disposed", "run: the model");
  y.dispose();
  equal([loaded.disposed, loaded.weights.w.disposed, gpu.stats().liveBuffers], [true, true, 0]);
});

test("a model loads from every kind of file, with progress and without Go's heap", async (gpu) => {
  const blob = taking(raw(manyWeights));
  const address = URL.createObjectURL(blob);
  const bytes = await bytesOf(blob);
  await checkTaking(gpu, await gpu.loadOnnx(bytes));
  const { wasmBytes } = gpu.stats();
  for (const file of [blob, new Response(blob), blob.stream(), new URL(address), address, bytes.buffer]) {
    const reports = [];
    const loading = gpu.loadOnnx(file, { onProgress: (progress) => reports.push(progress) });
    if (file === bytes.buffer) bytes.fill(0);
    await checkTaking(gpu, await loading);
    assert(reports.length > 2 && reports.every(({ loaded }, i) => loaded >= (reports[i - 1]?.loaded ?? 0)));
    equal(reports.at(-1), { loaded: blob.size, total: blob.size });
  }
  URL.revokeObjectURL(address);
  assert(gpu.stats().wasmBytes - wasmBytes < 4 * many, "the heap has grown");
});

test("external data comes from the caller alone", async (gpu) => {
  const file = taking(external("../w.data", 5));
  const data = new Blob(["first", manyWeights]);
  for (const given of [data, await bytesOf(data), new Response(data)]) {
    await checkTaking(gpu, await gpu.loadOnnx(file, { externalData: { "../w.data": given } }));
  }
  await rejects(gpu.loadOnnx(file), "argument", "'../w.data'", "external data");
  for (const cut of [data.slice(0, -1), data.slice(0, -1).stream(), new Response("<html>")]) {
    await rejects(gpu.loadOnnx(file, { externalData: { "../w.data": cut } }), "argument", "is cut off");
  }
  await rejects(gpu.loadOnnx(file, { externalData: { "../w.data": 5 } }), "argument", "'../w.data' must be");
  equal(gpu.stats().liveBytes, 0);
});

test("a load that fails or is aborted says why, and frees what it has made", async (gpu) => {
  const file = await bytesOf(taking(raw(manyWeights)));
  const controller = new AbortController();
  const onProgress = () => gpu.stats().liveBytes > 0 && controller.abort("enough");
  equal(await gpu.loadOnnx(file, { signal: controller.signal, onProgress }).catch((reason) => reason), "enough");
  const stalled = gpu.loadOnnx(new ReadableStream(), { signal: AbortSignal.timeout(1) });
  const keepAlive = setTimeout(() => undefined, 10_000);
  equal((await stalled.catch((reason) => reason)).name, "TimeoutError");
  clearTimeout(keepAlive);
  const endless = new ReadableStream({ pull: (to) => to.enqueue(new TextEncoder().encode("<p>".repeat(1e5))) });
  await rejects(gpu.loadOnnx(endless), "argument", "loadOnnx: ", "HTML");
  await rejects(gpu.loadOnnx(file.subarray(0, 1e6)), "argument", "cut off");
  await rejects(gpu.loadOnnx(new Blob()), "argument", "empty");
  await rejects(gpu.loadOnnx(new Response("", { status: 404 })), "load", "404");
  await rejects(gpu.loadOnnx({}), "argument", "the file must be");
  await rejects(gpu.loadOnnx(file, { external: {} }), "argument", "externalData");
  await rejects(gpu.loadOnnx(model(node("Foo", [], "a"), node("Bar", ["a"], "b"))), "argument", "Foo", "Bar");
  equal(gpu.stats().liveBytes, 0);
});

test("a model that does not fit is refused by the load", async () => {
  const gpu = await weft.init({ memoryLimit: 3 * many });
  await rejects(gpu.loadOnnx(taking(raw(manyWeights))), "out-of-memory", "loadOnnx: ");
  await gpu.synchronize();
  equal(gpu.stats().liveBytes, 0);
  await gpu.dispose();
});

test("a plain value stands for one element", async (gpu) => {
  const loaded = await gpu.loadOnnx(model(input("x", int64, [1]), output("x")));
  for (const x of [5, 5n, true]) equal(await gpu.readback((await loaded.run({ x })).x), [Number(x)]);
  for (const x of [0.5, 2n ** 40n]) await rejects(loaded.run({ x }), "argument", "'x' is int64", "cannot hold");
});

test("wrong inputs and weights are refused by name", async (gpu) => {
  const loaded = await gpu.loadOnnx(scaling);
  const x = gpu.ones([1, 1, 2]);
  await rejects(loaded.run({ x: x.reshape([2]) }), "argument", "'x' must have the shape [batch, any, 2]");
  await rejects(loaded.run({ x, z: x }), "argument", "no input 'z'");
  await rejects(loaded.run({ x: [1, 2] }), "argument", "'x' must be a tensor");
  await rejects(loaded.run(x), "argument", "an object of tensors");
  await rejects(loaded.run({ x }, {}), "argument", "one argument");
  throws(() => loaded.call({ x }, { weights: { v: x } }), "argument", "no weight 'v'");
  throws(() => loaded.call({}), "argument", "call: the inputs lack 'x'");
});

test("call works under grad, vmap and record", async (gpu) => {
  const loaded = await gpu.loadOnnx(scaling);
  const x = gpu.tensor([[[5, 6]]]);
  const gradient = gpu.grad((weights) => loaded.call({ x }, { weights }).y.sum())(loaded.weights);
  equal(await gpu.readback(gradient.w), [5, 6]);
  const forward = (x) => loaded.call({ x }).y;
  equal(await gpu.readback(gpu.vmap(forward)(gpu.stack([x, x.add(1)]))), [10, -18, 12, -21]);
  const recorded = gpu.record(forward);
  for (const k of [1, 2]) equal(await gpu.readback(recorded(x.mul(k))), [10 * k, -18 * k]);
  let refused;
  gpu.record(() => {
    refused = loaded.run({ x });
  })();
  await rejects(refused, "argument", "use call");
});

test("runs that read back overlap, and a lost device ends them", async (gpu) => {
  const loaded = await gpu.loadOnnx(model(input("x", float32, ["n"]), node("NonZero", ["x"], "y"), output("y")));
  const runs = range(4, (count) => loaded.run({ x: gpu.arange(100).less(count).cast("f32") }));
  for (const [count, { y }] of (await Promise.all(runs)).entries()) equal(await gpu.readback(y), range(count));
  const x = gpu.tensor([1, 0, 1]);
  throws(() => loaded.call({ x }), "argument", "NonZero node", "use run");
  lose(gpu);
  await rejects(loaded.run({ x }), "device-lost");
});

test("an f16 model runs with that feature and without it", async (best) => {
  const halves = new Uint16Array(2000).fill(0x3e00);
  const file = model(
    input("x", float16, [2000]),
    weight("w", float16, [2000], raw(halves)),
    node("Mul", ["x", "w"], "y"),
    output("y"),
  );
  const device = await harness.newDevice();
  const plain = await weft.init({ device });
  for (const gpu of [best, plain]) {
    const loaded = await gpu.loadOnnx(file);
    const dtype = gpu.info.features.includes("shader-f16") ? "f16" : "f32";
    equal([loaded.inputs[0].dtype, gpu.stats().liveBytes], [dtype, halves.byteLength]);
    const { y } = await loaded.run({ x: gpu.full([2000], 3) });
    equal(y.dtype, dtype);
    close(await gpu.readback(y), Array(2000).fill(4.5));
  }
  await plain.dispose();
  device?.destroy();
});

test("the page's tasks run between the pieces of a load", async (gpu) => {
  const pieces = 6;
  const weights = new Float32Array(pieces << 20);
  const holding = (data) => bytesOf(model(weight("w", float32, [weights.length], data), output("w")));
  const [whole, bare] = [await holding(raw(weights)), await holding(external("w.data", 0))];
  // None of these files has to be waited for, so only the load itself can end a task.
  const ready = (bytes) =>
    new ReadableStream({
      start(to) {
        to.enqueue(bytes);
        to.close();
      },
    });
  const loads = [
    ["bytes", whole],
    ["a stream", ready(whole)],
    ["external bytes", bare, { "w.data": weights }],
    ["an external stream", bare, { "w.data": ready(new Uint8Array(weights.buffer)) }],
  ];
  for (const [name, file, externalData] of loads) {
    const ends = await tasksEndedBy((onProgress) => gpu.loadOnnx(file, { externalData, onProgress }));
    assert(ends.length > pieces, `${name} took only ${ends.length} steps`);
    // A browser may take the load's next task before the page's, once.
    const late = ends.findIndex((ended, step) => ended < step - 1);
    assert(late < 0, `the page was held up at step ${late} of ${name}: it had run ${ends} tasks`);
  }
});

/**
 * Queues a task at each step of a load, and says how many had run by each. Each step is made to outlast a load's
 * turn, so the machine's speed plays no part.
 */
async function tasksEndedBy(load) {
  const stepMs = 20;
  const { port1, port2 } = new MessageChannel();
  const ends = [];
  let ended = 0;
  port1.onmessage = () => ended++;
  const loaded = await load(() => {
    ends.push(ended);
    port2.postMessage(undefined);
    for (const start = performance.now(); performance.now() - start < stepMs; );
  }).finally(() => port1.close());
  loaded.dispose();
  return ends;
}

test("a model reads what a kernel has written, and a kernel what the model gives", async (gpu) => {
  const size = 1 << 16;
  const loaded = await gpu.loadOnnx(scaling);
  const scale = await gpu.compile(scaleSource);
  const scaled = (x, y, factor) => gpu.dispatch(scale, { x, y, params: { factor } }, { threads: size });
  const source = await gpu.upload(Float32Array.from(range(size)));
  const [before, after] = [
    await gpu.alloc({ type: "f32", length: size }),
    await gpu.alloc({ type: "f32", length: size }),
  ];
  // The first turn makes a plan, and the others replay it.
  for (const factor of [1, 2, 3]) {
    const { liveBytes, dispatches } = gpu.stats();
    scaled(source, before, factor);
    const x = gpu.tensor(before, [size / 2, 1, 2]);
    const { y } = await loaded.run({ x });
    scaled(y, after, 10);
    // Only the output takes memory, so nothing was copied.
    const added = gpu.stats();
    equal([added.liveBytes - liveBytes, added.dispatches - dispatches], [4 * size, 3]);
    equal(
      await gpu.readback(after),
      range(size, (i) => i * factor * (i % 2 === 0 ? 2 : -3) * 10),
    );
    for (const used of [x, y]) used.dispose();
  }
});

test("a model's run keeps its place among the kernels that write its input", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [source, shared] = [await gpu.upload(floats(0, 1, 2)), await gpu.alloc({ type: "f32", length: 3 })];
  const write = (factor) => gpu.dispatch(scale, { x: source, y: shared, params: { factor } }, { threads: 3 });
  const x = input("x", float32, [3]);
  const models = [
    ["one that gives its input", model(x, output("x")), "x", [0, 5, 10]],
    ["one that computes", model(x, node("Neg", ["x"], "y"), output("y")), "y", [0, -5, -10]],
    [
      "one that reads back first",
      model(x, node("NonZero", ["x"], "at"), node("Gather", ["x", "at"], "y"), output("y")),
      "y",
      [5, 10],
    ],
  ];
  for (const [name, file, result, want] of models) {
    const loaded = await gpu.loadOnnx(file);
    write(5);
    const running = gpu.scope(() => [loaded.run({ x: gpu.tensor(shared) })]);
    write(7);
    const outputs = await running[0];
    equal([name, await gpu.readback(outputs[result]), await gpu.readback(shared)], [name, want, [0, 7, 14]]);
    const refused = gpu.dispatch(scale, { x: source, y: outputs[result], params: { factor: 1 } }, { threads: 1 });
    await rejects(refused, "argument", "tensor");
  }
});

test("a model goes between two kernels in a recording", async (gpu) => {
  const loaded = await gpu.loadOnnx(scaling);
  const scale = await gpu.compile(scaleSource);
  const scaled = (x, factor) => gpu.apply(scale, { x, params: { factor } }, { outputs: { y: x.shape }, threads: 2 }).y;
  const recorded = gpu.record((x) => scaled(loaded.call({ x: scaled(x, 3) }).y, 10));
  for (const k of [1, 2]) {
    const x = gpu.full([1, 1, 2], k);
    equal(await gpu.readback(recorded(x)), [60 * k, -90 * k]);
    equal(await gpu.readback(scaled((await loaded.run({ x: scaled(x, 3) })).y, 10)), [60 * k, -90 * k]);
  }
});
