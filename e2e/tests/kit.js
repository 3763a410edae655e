export const tests = [];

export function test(name, body) {
  tests.push({ name, body });
}

/** The suites also run on the CPU device, and there with its checks on if `checked`. */
export const onCpu = harness.backend !== "webgpu";
export const checked = harness.backend === "check";

/** Makes a kind of test into one of textures or of WebGPU's own objects, which on the CPU device must meet their refusal. */
export function ofWebGpu(kindOfTest) {
  const refused = (body) => async (gpu) => {
    const running = (async () => body(gpu))();
    const { code } = await running.then(Object, (reason) => reason);
    await rejects(running, code === "limit" ? code : "argument", "the CPU device has no");
  };
  return (name, body) => kindOfTest(name, onCpu ? refused(body) : body);
}

/** Makes a kind of test into one of how the browser's adapter is found or treated. */
export function ofAdapter(kindOfTest) {
  return (name, body) => onCpu || kindOfTest(name, body);
}

/** Loses the device that was opened last. */
export function lose(gpu) {
  if (gpu.info.backend === "cpu") harness.failWorker();
  else gpu.device.destroy();
}

/** The suites also run in Node, which has no pictures, canvases or storage, and no global classes of WebGPU's. */
export const inPage = globalThis.document !== undefined;

export function pageTest(name, body) {
  if (inPage) test(name, body);
}

/** The files that are not about tensors also run on weft/kernels. */
export const hasTensors = harness.edition === "weft";

export function tensorTest(name, body) {
  if (hasTensors) test(name, body);
}

/** For a test whose own WGSL or textures are more than compatibility mode allows. */
export function coreTest(name, body) {
  if (harness.featureLevel === "core") test(name, body);
}

/** For what needs Chromium's own switches, such as crashing the GPU process. */
export function chromiumTest(name, body) {
  if (inPage && navigator.userAgent.includes("Chrome")) test(name, body);
}

/** For what collects garbage on demand, as Chromium and Node can. */
export function gcTest(name, body) {
  if (globalThis.gc) test(name, body);
}

/** What f16 is read back as. */
export const Halves = globalThis.Float16Array ?? Float32Array;

/** Node 20 lacks Promise.withResolvers. */
export function withResolvers() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

export function assert(condition, message = "the condition is false") {
  if (!condition) throw new Error(message);
}

function show(value) {
  return JSON.stringify(value, (_, part) => {
    if (ArrayBuffer.isView(part)) return Array.from(part, (n) => (Number.isFinite(n) ? n : String(n)));
    return typeof part === "number" && !Number.isFinite(part) ? String(part) : part;
  });
}

/** A typed array equals a plain array of the same numbers; two typed arrays must be of one class. */
export function equal(got, want) {
  if (ArrayBuffer.isView(want)) assert(got.constructor === want.constructor, `got a ${got.constructor.name}`);
  assert(show(got) === show(want), `got ${show(got)?.slice(0, 400)}, want ${show(want)?.slice(0, 400)}`);
}

export function close(got, want, tolerance = 1e-5) {
  equal(got.length, want.length);
  want.forEach((w, i) => {
    assert(Math.abs(got[i] - w) <= tolerance * (1 + Math.abs(w)), `[${i}] is ${got[i]}, want ${w}`);
  });
}

function check(error, code, texts) {
  assert(
    error instanceof weft.WeftError && error.code === code && error.op,
    `got ${error?.code} ${error}, want ${code}`,
  );
  for (const text of texts) assert(error.message.includes(text), `"${error.message}" lacks "${text}"`);
  return error;
}

export async function rejects(promise, code, ...texts) {
  const error = await promise.then(
    () => "success",
    (reason) => reason,
  );
  return check(error, code, texts);
}

export function throws(fn, code, ...texts) {
  let error = "success";
  try {
    fn();
  } catch (thrown) {
    error = thrown;
  }
  return check(error, code, texts);
}

/** Waits for something that no call reports. */
export async function eventually(what, happened) {
  for (let tries = 0; !happened(); tries++) {
    assert(tries < 2000, `never happened: ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}

export const scaleSource = `
  struct Params { factor: f32 }
  @group(0) @binding(0) var<storage, read> x: array<f32>;
  @group(0) @binding(1) var<storage, read_write> y: array<f32>;
  @group(0) @binding(2) var<uniform> params: Params;
  @compute @workgroup_size(64)
  fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = x[id.x] * params.factor; }`;

export const floats = (...values) => new Float32Array(values);
export const range = (length, fn = (i) => i) => Array.from({ length }, (_, i) => fn(i));

/** The RGBA bytes that an OffscreenCanvas shows now. */
export async function shownOn(canvas) {
  const picture = await createImageBitmap(await canvas.convertToBlob());
  const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  context.drawImage(picture, 0, 0);
  return context.getImageData(0, 0, canvas.width, canvas.height).data;
}

export const readAll = (gpu, sources) => Promise.all(sources.map((source) => gpu.readback(source)));

/** Checks all the rows of a table, and names each that fails by its first item. */
export async function checkEach(rows, checkRow) {
  const results = await Promise.allSettled(rows.map(async (row) => checkRow(...row)));
  const failures = results.flatMap(({ status, reason }, i) =>
    status === "rejected" ? `${rows[i][0]}: ${reason}` : [],
  );
  assert(failures.length === 0, failures.join("\n"));
}
