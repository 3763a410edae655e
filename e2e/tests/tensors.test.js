import {
  assert,
  close,
  equal,
  floats,
  gcTest,
  Halves,
  pageTest,
  range,
  rejects,
  scaleSource,
  test,
  throws,
} from "./kit.js";

// Package tensor checks each operation's values. These check what only JavaScript has.

test("every method reaches its operation", async (gpu) => {
  const m = gpu.tensor([
    [3, 1, 2],
    [6, 5, 4],
  ]);
  const image = gpu.arange(16).reshape([1, 1, 4, 4]).cast("f32");
  const cases = [
    [m.add(1).mul(m).sub(2).div(2), [2, 3], [5, 0, 2, 20, 14, 9]],
    [m.greater(2).where(m, -1).clip(0, 5), [2, 3], [3, 0, 0, 5, 5, 4]],
    [gpu.where(m.less(2), 1, 0).sum(), [], [1]],
    [m.sum(-1, { keepDims: true }), [2, 1], [6, 15]],
    [m.argmax(0), [3], [1, 1, 1]],
    [m.variance([1], { ddof: 1 }), [2], [1, 1]],
    [m.transpose().flip(0).slice([1], 0), [2], [1, 3]],
    [m.slice(null, [null, null, -2]).expandDims(0).squeeze(), [2, 2], [2, 3, 4, 6]],
    [
      m
        .slice(0)
        .pad([[1, 0]], 9)
        .broadcastTo([1, 4]),
      [1, 4],
      [9, 3, 1, 2],
    ],
    [m.gather([2, 0], 1), [2, 2], [2, 3, 4, 6]],
    [m.takeAlongAxis(m.argsort()).sub(m.sort(-1, { descending: true })), [2, 3], [-2, 0, 2, -2, 0, 2]],
    [gpu.zeros(2).scatterAdd([1, 1], 2), [2], [0, 4]],
    [m.cumsum(), [6], [3, 4, 6, 12, 17, 21]],
    [m.topk(1).indices, [2, 1], [0, 0]],
    [m.compact(m.greater(4)).values, [6], [6, 5, 0, 0, 0, 0]],
    [m.histogram({ bins: 2, range: [0, 8], weights: m }), [2], [6, 15]],
    [m.matmul(gpu.eye(3, 2)), [2, 2], [3, 1, 6, 5]],
    [
      m
        .logSoftmax()
        .exp()
        .sub(m.softmax())
        .add(m.layerNorm(-1, { epsilon: 0 }).square()),
      [2, 3],
      [1.5, 1.5, 0, 1.5, 0, 1.5],
    ],
    [image.conv2d(gpu.ones([1, 1, 2, 2]), { stride: [2, 4] }), [1, 1, 2, 1], [10, 42]],
    [image.maxPool2d(2).sub(image.avgPool2d([2, 2], { stride: 2 })), [1, 1, 2, 2], [2.5, 2.5, 2.5, 2.5]],
    [
      gpu
        .tensor([1, 0, 2, 0], [2, 2])
        .fft()
        .add(gpu.ones([2, 2]).ifft()),
      [2, 2],
      [4, 1, -1, 0],
    ],
    [gpu.concat([gpu.arange(1, 3), gpu.full(1, 7, { dtype: "i32" })]), [3], [1, 2, 7]],
    [gpu.stack([gpu.linspace(0, 1, 2), gpu.arange(0, 1, 0.5)], 1), [2, 2], [0, 0, 1, 0.5]],
    [gpu.random.normal(3, { seed: 1 }).sub(gpu.random.normal([3], { seed: gpu.tensor(1) })), [3], [0, 0, 0]],
    [gpu.random.uniform(64).equal(gpu.random.uniform(64)).all(), [], [0]],
  ];
  for (const [tensor, shape, values] of cases) {
    equal(tensor.shape, shape);
    close(await gpu.readback(tensor), values);
  }
});

test("types follow the data", async (gpu) => {
  equal(await gpu.readback(gpu.tensor(new Int8Array([-1]))), new Int32Array([-1]));
  equal(await gpu.readback(gpu.tensor([true, false])), new Uint32Array([1, 0]));
  equal(await gpu.readback(gpu.tensor(new Float64Array([0.5]), [], { dtype: "f32" })), floats(0.5));
  equal(
    [gpu.tensor([]).shape, gpu.tensor(1).shape, gpu.arange(3).dtype, gpu.arange(3).div(2).dtype],
    [[0], [], "i32", "f32"],
  );
  equal(await gpu.readback(gpu.arange(9), { offset: 7 }), [7, 8]);
  if (gpu.info.features.includes("shader-f16")) {
    const h = gpu.tensor(new Halves([1, 2, 2049]), [3], { dtype: "f16" });
    equal(await gpu.readback(h.mul(h).sub(h.sum())), new Halves([-2052, -2048, Number.POSITIVE_INFINITY]));
    equal(
      await gpu.readback(gpu.eye(2, 2, { dtype: "f16" }).matmul(h.slice([0, 2]).broadcastTo([2, 2]))),
      new Halves([1, 2, 1, 2]),
    );
  } else {
    throws(() => gpu.zeros(1, { dtype: "f16" }), "limit", "no f16");
  }
});

test("mistakes throw at the call that made them", async (gpu) => {
  const a = gpu.zeros([2, 3]);
  throws(() => a.add(gpu.zeros([4])), "argument", "[2 3] and [4]");
  throws(() => a.matmul(a), "argument", "[2 3] and [2 3]");
  throws(() => a.reshape([4, -1]), "argument", "[2 3]", "[4 -1]");
  throws(() => a.sum(2), "argument", "no axis 2");
  throws(() => a.slice(2), "argument", "outside");
  throws(() => a.gather(a), "argument", "i32 or u32");
  throws(() => gpu.tensor([[1], [2, 3]]), "argument", "ragged");
  throws(() => gpu.tensor(new Float64Array(1)), "argument", 'dtype: "f32"');
  const methods = [
    "add",
    "sum",
    "reshape",
    "transpose",
    "cast",
    "matmul",
    "topk",
    "sort",
    "pad",
    "maxPool2d",
    "histogram",
    "cumsum",
  ];
  for (const bad of ["text", null, {}, 1n]) {
    for (const method of methods.filter((name) => name !== "histogram" || String(bad) !== "[object Object]")) {
      throws(() => a[method](bad), "argument");
    }
    for (const method of ["zeros", "arange", "eye", "concat", "loadNpy", "grad", "scope", "record"]) {
      throws(() => gpu[method](bad), "argument");
    }
  }
  const other = await weft.init();
  throws(() => a.add(other.zeros(1)), "argument", "another device");
  await other.dispose();
  const b = a.add(1);
  a.dispose();
  throws(() => a.exp(), "disposed");
  equal(await gpu.readback(b.sum()), [6]);
});

test("tensors and kernels share buffers", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const y = await gpu.alloc({ type: "f32", length: 3 });
  gpu.dispatch(scale, { x: gpu.tensor([0, 1, 2]).add(1), y, params: { factor: 2 } }, { threads: 3 });
  const before = gpu.tensor(y);
  gpu.dispatch(scale, { x: before, y, params: { factor: 10 } }, { threads: 3 });
  close(await gpu.readback(before.exp().sum()), [Math.exp(2) + Math.exp(4) + Math.exp(6)]);
  equal(await gpu.readback(y), [20, 40, 60]);
  await gpu.copy(before.negative(), y);
  equal(await gpu.readback(y), [-2, -4, -6]);
  await rejects(
    gpu.dispatch(scale, { x: y, y: before, params: { factor: 1 } }, { threads: 3 }),
    "argument",
    "not a tensor",
  );
});

test("chains fuse", async (gpu) => {
  const [a, b, bias] = [[8, 8], [8, 8], [8]].map((shape) => gpu.evaluate(gpu.ones(shape)));
  for (const tensor of [a.mul(2).add(1).exp().sub(b).tanh(), a.matmul(b).add(bias).relu()]) {
    const { dispatches } = gpu.stats();
    await gpu.readback(tensor);
    equal(gpu.stats().dispatches - dispatches, 1);
  }
});

test("scope frees what is neither kept nor returned", async (gpu) => {
  let kept;
  let dropped;
  let pending;
  const { result } = gpu.scope(() => {
    dropped = gpu.tensor([1, 2]);
    kept = gpu.scope(() => gpu.keep(dropped.mul(3)));
    pending = gpu.readback(gpu.tensor([5]).add(1));
    return { result: [gpu.scope(() => dropped.add(1))] };
  });
  assert(dropped.disposed);
  equal([await pending, await gpu.readback(kept), await gpu.readback(result[0])], [[6], [3, 6], [2, 3]]);
  throws(() => gpu.scope(async () => gpu.tensor([1])), "argument", "synchronous");
  equal(gpu.stats().liveBytes, 16);
});

gcTest("a loop that frees nothing does not run out of memory", async () => {
  const gpu = await weft.init({ memoryLimit: 64 * 2 ** 20 });
  const x = gpu.evaluate(gpu.ones(2 ** 18));
  for (let i = 0; i < 300; i++) equal(await gpu.readback(x.add(i), { length: 1 }), [i + 1]);
  await gpu.dispose();
});

test("gradients of trees, second derivatives and custom operations", async (gpu) => {
  const loss = ({ w, rest: [b] }, x) => x.mul(w).add(b).square().sum();
  const [value, gradient] = gpu.valueAndGrad(loss)(
    { w: gpu.tensor(2), rest: [gpu.tensor([1, 0])] },
    gpu.tensor([1, 3]),
  );
  equal(await Promise.all([value, gradient.w, gradient.rest[0]].map((t) => gpu.readback(t))), [[45], [42], [6, 12]]);
  equal(await gpu.readback(gpu.grad(gpu.grad((x) => x.pow(3)))(gpu.tensor(2))), [12]);

  const scale = await gpu.compile(scaleSource);
  const y = await gpu.alloc({ type: "f32", length: 2 });
  const run = (x) => {
    gpu.dispatch(scale, { x, y, params: { factor: 3 } }, { threads: 2 });
    return gpu.tensor(y);
  };
  const triple = gpu.customGrad(run, run);
  equal(await gpu.readback(gpu.grad((x) => triple(triple(x)).square().sum())(gpu.tensor([1, 2]))), [162, 324]);
  throws(() => gpu.grad((x) => x)(gpu.ones(2)), "argument", "one element");
  throws(
    () =>
      gpu.grad((x) =>
        gpu
          .customGrad(run, () => gpu.ones(3))(x)
          .sum(),
      )(gpu.ones(2)),
    "argument",
    "[3]",
    "[2]",
  );
});

test("a recorded training step matches the plain one, and compiles and keeps nothing", async (gpu) => {
  const train = async (wrap) => {
    const first = gpu.tensor([1, -1]);
    const optimizer = gpu.optim.adam({ w: first }, { learningRate: 0.1 });
    const step = wrap((x, seed) => {
      const noisy = x.add(gpu.random.normal(2, { seed }));
      const [loss, gradient] = gpu.valueAndGrad(({ w }) => w.sub(noisy).square().sum())(optimizer.params);
      optimizer.step(gradient);
      return { loss };
    });
    const losses = [];
    let warm;
    for (let i = 0; i < 8; i++) {
      losses.push(...(await gpu.scope(() => [gpu.readback(step(gpu.tensor([i, 2]), i).loss)])[0]));
      if (i < 2) continue;
      const now = gpu.stats();
      warm ??= now;
      equal(now.compiles, warm.compiles);
      // The collector may meanwhile free what an earlier run has left.
      assert(now.liveBytes <= warm.liveBytes, `${warm.liveBytes} bytes have grown to ${now.liveBytes}`);
    }
    assert(!first.disposed);
    return [...losses, ...(await gpu.readback(optimizer.params.w))];
  };
  close(await train((fn) => gpu.record(fn)), await train((fn) => fn));
});

test("a recording runs its function once a shape, and refuses what would freeze", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [state, a, b] = await Promise.all([1, 2, 3].map((n) => gpu.upload(floats(n))));
  const offset = gpu.tensor([100]);
  let runs = 0;
  const frame = gpu.record((x, y) => {
    runs++;
    gpu.dispatch(scale, { x: state, y: state, params: { factor: 2 } }, { threads: 1 });
    gpu.copy(x.sum().add(gpu.tensor(state)), y);
    return gpu.tensor(y).add(offset);
  });
  const results = [frame(gpu.tensor([1, 1]), a), frame(gpu.tensor([1, 1, 1]), a)];
  offset.dispose();
  results.push(frame(gpu.tensor([5, 5]), b), frame(gpu.tensor([0, 0]), b));
  equal(
    [await Promise.all([...results, a, b].map((t) => gpu.readback(t))), runs],
    [[[104], [107], [118], [116], [7], [16]], 2],
  );

  throws(() => gpu.record(() => gpu.random.uniform(1, { seed: 1 }))(), "argument", "seed");
  const { params } = gpu.optim.sgd(gpu.ones(1));
  throws(() => gpu.record(() => params.add(1))(), "argument", "optimizer.params");
  let read;
  gpu.record(() => {
    read = gpu.readback(a);
  })();
  await rejects(read, "argument", "recorded function");
  state.dispose();
  throws(() => frame(gpu.tensor([0, 0]), b), "disposed");
});

test("a replay's results are its own, even if they repeat or were given to it", async (gpu) => {
  const outside = gpu.evaluate(gpu.tensor([7]));
  const recorded = gpu.record((x) => {
    const sum = x.sum();
    return [sum, sum, sum.reshape([1, 1]), x, x.reshape([2, 1]), outside];
  });
  for (const result of recorded(gpu.tensor([0, 0]))) result.dispose();
  const { liveBytes } = gpu.stats();
  for (const n of [1, 2]) {
    const x = gpu.tensor([n, 10]);
    const results = recorded(x);
    x.dispose();
    for (const want of [[n + 10], [n + 10], [n + 10], [n, 10], [n, 10], [7]]) {
      equal(await gpu.readback(results[0]), want);
      results.shift().dispose();
    }
  }
  assert(gpu.stats().liveBytes <= liveBytes);
});

test("files", async (gpu) => {
  const tensors = { w: gpu.arange(6).reshape([2, 3]), mask: gpu.tensor([true, false, true]) };
  const file = await gpu.saveSafetensors(tensors);
  const { w, mask } = gpu.loadSafetensors(file.buffer);
  equal([w.shape, await gpu.readback(w), mask.dtype, await gpu.readback(mask)], [[2, 3], range(6), "bool", [1, 0, 1]]);
  equal(await gpu.readback(gpu.loadNpy(await gpu.saveNpy(w.transpose()))), [0, 3, 1, 4, 2, 5]);
  throws(() => gpu.loadSafetensors(file.subarray(0, -1)), "argument", "cut off");
});

pageTest("tuning results outlive the device, and a damaged store does no harm", async () => {
  const tune = async (options) => {
    const gpu = await weft.init(options);
    const work = () => gpu.arange(2 ** 21).add(1);
    await gpu.tune(work);
    const { compiles } = gpu.stats();
    equal(await gpu.readback(work(), { offset: 2 ** 21 - 1 }), [2 ** 21]);
    await gpu.dispose();
    return compiles;
  };
  const finished = (request) =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const table = async () =>
    (await finished(indexedDB.open("weft"))).transaction("tuning", "readwrite").objectStore("tuning");
  equal(await tune(), 4);
  assert((await finished((await table()).get("results"))).startsWith("weft-tuning 1\n"));
  equal([await tune(), await tune({ autotune: false })], [1, 4]);
  await finished((await table()).put({ not: "text" }, "results"));
  equal(await tune(), 4);
});

test("the kernels fit WebGPU's default limits", async () => {
  const gpu = await weft.init({ device: await harness.newDevice() });
  const x = gpu.evaluate(gpu.arange(4096).cast("f32"));
  const parts = range(20, (i) => gpu.tensor([i]));
  const cases = [
    [parts.reduce((sum, part) => sum.add(part)), 190],
    [x.flip().argsort(), 0],
    [x.cumsum(), 2048 * 4095],
    [x.histogram({ bins: 4096, range: [0, 4096] }), 1],
    [x.softmax(), 1 - 1 / Math.E],
    [x.reshape([64, 64]).transpose(), 4095],
    [gpu.stack([x.equal(1), x.less(0)], 1).fft(), Math.sin((2 * Math.PI) / 4096)],
  ];
  for (const [tensor, last] of cases) close(await gpu.readback(tensor, { offset: tensor.size - 1 }), [last]);
  await gpu.dispose();
});

test("options need no axis before them", async (gpu) => {
  const x = gpu.tensor([3, 1, 2]);
  equal(await gpu.readback(x.sortKeyVal(gpu.arange(3), { descending: true }).values), [0, 2, 1]);
  equal(await gpu.readback(x.cumsum({ exclusive: true })), [0, 3, 4]);
  equal(x.sum({ keepDims: true }).shape, [1]);
  throws(() => x.sum({ axis: 0 }), "argument", "give it as argument 1");
  throws(() => x.roll(1, { axis: 0 }), "argument", "give it as argument 2");
  throws(() => x.sum({ keepDims: true }, { keepDims: false }), "argument", "axes must be");
});

test("other libraries' spellings are taken, or refused with the cure", (gpu) => {
  const picture = gpu.ones([1, 1, 4, 4]);
  equal(picture.maxPool2d(3, { stride: 1, padding: "valid" }).shape, [1, 1, 2, 2]);
  throws(() => gpu.ones(3).pad([1, 2]), "argument", "[[before, after], ...]");
  throws(() => picture.add(gpu.variable(picture)), "argument", "use its value");
  throws(() => gpu.random.randint([2], 0, 2.5), "argument", "high must be a whole number");
});
