// Reads files that a released version wrote.
import { assert, equal, eventually, pageTest, test } from "./kit.js";

async function fixture(path) {
  const response = await harness.file(path);
  assert(response.ok, `${path} is missing`);
  return response;
}

test("saved .npy and safetensors files load with the same values", async (gpu) => {
  const folder = "/tensor/testdata/stored";
  const bytes = async (name) => (await fixture(`${folder}/${name}`)).arrayBuffer();
  const saved = await (await fixture(`${folder}/values.json`)).json();
  const named = gpu.loadSafetensors(await bytes("all.safetensors"));
  equal(Object.keys(named).sort(), Object.keys(saved).sort());
  for (const [name, { dtype, shape, values }] of Object.entries(saved)) {
    const widened = dtype === "f16" && !gpu.info.features.includes("shader-f16");
    for (const tensor of [named[name], gpu.loadNpy(await bytes(`${name}.npy`))]) {
      equal(
        [name, tensor.dtype, tensor.shape, await gpu.readback(tensor)],
        [name, widened ? "f32" : dtype, shape, values.map(Number)],
      );
    }
  }
});

function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Uses the table in which the released version keeps its tuning results. */
async function withTuningTable(use) {
  const opening = indexedDB.open("weft");
  opening.onupgradeneeded = () => opening.result.createObjectStore("tuning");
  const database = await finished(opening);
  try {
    return await finished(use(database.transaction("tuning", "readwrite").objectStore("tuning")));
  } finally {
    database.close();
  }
}

pageTest("stored tuning results do no harm, and survive the next save", async () => {
  const old = await (await fixture("/e2e/testdata/tuning-1.txt")).text();
  await withTuningTable((table) => table.put(old, "results"));
  const gpu = await weft.init();
  const n = 2 ** 21;
  equal(await gpu.readback(gpu.arange(n).add(1), { offset: n - 1 }), [n]);
  equal(await gpu.readback(gpu.arange(n).mod(3).sum()), [n - 1]);

  await gpu.tune(() => gpu.arange(n).mul(5));
  let saved = old;
  await eventually("the new result is saved", () => {
    withTuningTable((table) => table.get("results")).then((text) => {
      saved = text;
    });
    return saved !== old;
  });
  await gpu.dispose();
  const [, ...entries] = old.trimEnd().split("\n");
  for (const entry of entries) assert(saved.split("\n").includes(entry), `"${entry}" is missing from ${saved}`);
});
