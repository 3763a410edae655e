// The CPU device's own options and behaviour. These open it whatever the rest of the suites run on.
import {
  assert,
  equal,
  floats,
  inPage,
  lose,
  pageTest,
  range,
  rejects,
  scaleSource,
  shownOn,
  test,
  throws,
} from "./kit.js";

async function using(options, body) {
  const gpu = await harness.plainInit(options);
  try {
    await body(gpu);
  } finally {
    await gpu.dispose();
  }
}

const kernelOf = (body, size = 64) => `@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@compute @workgroup_size(${size}) fn main(@builtin(global_invocation_id) id: vec3u) {
${body}
}`;

test("the options of the back end are checked", async () => {
  for (const [options, text] of [
    [{ backend: "gpu" }, '"webgpu" or "cpu" or "auto"'],
    [{ threads: 2 }, "threads is for the CPU device"],
    [{ backend: "cpu", threads: 0 }, "1 to 256"],
    [{ backend: "cpu", threads: 1.5 }, "whole number"],
    [{ backend: "webgpu", check: true }, "check runs on the CPU"],
    [{ check: "yes" }, "true, false or"],
    [{ check: { nan: true } }, 'no option "nan"'],
    [{ check: { nonFinite: 1 } }, "true or false"],
    [{ check: true, onPrint: "console" }, "a function"],
  ]) {
    await rejects(harness.plainInit(options), "argument", text);
  }
});

test("every workgroup runs once on any number of threads, as the memory grows", async () => {
  const source = `@group(0) @binding(0) var<storage, read_write> y: array<u32>;
    @group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
    var<workgroup> tile: array<u32, 64>;
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32) {
      tile[i] = id.x;
      workgroupBarrier();
      y[id.x] += tile[63 - i];
      atomicAdd(&total, 1u);
    }`;
  for (const threads of [1, 3]) {
    await using({ backend: "cpu", threads }, async (gpu) => {
      equal([gpu.info.backend, gpu.info.threads], ["cpu", !inPage || crossOriginIsolated ? threads : 1]);
      const kernel = await gpu.compile(source);
      for (const workgroups of [1, 7, 1001, 70_001]) {
        const y = await gpu.alloc({ type: "u32", length: 64 * workgroups });
        const total = await gpu.alloc({ type: "u32", length: 1 });
        for (let round = 0; round < 3; round++) gpu.dispatch(kernel, { y, total }, { workgroups });
        equal(await gpu.readback(total), [3 * y.length]);
        const wrong = (await gpu.readback(y)).findIndex((value, i) => value !== 3 * (i ^ 63));
        equal(wrong, -1);
      }
    });
  }
});

test("an endless kernel leaves the page running, and dispose ends it", () =>
  using({ backend: "cpu", threads: 2 }, async (gpu) => {
    const y = await gpu.upload(floats(0));
    await gpu.dispatch(await gpu.compile(kernelOf("while (y[0] == 0) {}")), { y }, { workgroups: 4 });
    const pending = rejects(gpu.readback(y), "disposed", "was ended");
    await new Promise((resolve) => setTimeout(resolve, 20));
    await gpu.dispose();
    await pending;
  }));

test("a worker that fails is a lost device, and another takes its place", () =>
  using({ backend: "cpu" }, async (gpu) => {
    const y = await gpu.upload(floats(1), { restore: () => [5] });
    lose(gpu);
    await rejects(gpu.readback(y), "device-lost", "a test broke it");
    await gpu.recover();
    equal([gpu.info.backend, await gpu.readback(y)], ["cpu", [5]]);
  }));

pageTest("no depth of source overflows the worker's stack", () =>
  using({ backend: "cpu" }, async (gpu) => {
    const chain = (count, link) => range(count, link).join("");
    const calls = (count, around) =>
      "fn call0(x: f32) -> f32 { return x; }" +
      chain(count, (i) => `fn call${i + 1}(x: f32) -> f32 { ${around(`return call${i}(x) + 1;`)} }`) +
      kernelOf(`y[0] = call${count}(y[0]);`);
    const inBranches = (depth) => (body) => `${"if x == 0 {".repeat(depth)} ${body} ${"}".repeat(depth)} return 0;`;
    const run = async (source) => {
      const y = await gpu.upload(floats(0));
      await gpu.dispatch(await gpu.compile(source), { y }, { threads: 1 });
      return gpu.readback(y);
    };
    const alternatives = (count) => chain(count, (i) => `if y[id.x] == ${count - 1 - i} { y[0] = ${i}; } else `);
    const ones = " + 1".repeat(1000);
    for (const [name, source, want] of [
      ["brackets", kernelOf(`y[0] = ${"abs(".repeat(250)} y[0] + 250 ${")".repeat(250)};`), 250],
      ["a sum", kernelOf(`y[0] = y[0]${ones};`), 1000],
      ["a conjunction", kernelOf(`y[0] = f32(true && (true${" && y[0] == 0".repeat(1000)}));`), 1],
      ["alternatives", kernelOf(`${alternatives(500)} {}`), 499],
      ["loops", kernelOf(`${"while y[id.x] == 0 {".repeat(200)} y[0] = 7; ${"}".repeat(200)}`), 7],
      ["calls", calls(1000, (body) => body), 1000],
      ["calls in branches", calls(4, inBranches(120)), 4],
      ["lets", kernelOf(`let a0 = y[0]; ${chain(3000, (i) => `let a${i + 1} = a${i} + 1;`)} y[0] = a3000;`), 3000],
      ["more alternatives", kernelOf(`${alternatives(1000)} {}`), "limit"],
      ["more calls in branches", calls(20, inBranches(100)), "limit"],
      ["calls in sums", calls(20, (body) => body.replace(" + 1", ones)), "limit"],
    ]) {
      equal([name, await run(source).catch(({ code }) => [code])], [name, [want]]);
    }
  }),
);

test("textures and WebGPU's objects are refused by name", () =>
  using({ backend: "cpu" }, async (gpu) => {
    const y = await gpu.upload(floats(1));
    for (const get of [() => gpu.device, () => y.raw, () => y.binding])
      throws(get, "argument", "the CPU device has no");
    const source = `@group(0) @binding(1) var t: texture_2d<f32>; ${kernelOf("y[0] = textureLoad(t, id.xy, 0).x;")}`;
    await rejects(gpu.compile(source), "limit", "'t' is a texture");
  }));

pageTest("a canvas is drawn with straight alpha, and read in program order", () =>
  using({ backend: "cpu" }, async (gpu) => {
    const canvas = new OffscreenCanvas(1, 1);
    const pixels = [255, 0, 0, 51, 1, 2, 3, 255];
    const drawing = gpu.draw(await gpu.upload(new ImageData(new Uint8ClampedArray(pixels), 1, 2)), canvas);
    const again = gpu.upload(canvas);
    await drawing;
    equal([await shownOn(canvas), await gpu.readback(await again)], [pixels, pixels]);
  }),
);

test("a finding names its kernel and place, and marks only what its dispatch was to write", () =>
  using({ check: true }, async (gpu) => {
    const scale = await gpu.compile(scaleSource);
    const shift = await gpu.compile(kernelOf("  y[id.x + 1] = 1;"), { label: "shift" });
    const [before, y, after, derived] = await Promise.all(range(4, () => gpu.upload(floats(1, 2, 3))));
    const double = (x, y) => gpu.dispatch(scale, { x, y, params: { factor: 2 } }, { threads: 3 });
    double(before, before);
    gpu.dispatch(shift, { y }, { threads: 3 });
    double(before, after);
    double(y, derived);
    const error = await rejects(gpu.readback(y), "check", "kernel 'shift'", "line 3", "y[id.x + 1] = 1;");
    equal([error.kernel, error.line], ["shift", 3]);
    equal((await rejects(gpu.readback(derived), "check")).message, error.message);
    equal(await gpu.readback(after), [4, 8, 12]);
    await rejects(gpu.synchronize(), "check", "shift");
    await gpu.write(y, [0, 0, 0]);
    await gpu.dispatch(shift, { y }, { threads: 2 });
    equal(await gpu.readback(y), [0, 1, 1]);
  }));

test("a NaN is a finding only on request", async () => {
  const run = async (gpu) => {
    const y = await gpu.upload(floats(4, -1));
    await gpu.dispatch(await gpu.compile(kernelOf("y[id.x] = sqrt(y[id.x]);")), { y }, { threads: 2 });
    return gpu.readback(y);
  };
  await using({ check: true }, async (gpu) => equal(await run(gpu), [2, "NaN"]));
  await using({ check: { nonFinite: true } }, (gpu) => rejects(run(gpu), "check", "NaN", "line 3"));
});

test("printed lines go to onPrint, or else to the console", async () => {
  const run = async (gpu) => {
    const y = await gpu.upload(floats(0.5, 7));
    const kernel = await gpu.compile(kernelOf('let v = y[id.x];\n// @print("v", v)'), { label: "show" });
    await gpu.dispatch(kernel, { y }, { threads: 2 });
    await gpu.synchronize();
  };
  const printed = [];
  await using({ check: true, onPrint: (line) => printed.push(line) }, run);
  equal(printed, [
    { kernel: "show", line: 4, invocation: [0, 0, 0], text: "v 0.5" },
    { kernel: "show", line: 4, invocation: [1, 0, 0], text: "v 7" },
  ]);
  const { log } = console;
  const logged = [];
  console.log = (line) => logged.push(line);
  try {
    await using({ backend: "cpu" }, run);
    assert(logged.length === 0, "it printed without check");
    await using({ check: true }, run);
  } finally {
    console.log = log;
  }
  equal(logged, ["show:4 (0, 0, 0): v 0.5", "show:4 (1, 0, 0): v 7"]);
});
