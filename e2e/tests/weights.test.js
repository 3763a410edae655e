import { assert, checkEach, close, equal, pageTest, range, rejects, test, throws } from "./kit.js";

const folder = "/tensor/testdata/python";
const fixture = async (name) => new Uint8Array(await (await harness.file(`${folder}/${name}`)).arrayBuffer());
// These are as make.py has them.
const grid = [1, -2, 3, -4, 5, -6];
const pairs = grid.flatMap((real) => [real, 0.5]);

/** A stream that gives some bytes in chunks of a size, and then ends, fails or stalls. */
function chunked(bytes, size, end = (controller) => controller.close()) {
  let at = 0;
  return new ReadableStream({
    pull(controller) {
      if (at >= bytes.length) return end(controller);
      controller.enqueue(bytes.slice(at, at + size));
      at += size;
    },
  });
}

/** A safetensors file of one tensor of zeros, and after it a 7 as u8. */
function largeFile(dtype, count, bytes) {
  const header = JSON.stringify({
    large: { dtype, shape: [count], data_offsets: [0, bytes] },
    last: { dtype: "U8", shape: [], data_offsets: [bytes, bytes + 1] },
  });
  const file = new Uint8Array(8 + header.length + bytes + 1);
  file.set([header.length, 0, 0, 0, 0, 0, 0, 0, ...new TextEncoder().encode(header)]);
  file[file.length - 1] = 7;
  return file;
}

test("narrow arrays stay packed, and keep their types", async (gpu) => {
  const values = range(4096, (i) => i % 100);
  const rows = [
    ["i8", Int8Array, undefined, "i32"],
    ["u8 as f32", Uint8Array, "f32", "f32"],
    ["u16", Uint16Array, undefined, "u32"],
    ["clamped as i32", Uint8ClampedArray, "i32", "i32"],
  ];
  if (globalThis.Float16Array) rows.push(["f16 as f32", Float16Array, "f32", "f32"]);
  for (const [name, Numbers, dtype, wanted] of rows) {
    const data = new Numbers(values);
    const x = gpu.tensor(data, [64, 64], { dtype });
    gpu
      .evaluate([x, x.reshape([-1])])
      .pop()
      .dispose();
    equal([name, x.dtype, await gpu.readback(x)], [name, wanted, values]);
    equal([name, gpu.stats().liveBytes], [name, data.byteLength]);
    x.dispose();
  }
  throws(() => gpu.tensor(new Int8Array([-1]), [1], { dtype: "u32" }), "argument");
  throws(() => gpu.tensor(new Int8Array(5), [2, 2]), "argument", "[5]");
});

test("a recording takes, makes and passes on packed tensors", async (gpu) => {
  const w = gpu.scope(() => gpu.evaluate(gpu.full([64, 64], 7).quantize({ bits: 4 })));
  const step = gpu.record((x, w) => x.add(gpu.tensor(new Uint8Array([1]))).matmul(w.transpose()));
  for (const value of [0, 1]) {
    const y = gpu.scope(() => step(gpu.full([64], value), w));
    close(await gpu.readback(y, { length: 1 }), [64 * 7 * (value + 1)]);
    y.dispose();
  }
  step.dispose();
  equal(gpu.stats().liveBytes, (64 * 64) / 2 + (4 * 64 * 64) / 32);
});

test("bf16 loads as its bytes, and none of them pass through Go", async (gpu) => {
  const count = 2 ** 24;
  const file = largeFile("BF16", count, 2 * count);
  const before = gpu.stats();
  const { large } = gpu.loadSafetensors(file);
  const after = gpu.stats();
  equal([large.dtype, after.liveBytes - before.liveBytes, after.dispatches], ["f32", 2 * count + 4, before.dispatches]);
  assert(after.wasmBytes - before.wasmBytes < count, `the memory grew by ${after.wasmBytes - before.wasmBytes}`);
});

test("safetensors load from every kind of file, with their metadata", async (gpu) => {
  const file = await fixture("types.safetensors");
  const sources = [
    ["bytes", file],
    ["a blob", new Blob([file])],
    ["a response", new Response(file)],
    ["a stream", chunked(file, 7)],
  ];
  await checkEach(sources, async (_, source) => {
    const seen = [];
    const options = { tree: true, metadata: true, onProgress: (progress) => seen.push(progress) };
    const { tensors, metadata } = await gpu.loadSafetensors(source, options);
    equal([metadata.format, metadata.note], ["np", 'é "😀"']);
    for (const name of ["bf16", "e4m3", "f64", "i8"]) equal(await gpu.readback(tensors.signed[name]), grid);
    equal([tensors.complex.shape, await gpu.readback(tensors.complex)], [[2, 3, 2], pairs]);
    assert(seen.every(({ loaded, total }, i) => total === file.length && loaded >= (seen[i - 1]?.loaded ?? 0)));
    equal(seen.at(-1).loaded, file.length);
  });
});

test("a load that fails or is aborted frees what it made", async (gpu) => {
  const file = largeFile("U8", 5e6, 5e6);
  const load = (source, options) => gpu.loadSafetensors(source, options);
  await rejects(load(new Response(file.subarray(0, -1))), "argument", "cut off", "'last'");
  const broken = chunked(file.subarray(0, -1), 2 ** 20, (controller) => controller.error(new Error("reset")));
  await rejects(load(broken), "load", "cut off", "reset");
  await rejects(load(new Response("gone", { status: 404 })), "load", "404");
  await rejects(load(new Response("<!doctype html><p>Sign in")), "argument", "HTML");
  await rejects(load(new Blob(["version https://git-lfs.github.com/spec/v1\n"])), "argument", "Git LFS");
  await rejects(load(new Blob([file]), { progress: 1 }), "argument", "no option");
  await rejects(load(new Blob([file]), { onProgress: () => assert(false, "mine") }), "argument", "mine");

  const aborter = new AbortController();
  const stalled = chunked(file.subarray(0, -1), 2 ** 20, () => new Promise(() => undefined));
  const onProgress = ({ loaded }) => loaded > 5e6 && setTimeout(() => aborter.abort("enough"));
  equal(await load(stalled, { signal: aborter.signal, onProgress }).catch((reason) => reason), "enough");
  equal(gpu.stats().liveBytes, 0);
  equal(await gpu.readback((await load(chunked(file, 3e5))).last), [7]);
});

test("an index's shards come from a function", async (gpu) => {
  const index = await fixture("model.index.json");
  const { a, b } = await gpu.loadSafetensors(index, { shards: fixture });
  equal([await gpu.readback(a), await gpu.readback(b)], [grid, grid]);
  throws(() => gpu.loadSafetensors(index), "argument", "index of shards");
  await rejects(gpu.loadSafetensors(new Blob([index])), "argument", "option shards");
  await rejects(gpu.loadSafetensors(index, { shards: () => undefined }), "argument", "model-1.safetensors");
});

pageTest("an index's shards come from beside it", async (gpu) => {
  const url = new URL(`${folder}/model.index.json`, location.href);
  for (const index of [url, await fetch(url)]) equal(await gpu.readback((await gpu.loadSafetensors(index)).b), grid);
  await rejects(gpu.loadSafetensors(new URL("missing.safetensors", url)), "load", "404");
});

test("NumPy's files of several arrays", async (gpu) => {
  const two = await fixture("two.npy");
  equal(await gpu.readback(gpu.loadNpy(two)), pairs);
  equal(await gpu.readback((await gpu.loadNpy(new Blob([two]), { all: true }))[1]), grid);
  const names = ["stored.npz", "compressed.npz", "piped.npz", "zip64.npz"];
  await checkEach(
    names.map((name) => [name]),
    async (name) => {
      const file = await fixture(name);
      const {
        grid: got,
        layer,
        none,
      } = await gpu.loadNpz(name === "piped.npz" ? new Response(file) : file, { tree: true });
      equal([await gpu.readback(got), await gpu.readback(layer.pairs), none.shape], [grid, pairs, [0, 2]]);
      const checksum =
        file.findIndex((_, at) => String.fromCharCode(...file.subarray(at, at + 4)) === "PK\x01\x02") + 16;
      file[checksum] ^= 1;
      await rejects(gpu.loadNpz(file), "argument", "grid.npy", "checksum");
    },
  );
});

test("a tree is saved by dotted names, and comes back", async (gpu) => {
  const [a, b] = [gpu.tensor([1, 2]), gpu.tensor([3])];
  const file = await gpu.saveSafetensors({ layers: [{ w: a }, null, { w: b }], step: b }, { metadata: { epoch: "3" } });
  equal(Object.keys(gpu.loadSafetensors(file)).sort(), ["layers.0.w", "layers.2.w", "step"]);
  const { tensors, metadata } = gpu.loadSafetensors(file, { tree: true, metadata: true });
  equal([await gpu.readback(tensors.layers[0].w), tensors.layers[1], metadata], [[1, 2], null, { epoch: "3" }]);

  // The names alone tell none of these.
  const odd = { params: { "layers.0": a, bias: null }, byNumber: { 0: b }, empty: [], list: [a, null] };
  const again = gpu.loadSafetensors(await gpu.saveSafetensors(odd), { tree: true, metadata: true });
  const shapes = (tree) => gpu.tree.map((tensor) => tensor.size, tree);
  equal([shapes(again.tensors), again.metadata], [shapes(odd), {}]);

  await rejects(gpu.saveSafetensors({ "a.b": a, a: { b } }), "argument", "two tensors", "a.b");
  await rejects(gpu.saveSafetensors({ a }, { metadata: { epoch: 3 } }), "argument", "metadata.epoch", "a string");
  const noTree = await gpu.saveSafetensors({ a, "a.b": b });
  const { liveBytes } = gpu.stats();
  throws(() => gpu.loadSafetensors(noTree, { tree: true }), "argument", "no tree");
  equal(gpu.stats().liveBytes, liveBytes);
});

test("a vector times f16 and packed weights", async (gpu) => {
  const n = 256;
  const weight = (k, j) => (k % 32 === 0 ? 7 : ((5 * k + j) % 15) - 7);
  const factors = range(n, (k) => (k % 3) - 1);
  const want = range(n, (j) => factors.reduce((sum, factor, k) => sum + factor * weight(k, j), 0));
  const dtype = gpu.info.features.includes("shader-f16") ? "f16" : "f32";
  const rows = range(n, (j) => range(n, (k) => weight(k, j)));
  const [x, outIn] = [factors, rows].map((values) => gpu.tensor(values, undefined, { dtype }));
  const matrices = [gpu.evaluate(outIn.quantize({ bits: 4 })).transpose()];
  if (dtype === "f16") matrices.push(outIn.transpose(), gpu.evaluate(outIn.transpose()));
  for (const w of matrices) {
    const product = x.matmul(w);
    equal([gpu.explain(product)[0].label, await gpu.readback(product)], ["matmul packed", want]);
  }
});
