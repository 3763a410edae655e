// Variables, optimisers' state, and kernels as operations. Package tensor tries the edges of each.
import { createModel } from "../../examples/llama/model.js";
import { alphabet, decode, encode, text } from "../../examples/llama/text.js";
import { assert, close, equal, floats, inPage, ofWebGpu, readAll, scaleSource, test, throws } from "./kit.js";

test("a variable's row is written in place, and old values stay right", async (gpu) => {
  const cache = gpu.variable(gpu.zeros([512, 512]));
  const corner = (value) => value.slice([0, 4], 0);
  const row = gpu.ones(512);
  const before = cache.value;
  for (let at = 0; at < 2; at++) cache.assign(cache.value.update(row, [at, 0]));
  const pending = gpu.readback(cache.value);
  cache.assign(cache.value.update(row, [2, 0]));
  assert(gpu.stats().liveBytes < 1.1 * 4 * 512 * 512, `${gpu.stats().liveBytes} bytes are in use`);
  equal((await pending).slice(1023, 1025), [1, 0]);
  equal(await readAll(gpu, [corner(before), corner(cache.value)]), [
    [0, 0, 0, 0],
    [1, 1, 1, 0],
  ]);
});

test("a recorded step advances its variables", async (gpu) => {
  const [log, at] = [gpu.variable(gpu.zeros(4)), gpu.variable(gpu.zeros([], { dtype: "i32" }))];
  let runs = 0;
  const append = gpu.record((x) => {
    runs++;
    log.assign(log.value.update(x, [at.value]));
    at.assign(at.value.add(1));
  });
  for (const x of [5, 6, 7]) append(x);
  equal([runs, await gpu.readback(log.value)], [1, [5, 6, 7, 0]]);
  at.assign(0);
  append(8);
  throws(() => at.assign(0.5), "argument", "cannot hold");
  throws(() => log.assign(gpu.zeros(3)), "argument", "f32 [4] cannot be given f32 [3]");
  throws(() => gpu.record(() => void gpu.variable(log.value))(), "argument", "make it outside");
  at.dispose();
  throws(() => append(9), "disposed", "variable");
  equal(await gpu.readback(log.value), [8, 6, 7, 0]);
});

ofWebGpu(test)("a variable never writes the buffer that it came from", async (gpu) => {
  const buffer = await gpu.upload(floats(1, 2, 3));
  const raw = buffer.raw;
  const v = gpu.scope(() => gpu.variable(gpu.tensor(buffer)));
  v.assign(v.value.update(9, [0]));
  equal(await readAll(gpu, [v.value, buffer, gpu.wrap(raw, { type: "f32", length: 3 })]), [
    [9, 2, 3],
    [1, 2, 3],
    [1, 2, 3],
  ]);
});

test("an optimiser's state goes through a file", async (gpu) => {
  const start = () => ({ layers: [gpu.tensor([1, 2]), null, gpu.tensor([3])], table: gpu.tensor([4]) });
  const options = { learningRate: 0.1, weightDecay: { layers: [0.5] }, frozen: { table: true } };
  const [unbroken, resumed] = [gpu.optim.adam(start(), options), gpu.optim.adam(start(), options)];
  const step = (optimizer) => optimizer.step(optimizer.params);
  const values = ({ params }) => readAll(gpu, [params.layers[0], params.layers[2], params.table]);
  step(unbroken);
  close(
    (await values(unbroken)).flatMap((part) => [...part]),
    [0.85, 1.8, 2.9, 4],
  );
  const file = await gpu.saveSafetensors(unbroken.state());
  step(unbroken);
  for (const tree of [true, false]) {
    resumed.restore(gpu.loadSafetensors(file, { tree }));
    step(resumed);
    equal(await values(resumed), await values(unbroken));
  }
  throws(() => resumed.restore({ params: start() }), "argument", "lacks 'firstMoments.layers.0'");
  throws(() => gpu.optim.sgd(start()).restore(resumed.state()), "argument", "has 'firstMoments");
  throws(() => gpu.optim.adam(start()).restore(resumed.state()), "argument", "f32 [0] where");
  throws(() => gpu.optim.sgd(start(), { frozen: { tables: true } }), "argument", "in the place of");
  throws(() => gpu.optim.sgd(start(), { frozen: 1 }), "argument", "a boolean");
});

test("a replay refuses a learning rate that is not finite", async (gpu) => {
  const optimizer = gpu.optim.sgd(gpu.tensor([1]));
  const step = gpu.record((learningRate) => void optimizer.step(optimizer.params, { learningRate }));
  step(0.5);
  for (const rate of [Number.NaN, Number.POSITIVE_INFINITY]) throws(() => step(rate), "argument", "must be finite");
  equal(await gpu.readback(optimizer.params), [0.5]);
});

test("a kernel is an operation", async (gpu) => {
  const kernel = await gpu.compile(scaleSource);
  const scale = (x, factor) =>
    gpu.apply(
      kernel,
      { x, params: { factor } },
      { outputs: { y: x.shape }, threads: x.size, backward: ({ y }) => ({ x: scale(y, factor) }) },
    ).y;
  const x = gpu.tensor([1, 2, 3, 4], [2, 2]);
  const slope = (x, factor) => gpu.grad((x) => scale(x, factor).square().sum())(x);
  const recorded = gpu.record(slope);
  const results = [
    gpu.scope(() => scale(x.transpose(), 2)),
    recorded(x, 1),
    recorded(x, 0.5),
    gpu.vmap((row) => slope(row, 2))(x),
    gpu.jvp((x) => scale(x, 3), [x], [x])[1],
    scale(gpu.zeros(0), 1),
  ];
  equal(await readAll(gpu, results), [
    [2, 6, 4, 8],
    [2, 4, 6, 8],
    [0.5, 1, 1.5, 2],
    [8, 16, 24, 32],
    [3, 6, 9, 12],
    [],
  ]);

  const [args, options] = [
    { x, params: { factor: 1 } },
    { outputs: { y: 4 }, threads: 4 },
  ];
  const gradient = (backward) =>
    gpu.grad((x) => gpu.apply(kernel, { ...args, x }, { ...options, backward }).y.sum())(x);
  throws(() => gradient(undefined), "argument", "give it a backward function");
  throws(() => gradient(() => ({})), "argument", "no gradient for 'x'");
  throws(() => gradient(() => ({ x: null, z: x })), "argument", "'z'");
  throws(() => gpu.apply(kernel, args, { outputs: {}, threads: 4 }), "argument", "'y' is written");
  throws(() => gpu.apply(kernel, args, { ...options, outputs: { y: 4, z: 4 } }), "argument", "no binding 'z'");
  throws(() => gpu.apply(kernel, args, { ...options, threads: x.argmax() }), "argument", "plain numbers");
  const buffer = await gpu.upload(floats(1));
  throws(() => gpu.apply(kernel, { ...args, x: buffer }, options), "argument", "make a tensor of a buffer");
});

// SwiftShader would take minutes to compile a training step.
if (!inPage && harness.featureLevel === "core") {
  test("the Llama example trains, resumes with the same bits, and recites through its cache", async (gpu) => {
    const line = text.slice(0, 25);
    const sizes = { layers: 1, heads: 4, sharedHeads: 2, headWidth: 4, hidden: 16 };
    const newModel = () => createModel(gpu, { ...sizes, vocabulary: alphabet.length, context: line.length - 1 });
    const tokens = gpu.tensor([encode(line)], undefined, { dtype: "i32" });
    const train = (model) => {
      for (let step = 0; step < 12; step++) model.step(tokens, 0.04).dispose();
      return model.save();
    };
    const [unbroken, resumed] = [newModel(), newModel()];
    resumed.restore(await train(unbroken));
    equal(await train(resumed), await train(unbroken));
    equal(decode(await resumed.generate(encode("Sh"), line.length)), line);
    const { compiles, liveBytes } = gpu.stats();
    equal(decode(await resumed.generate(encode("Sh"), line.length)), line);
    equal([gpu.stats().compiles, gpu.stats().liveBytes], [compiles, liveBytes]);
  });
}

test("attention has its kernels, called or written out", async (gpu) => {
  const [keys, width] = [300, 36];
  const k = gpu.zeros([1, 1, keys, width]);
  const v = gpu.evaluate(gpu.arange(keys).cast("f32").reshape([1, 1, keys, 1]).broadcastTo(k.shape));
  const q = gpu.ones([1, 2, 20, width]);
  // Equal scores give the mean of the values that a query sees.
  const attend = (v) => gpu.attention(q, k, v, { causal: true });
  close(await gpu.readback(gpu.evaluate(attend(v)).slice(0, 1, [-2], 0)), [149, 149.5]);
  const gradient = gpu.evaluate(gpu.grad((v) => attend(v).sum())(v));
  close(await gpu.readback(gradient.slice(0, 0, [-2], 0)), [2 / 299 + 2 / 300, 2 / 300]);
  // However deep the graph is, it is not cut between the scores and their product.
  const { kernels } = await gpu.profile(() => {
    for (let depth = 56; depth < 66; depth++) {
      let x = gpu.evaluate(q.add(0));
      for (let i = 0; i < depth; i++) x = x.reshape(i % 2 === 0 ? [-1] : [2, -1]);
      const scores = x.reshape(q.shape).matmul(k.transpose([0, 1, 3, 2]));
      gpu.evaluate(scores.mul(0.5).softmax().matmul(v));
    }
  });
  equal(kernels.find(({ label }) => /^attention( on CPU)?$/.test(label)).dispatches, 10);
});
