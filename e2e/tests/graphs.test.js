// Large and repeated graphs: what they compute, and what they cost in shaders and memory.
import { assert, close, equal, range, test, throws } from "./kit.js";

const total = (values) => values.reduce((sum, x) => sum + x);

/** Fusion has a budget, so no graph makes a longer shader. */
const longestShader = 32_000;

function assertBounded(kernels) {
  const longest = Math.max(...kernels.map(({ wgsl }) => wgsl.length));
  assert(longest <= longestShader, `a shader has ${longest} characters`);
}

/** Each has a step on a tensor, and the same step for one place of an array. */
const stencils = {
  "one side": {
    step: (u) =>
      u.mul(0.7).add(
        u
          .mul(0.3)
          .slice([0, -1])
          .pad([[1, 0]]),
      ),
    at: (u, i) => 0.7 * u[i] + 0.3 * (u[i - 1] ?? 0),
  },
  "both sides": {
    step(u) {
      const padded = u.pad(1, 2);
      return padded
        .slice([2])
        .add(padded.slice([0, -2]))
        .add(u)
        .div(3);
    },
    at: (u, i) => ((u[i + 1] ?? 2) + (u[i - 1] ?? 2) + u[i]) / 3,
  },
  "a ring": {
    step: (u, gpu) =>
      gpu
        .concat([u.slice([1]), u.slice([0, 1]).add(1)])
        .add(u.flip())
        .div(2),
    at: (u, i) => ((u[i + 1] ?? u[0] + 1) + u.at(-1 - i)) / 2,
  },
};

for (const [name, { step, at }] of Object.entries(stencils)) {
  test(`a stencil of many steps has shaders of a bounded size: ${name}`, async (gpu) => {
    for (const steps of [14, 1000]) {
      let u = gpu.ones(64);
      let want = range(64, () => 1);
      for (let i = 0; i < steps; i++) {
        u = gpu.scope(() => step(u, gpu));
        want = range(64, (place) => at(want, place));
      }
      const kernels = gpu.explain(u);
      assertBounded(kernels);
      assert(kernels.length <= 2 * steps, `${steps} steps take ${kernels.length} kernels`);
      close(await gpu.readback(u), want, 1e-4);
    }
    assert(gpu.stats().compiles <= 24, `it took ${gpu.stats().compiles} shaders`);
  });
}

test("thousands of parts are stacked, joined and added", async (gpu) => {
  const x = gpu.tensor(range(2000));
  const parts = range(2000, (i) => x.slice(i).mul(2));
  const doubled = range(2000, (i) => 2 * i);
  const cases = [
    [gpu.stack(parts), doubled],
    [gpu.concat(range(2000, (i) => gpu.tensor([2 * i]))), doubled],
    [parts.reduce((sum, part) => sum.add(part)), [total(doubled)]],
  ];
  for (const [tensor, want] of cases) {
    assertBounded(gpu.explain(tensor));
    equal(await gpu.readback(tensor), want);
  }
  assert(gpu.stats().compiles <= 40, `it took ${gpu.stats().compiles} shaders`);
});

test("comparisons and costly functions are reduced", async (gpu) => {
  const [as, bs] = [
    [1, 2, 3, 4],
    [4, 1, 5, 9],
  ];
  const [a, b] = [gpu.tensor(as), gpu.tensor(bs)];
  const inside = a.greater(1).logicalAnd(a.less(5)).logicalAnd(b.greater(2)).logicalAnd(b.less(9));
  equal(await gpu.readback(inside.sum()), [1]);
  const anyOf = range(16, (i) => b.equal(3 * i)).reduce((any, one) => any.logicalOr(one));
  equal(await gpu.readback(anyOf.argmax()), [3]);

  const logarithms = as.map((x, i) => Math.log(Math.hypot(x, bs[i])));
  close(await gpu.readback(a.pow(2).add(b.pow(2)).sqrt().log().mean()), [total(logarithms) / 4]);
  let [chain, want] = [a, as];
  for (let i = 0; i < 4; i++) {
    chain = chain.pow(1.5).add(b).sqrt().log().tanh();
    want = want.map((x, place) => Math.tanh(Math.log(Math.sqrt(x ** 1.5 + bs[place]))));
  }
  close(await gpu.readback(chain.max()), [Math.max(...want)], 1e-4);
});

test("explain lists the kernels that would run, and runs nothing", async (gpu) => {
  const x = gpu.tensor([1, 2, 3, 4], [2, 2]);
  const product = x.matmul(x).add(1).relu();
  const results = { product, sums: [product.exp().sum(1)] };
  const before = gpu.stats();
  const kernels = gpu.explain(results);
  const after = gpu.stats();
  for (const count of ["dispatches", "compiles", "liveBytes"]) equal(after[count], before[count]);

  equal(kernels.length, 2);
  for (const [i, names] of [
    ["matmul", "add"],
    ["exp", "sum"],
  ].entries()) {
    const { operations, workgroups, wgsl } = kernels[i];
    for (const name of names) assert(operations.includes(name), `${operations} lacks ${name}`);
    equal(workgroups.length, 3);
    assert(wgsl.includes("@compute"));
  }
  const profile = await gpu.profile(() => gpu.evaluate(results));
  const dispatched = profile.kernels.flatMap(({ label, dispatches }) => Array(dispatches).fill(label));
  equal(dispatched.sort(), kernels.map(({ label }) => label).sort());
  equal(await gpu.readback(product), [8, 11, 16, 23]);

  for (const done of [results, x, x.reshape(4), gpu.zeros(0).exp(), []]) equal(gpu.explain(done), []);
  throws(() => gpu.explain([x, 1]), "argument", "a tensor");
  x.dispose();
  throws(() => gpu.explain(x), "disposed");
});

test("a clone has the value, and a life of its own", async (gpu) => {
  const [stored, lazy] = [gpu.tensor([1, 2]), gpu.arange(2).add(1)];
  const { liveBytes } = gpu.stats();
  const clones = [stored.clone(), lazy.clone()];
  equal([clones[1].shape, clones[1].dtype, gpu.stats().liveBytes], [[2], "i32", liveBytes]);
  stored.clone().dispose();
  equal(await gpu.readback(stored), [1, 2]);
  for (const original of [stored, lazy]) original.dispose();
  throws(() => stored.clone(), "disposed");
  for (const clone of clones) {
    equal(await gpu.readback(clone), [1, 2]);
    clone.dispose();
  }
  equal(gpu.stats().liveBytes, 0);
  equal(await gpu.readback(gpu.grad((x) => x.clone().mul(x))(gpu.tensor(3))), [6]);
});

test("a repeated computation compiles nothing more, whatever its numbers", async (gpu) => {
  const run = (n) => {
    const x = gpu.tensor([n, 1, 2, 3], [2, 2]);
    return gpu.readback(x.matmul(x).mul(n).maximum(-n).sum(0));
  };
  equal(await run(1), [11, 15]);
  const { compiles } = gpu.stats();
  for (const n of [0, 2, 0.5, 100]) equal(await run(n), [n * (n * n + 2 * n + 8), n * (n + 14)]);
  equal(gpu.stats().compiles, compiles);
});

test("a loop's intermediates are reused", async () => {
  const size = 2 ** 18;
  // There is room for eight of the loop's values, and it makes hundreds.
  const gpu = await weft.init({ memoryLimit: 8 * 4 * size });
  const held = () => gpu.stats().liveBytes + gpu.stats().pooledBytes;
  let u = gpu.ones(size);
  const advance = (steps) => {
    for (let i = 0; i < steps; i++) {
      const old = u;
      u = gpu.scope(() => old.add(old.max()).mod(5));
      old.dispose();
    }
    return gpu.readback(u, { offset: size - 1 });
  };
  // The powers of 2, modulo 5.
  equal(await advance(200), [1]);
  const warm = held();
  for (const want of [3, 4, 2, 1]) equal(await advance(51), [want]);
  assert(held() < warm + 4 * size, `${warm} bytes have grown to ${held()}`);
  await gpu.dispose();
});

test("scope keeps what it returns in any ordinary container", async (gpu) => {
  class Layer {
    constructor(weights) {
      this.weights = weights;
      this.self = this;
    }
  }
  class Layers extends Array {}
  const key = Symbol("key");
  const containers = [
    [(t) => new Layer(t), (layer) => layer.weights],
    [(t) => new Layer([{ inner: new Layer(t) }]), (layer) => layer.weights[0].inner.weights],
    [(t) => Layers.of(t), (layers) => layers[0]],
    [(t) => new Map([["w", new Layer(t)]]), (map) => map.get("w").weights],
    [(t) => new Set([t]), ([only]) => only],
    [(t) => ({ [key]: t }), (object) => object[key]],
    [(t) => Object.create(null, { hidden: { value: t } }), (object) => object.hidden],
    [(t) => Object.assign(() => t, { weights: t }), (fn) => fn.weights],
  ];
  for (const [wrap, unwrap] of containers) {
    let dropped;
    const returned = gpu.scope(() =>
      gpu.scope(() => {
        dropped = gpu.tensor([1]);
        return wrap(dropped.add(1));
      }),
    );
    assert(dropped.disposed && !unwrap(returned).disposed, `${wrap}`);
    equal(await gpu.readback(unwrap(returned)), [2]);
  }
});
