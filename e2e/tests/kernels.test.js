import {
  assert,
  checked,
  equal,
  eventually,
  floats,
  Halves,
  inPage,
  onCpu,
  pageTest,
  range,
  rejects,
  scaleSource,
  tensorTest,
  test,
  throws,
} from "./kit.js";

pageTest("the page gains one global", async () => {
  const frame = document.body.appendChild(document.createElement("iframe")).contentWindow;
  equal(
    Object.keys(window).filter((name) => !(name in frame) && name !== "0" && name !== "harness"),
    ["weft"],
  );
  equal(await weft.available(), !onCpu);
});

test("write, dispatch, write, dispatch with nothing awaited", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const x = await gpu.alloc({ type: "f32", length: 2 });
  const outputs = await Promise.all(range(300, () => gpu.alloc({ type: "f32", length: 2 })));
  const params = { factor: 0 };
  for (const [i, y] of outputs.entries()) {
    params.factor = i;
    gpu.write(x, [i, 1]);
    gpu.dispatch(scale, { x, y, params }, { threads: 2 });
  }
  x.dispose();
  scale.dispose();
  equal(
    await Promise.all(outputs.map((y) => gpu.readback(y))),
    range(300, (i) => [i * i, i]),
  );
});

test("awaiting each dispatch does not submit each", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [x, y] = [await gpu.upload(floats(1)), await gpu.upload(floats(0))];
  await gpu.synchronize();
  const before = gpu.stats().submits;
  for (let factor = 1; factor <= 1000; factor++)
    await gpu.dispatch(scale, { x, y, params: { factor } }, { threads: 1 });
  const { submits, dispatches, compiles } = gpu.stats();
  // The checker gives each dispatch a batch of its own.
  assert(checked || submits - before < 50, `${submits - before} submits`);
  equal([dispatches, compiles], [1000, 1]);
  await eventually("the rest is submitted unasked", () => checked || gpu.stats().submits > submits);
  equal(await gpu.readback(y), [1000]);
});

test("a producer that awaits is slowed", async (gpu) => {
  const buffer = await gpu.alloc({ type: "f32", length: 1 });
  let yielded = false;
  setTimeout(() => {
    yielded = true;
  });
  for (let i = 0; !yielded; i++) {
    assert(i < 200_000, "the loop never had to wait");
    await gpu.clear(buffer);
  }
});

test("5,000,000 threads, and exactly 1500", async (gpu) => {
  const kernel = await gpu.compile(`@group(0) @binding(0) var<storage, read_write> out: array<u32>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u) {
      out[id.x] = id.x + 3u * group.x + 5u * groups.x + id.y + group.y + groups.y;
    }`);
  for (const threads of [1500, 5_000_000]) {
    const out = await gpu.alloc({ type: "u32", length: threads + 100 });
    await gpu.dispatch(kernel, { out }, { threads });
    const groups = Math.ceil(threads / 64);
    assert((await gpu.readback(out)).every((n, i) => n === (i < threads ? i + 3 * (i >> 6) + 5 * groups + 1 : 0)));
  }
});

test("threads must fill the workgroups of a kernel with barriers", async (gpu) => {
  const kernel = await gpu.compile(`@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;
    fn wait() { workgroupBarrier(); }
    @compute @workgroup_size(8, 2) fn main() { wait(); atomicAdd(&n, 1u); }`);
  const n = await gpu.alloc({ type: "u32", length: 1 });
  await rejects(gpu.dispatch(kernel, { n }, { threads: [8, 3] }), "argument", "workgroups [1 2 1]");
  await gpu.dispatch(kernel, { n }, { threads: [8, 4] });
  await gpu.dispatch(kernel, { n }, { workgroups: [1, 1, 2] });
  await gpu.dispatch(kernel, { n }, { indirect: await gpu.upload(new Uint32Array([0, 3, 1, 1])), offset: 1 });
  await gpu.dispatch(kernel, { n }, { threads: 0 });
  equal(await gpu.readback(n), [7 * 16]);
});

test("twenty structs, in and out as objects", async (gpu) => {
  const kernel = await gpu.compile(`struct Body { position: vec3f, mass: f32, id: i32 }
    struct Step { turn: mat3x3f, by: array<vec4f, 2> }
    @group(0) @binding(0) var<storage, read_write> bodies: array<Body>;
    @group(2) @binding(7) var<uniform> step: Step;
    @compute @workgroup_size(16) fn main(@builtin(global_invocation_id) id: vec3u) {
      bodies[id.x].position = step.turn * bodies[id.x].position + step.by[1].xyz;
      bodies[id.x].id -= 1;
    }`);
  const { Body } = kernel.types;
  equal([Body.stride, Body.members.map(({ offset }) => offset), kernel.workgroupSize], [32, [0, 12, 16], [16, 1, 1]]);
  equal(kernel.bindings[1], { name: "step", group: 2, binding: 7, kind: "uniform", type: "Step", used: true });
  const bodies = await gpu.upload(
    range(20, (i) => ({ position: [i, 1, 2], mass: i / 2, id: i })),
    { type: Body },
  );
  const step = { turn: [0, 1, 0, 1, 0, 0, 0, 0, 2], by: [floats(0, 0, 0, 0), [10, 0, 0, 0]] };
  await gpu.dispatch(kernel, { bodies, step }, { threads: 20 });
  equal(
    await gpu.readback(bodies),
    range(20, (i) => ({ position: [11, i, 4], mass: i / 2, id: i - 1 })),
  );

  equal(await gpu.readback(await gpu.upload(floats(1, 2, 3, 4, 0, 0, 0, 0), { type: Body })), [
    { position: [1, 2, 3], mass: 4, id: 0 },
  ]);
  await rejects(gpu.upload(new Float32Array(100), { type: Body }), "argument", "stride is 32");
  await rejects(gpu.upload(range(100), { type: Body }), "argument", "stride of 32");
  await rejects(
    gpu.upload([{ position: [1, 2], mass: 1, id: 1 }], { type: Body }),
    "argument",
    "data[0].position must be vec3f",
  );
  const flat = await gpu.upload(new Float32Array(100));
  await rejects(gpu.dispatch(kernel, { bodies: flat, step }, { threads: 20 }), "argument", "stride of 32");
});

test("buffers match bindings by layout", async (gpu) => {
  const kernel =
    await gpu.compile(`struct Wrapped { values: array<vec4f> } struct Tally { count: atomic<u32>, rest: array<f32> }
    @group(0) @binding(0) var<storage> wrapped: Wrapped;
    @group(0) @binding(1) var<storage, read_write> tally: Tally;
    @compute @workgroup_size(1) fn main() {
      atomicStore(&tally.count, arrayLength(&wrapped.values));
      tally.rest[1] = wrapped.values[0].w;
    }`);
  const tally = await gpu.upload({ count: 9, rest: [5, 5] }, { type: kernel.types.Tally });
  const values = floats(0, 1, 2, 3, 4, 5, 6, 7);
  for (const wrapped of [await gpu.upload(values), values, { values: [range(4), range(4)] }]) {
    await gpu.dispatch(kernel, { wrapped, tally }, { threads: 1 });
    equal(await gpu.readback(tally), [{ count: 2, rest: [5, 3] }]);
  }
  await gpu.dispatch(kernel, { wrapped: await gpu.upload(floats()), tally }, { threads: 1 });
  if (checked) {
    await rejects(gpu.readback(tally), "check", "the length of wrapped.values is 0");
    await gpu.write(tally, { count: 0, rest: [5, 0] });
  }
  equal(await gpu.readback(tally), [{ count: 0, rest: [5, 0] }]);
  await gpu.dispatch(kernel, { wrapped: { values: range(5000, () => range(4)) }, tally }, { threads: 1 });
  equal(await gpu.readback(tally), [{ count: 5000, rest: [5, 3] }]);
  await rejects(
    gpu.dispatch(kernel, { wrapped: await gpu.upload(floats(1, 2, 3)), tally }, { threads: 1 }),
    "argument",
    "stride is 16",
  );
});

test("arguments are checked against what the kernel takes", async (gpu) => {
  const kernel = await gpu.compile(`${scaleSource} @group(0) @binding(3) var<storage> spare: array<f32>;`);
  const [x, y] = [await gpu.upload(floats(1)), await gpu.upload(floats(5))];
  const params = { factor: 2 };
  const signature =
    "x: array<f32> (read)\n  y: array<f32> (read_write)\n  params: Params (uniform)\n  spare: array<f32> (read), unused";
  const refused = (args, text) => rejects(gpu.dispatch(kernel, args, { threads: 1 }), "argument", text, signature);
  await refused({ x, y }, "'params' is missing");
  await refused({ x, y, prams: params }, "no binding 'prams'");
  await refused({ x, y, params: { factr: 2 } }, "params.factor must be a number");
  await refused({ x, y, params: { factor: 2, bias: 1 } }, 'has "bias"');
  await refused({ x: await gpu.upload(new Int32Array(1)), y, params }, "must hold f32");
  await refused({ x: new Int32Array(1), y, params }, "cannot be an Int32Array");
  await refused({ x: gpu.upload(floats(1)), y, params }, "await it first");
  await refused({ x, y: floats(1), params }, "must be a buffer");
  equal(await gpu.readback(y), [5]);
  await gpu.dispatch(kernel, { x, y, params }, { threads: 1 });
  await gpu.dispatch(
    kernel,
    { x: y, y, params: await gpu.upload([params], { type: kernel.types.Params, kind: "uniform" }), spare: x },
    { threads: 1 },
  );
  equal(await gpu.readback(y), [4]);
});

test("one buffer as input and output, but not as two outputs", async (gpu) => {
  const kernel = await gpu.compile(`@group(0) @binding(0) var<storage> x: array<u32>;
    @group(0) @binding(1) var<storage, read_write> y: array<u32>;
    @group(0) @binding(2) var<storage, read_write> z: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
      y[id.x] = x[arrayLength(&x) - 1u - id.x];
      if (id.x == 0u) { z[0] = 1u; }
    }`);
  const [x, z] = [await gpu.upload(range(50_000), { type: "u32" }), await gpu.alloc({ type: "u32", length: 1 })];
  await gpu.dispatch(kernel, { x, y: x, z }, { threads: x.length });
  await rejects(gpu.dispatch(kernel, { x: z, y: x, z: x }, { threads: 1 }), "argument", "'y' and 'z'");
  const alias = () => gpu.wrap(x.raw, { type: "u32" });
  if (onCpu) throws(alias, "argument", "the CPU device has no");
  else await rejects(gpu.dispatch(kernel, { x: z, y: x, z: alias() }, { threads: 1 }), "argument", "'y' and 'z'");
  equal(await gpu.readback(x), range(50_000).reverse());
});

test("f16 works where the adapter has it, and is a compile error elsewhere", async (gpu) => {
  const compiling = gpu.compile(`enable f16; @group(0) @binding(0) var<storage, read_write> h: array<f16>;
    @group(0) @binding(1) var<uniform> by: f16;
    @compute @workgroup_size(1) fn main() { h[arrayLength(&h) - 1u] *= by; }`);
  if (!gpu.info.features.includes("shader-f16")) return rejects(compiling, "compile", "f16");
  const h = await gpu.upload(new Halves([1, 2, 3]), { type: "f16" });
  await gpu.dispatch(await compiling, { h, by: 0.5 }, { threads: 1 });
  equal(await gpu.readback(h), [1, 2, 1.5]);
});

test("a WGSL mistake is shown in the caller's own source", async (gpu) => {
  const source = "\uFEFF@compute @workgroup_size(1)\r\nfn main() {\r\n  let a = nope;\r\n}";
  const error = await rejects(gpu.compile(source), "compile", "line 3, column 11", "  let a = nope;");
  equal([error.line, error.column], [3, 11]);
  equal((await rejects(gpu.compile("struct S {\n a: f32\n b: f32 }"), "compile", "b: f32 }")).line, 3);
  await rejects(gpu.compile(""), "compile", "@compute");
  await rejects(gpu.compile(`const a = ${"(".repeat(1e5)}`), "limit");
  const chain = range(5000, (i) => `const c${i} = c${i + 1};`).join("");
  await rejects(gpu.compile(`${chain} const c5000 = 1; @compute @workgroup_size(c0) fn main() {}`), "limit");
  await gpu.compile(`\uFEFF${scaleSource.replaceAll("\n", "\r\n")}`);
});

test("entry points and constants", async (gpu) => {
  const source = `override size = 2u; override value: f32; @group(0) @binding(0) var<storage, read_write> a: array<f32>;
    @group(0) @binding(0) var<storage, read_write> b: array<u32>;
    @compute @workgroup_size(size) fn fill(@builtin(local_invocation_index) i: u32) { let b = value; a[i] = b; }
    @compute @workgroup_size(1) fn other() { b[0] = 1u; }`;
  const a = await gpu.alloc({ type: "f32", length: 4 });
  await gpu.dispatch(
    await gpu.compile(source, { entry: "fill", constants: { size: 4, value: 7 } }),
    { a },
    { threads: 3 },
  );
  equal(await gpu.readback(a), [7, 7, 7, 0]);
  await rejects(gpu.compile(source), "argument", "fill, other");
  await rejects(gpu.compile(source, { entry: "fill" }), "argument", "'value' has no default");
});

test("garbage in any position is refused, and the next call works", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [x, y] = [await gpu.upload(floats(1)), await gpu.upload(floats(5))];
  const valid = {
    upload: [floats(1), { type: "f32", kind: "storage", restore() {} }],
    alloc: [{ type: "f32", length: 1 }],
    write: [y, floats(1), { offset: 0 }],
    copy: [x, y, { fromOffset: 0, toOffset: 0, length: 1 }],
    clear: [y],
    dispatch: [scale, { x, y, params: { factor: 2 } }, { threads: 1 }],
    readback: [y, { offset: 0, length: 1, into: floats(0), signal: new AbortController().signal }],
    profile: [() => {}],
    recover: [{ device: onCpu ? undefined : gpu.device }],
  };
  if (!onCpu)
    valid.wrap = [gpu.device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE }), { type: "f32", length: 1 }];
  if (inPage) valid.draw = [x, new OffscreenCanvas(1, 1), { width: 1, height: 1, range: [0, 1] }];
  const hostile = new Proxy({}, { get: () => assert(false), ownKeys: () => assert(false) });
  for (const bad of ["text", null, Number.NaN, -1, 1.5, 1n, Symbol("s"), hostile]) {
    for (const [method, args] of Object.entries(valid)) {
      for (const [i, arg] of args.entries()) {
        const fields = Object.getPrototypeOf(arg) === Object.prototype ? Object.keys(arg) : [];
        for (const replacement of [bad, ...fields.map((key) => ({ ...arg, [key]: bad }))]) {
          const call = () => gpu[method](...args.with(i, replacement));
          if (method === "wrap") throws(call, "argument");
          else await rejects(call(), "argument");
        }
      }
    }
    await rejects(gpu.dispatch(scale, valid.dispatch[1], { workgroups: [1, bad] }), "argument");
    await rejects(gpu.compile(scaleSource, bad), "argument");
    await rejects(gpu.compile(scaleSource, { entry: bad }), "argument");
    await rejects(weft.init({ memoryLimit: bad }), "argument");
    await rejects(weft.init({ device: bad }), "argument");
    if (bad !== "text") await rejects(gpu.compile(bad), "argument");
  }
  await rejects(gpu.alloc({ type: "f32", length: 1, lable: "x" }), "argument", '"lable"');
  const meddling = {
    get factor() {
      return gpu.stats().liveBytes;
    },
  };
  await rejects(gpu.dispatch(scale, { x, y, params: meddling }, { threads: 1 }), "argument", "getter");
  equal(await gpu.readback(y), [5]);
  await gpu.dispatch(...valid.dispatch);
  equal(await gpu.readback(y), [2]);
});

test("a count in a buffer runs exactly that many threads", async (gpu) => {
  const y = await gpu.upload(floats(9, 9, 9));
  const threads = await gpu.upload(new Uint32Array([2]));
  await gpu.dispatch(await gpu.compile(scaleSource), { x: [1, 2, 3], y, params: { factor: 2 } }, { threads });
  equal(await gpu.readback(y), [2, 4, 9]);
});

tensorTest("a count on the GPU runs exactly that many threads, also in a recording", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const y = await gpu.alloc({ type: "f32", length: 4 });
  const run = (x, threads) => gpu.dispatch(scale, { x, y, params: { factor: 2 } }, { threads });
  const doublePositives = (x) => {
    const { values, count } = x.compact(x.greater(0));
    gpu.copy(gpu.full([4], 9), y);
    run(values, count);
  };
  for (const fn of [doublePositives, gpu.record(doublePositives)]) {
    fn(gpu.tensor([-1, 2, -3, 4]));
    equal(await gpu.readback(y), [4, 8, 9, 9]);
    fn(gpu.tensor([1, 2, -3, 4]));
    equal(await gpu.readback(y), [2, 4, 8, 9]);
  }
  const first = gpu.record((n) => void run([7, 7, 7], n.cast("u32")));
  for (const [n, want] of [
    [1, [14, 4, 8, 9]],
    [2, [14, 14, 8, 9]],
  ]) {
    first(n);
    equal(await gpu.readback(y), want);
  }
  await run([5, 5], await gpu.upload(new Int32Array([1])));
  await run([6, 6], gpu.tensor(-2, undefined, { dtype: "i32" }));
  equal(await gpu.readback(y), [10, 14, 8, 9]);
  for (const count of [gpu.tensor(1), gpu.tensor(1).greater(0), y]) await rejects(run([1], count), "argument");
});
