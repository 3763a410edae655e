// One case for each operation of the generated table. Package tensor tries the edges of each.
import "./cases/arrays.js";
import "./cases/elementwise.js";
import "./cases/networks.js";
import "./cases/indexing.js";
import "./cases/signals.js";
import "./cases/packed.js";
import "./cases/linear.js";
import { cases, total } from "./cases/table.js";
import { assert, checkEach, close, equal, range, test, throws } from "./kit.js";

/** Their values cannot be written down, so these are known by their moments. */
const distributions = { uniform: { mean: 1 / 2, variance: 1 / 12 }, normal: { mean: 0, variance: 1 } };

test("every operation of the table has a case", async () => {
  const table = await (await harness.file("/js/tensor/operations.ts")).text();
  const names = Array.from(table.matchAll(/name: "(\w+)", owner:/g), ([, name]) => name);
  const tested = Object.keys({ ...cases, ...distributions });
  equal({ untested: names.filter((name) => !tested.includes(name)) }, { untested: [] });
  equal({ unknown: tested.filter((name) => !names.includes(name)) }, { unknown: [] });
});

test("every operation gives its type, shape and values", async (gpu) => {
  await checkEach(Object.entries(cases), async (_, make) => {
    const { tensor, dtype, shape, values } = make(gpu);
    equal([tensor.dtype, tensor.shape], [dtype, shape]);
    // WGSL promises no more than this of its sine and cosine.
    close(await gpu.readback(tensor), values, dtype === "f32" ? 5e-4 : 0);
  });
});

test("random values have their distribution's moments", async (gpu) => {
  for (const [name, { mean, variance }] of Object.entries(distributions)) {
    const values = Array.from(await gpu.readback(gpu.random[name]([64, 256], { seed: 7 })));
    close([total(values) / values.length], [mean], 0.03 * Math.sqrt(variance));
    close([total(values.map((x) => (x - mean) ** 2)) / values.length / variance], [1], 0.02);
  }
});

test("no argument is ignored", async (gpu) => {
  const m = gpu.ones([4, 4]);
  const refused = [
    () => m.reshape(-1, 4),
    () => m.flip(0, 1),
    () => m.transpose(1, 0),
    () => m.squeeze(0, 1),
    () => m.broadcastTo(4, 4),
    () => m.matmul(m, false, true),
    () => m.cumsum(0, { inclusive: true }),
    () => m.cumsum(0, true),
    () => m.add(1, 2),
    () => m.round(2),
    () => m.sum(0, 1),
    () => m.sum(0, true),
    () => m.sum(0, { keepdims: true }),
    () => m.sum({ axis: 0 }),
    () => m.softmax(-1, { temperature: 2 }),
    () => m.topk(1, -1, false),
    () => m.slice([0, 4, 1, 1]),
    () => m.slice(0, 0, 0),
    () => m.pad([[1, 1]]),
    () => m.pad([[1, 1, 1], 1]),
    () => m.fft(0),
    () => m.clone({}),
    () => gpu.zeros(2, 3),
    () => gpu.ones([2], "i32"),
    () => gpu.eye(2, 2, 1),
    () => gpu.arange(0, 4, 1, 1),
    () => gpu.arange(4, "f32"),
    () => gpu.linspace(0, 1, 4, { endpoint: false }),
    () => gpu.concat(m, m),
    () => gpu.random.uniform(2, 0, 10),
    () => gpu.random.normal(2, { mean: 1 }),
    () => gpu.tensor([1], { dtype: "i32" }),
    () => gpu.where(m, 1, 0, 0),
    () => gpu.evaluate(m, m),
    () => gpu.explain(m, m),
    () => gpu.grad((x) => x, 1),
    () => gpu.record((x) => x, {}),
    () => gpu.optim.sgd(m, 0.1),
    () => gpu.optim.sgd(m, { beta1: 0.5 }),
    () => gpu.optim.adam(m).step(m, 0.1),
  ];
  await checkEach(
    refused.map((call) => [call]),
    (call) => throws(call, "argument"),
  );
  throws(() => m.reshape(-1, 4), "argument", "write reshape([-1, 4])");
  throws(() => m.flip(0, 1), "argument", "write flip([0, 1])");
});

test("a shape cannot be changed", async (gpu) => {
  const given = [2, 3];
  const m = gpu.tensor(range(6), given);
  given.reverse();
  const changes = [
    () => m.shape.reverse(),
    () => m.shape.push(1),
    () => Object.assign(m.shape, [6, 1]),
    () => Object.assign(m, { shape: [6] }),
    () => Object.assign(m, { dtype: "i32" }),
  ];
  for (const change of changes) {
    let error;
    try {
      change();
    } catch (thrown) {
      error = thrown;
    }
    assert(error instanceof TypeError, `${change} was allowed`);
  }
  equal([m.shape, m.size, m.dtype, await gpu.readback(m.sum(1))], [[2, 3], 6, "f32", [3, 12]]);
});
