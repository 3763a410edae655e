import {
  assert,
  chromiumTest,
  equal,
  floats,
  hasTensors,
  lose,
  ofAdapter,
  ofWebGpu,
  rejects,
  scaleSource,
  tensorTest,
  test,
  throws,
  withResolvers,
} from "./kit.js";

test("run makes a stream current, and puts the old one back", (gpu) => {
  const [a, b] = [gpu.stream(), gpu.stream()];
  assert(a.id > 0 && b.id > a.id);
  equal(
    a.run(() => [b.run(() => gpu.currentStream.id), gpu.currentStream.id]),
    [b.id, a.id],
  );
  throws(() => a.run(() => b.run(null)), "argument");
  equal([gpu.currentStream.id, String(a)], [0, `stream ${a.id}`]);
});

test("an argument too many is refused, and the call has no effect", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [x, y] = await Promise.all([floats(1, 2), floats(3, 4)].map((data) => gpu.upload(data)));
  const never = () => assert(false, "it ran");
  const rejecting = {
    upload: [floats(1), {}],
    alloc: [{ type: "f32", length: 1 }],
    write: [y, [5], undefined],
    copy: [x, y, undefined],
    clear: [y],
    compile: [scaleSource, undefined],
    dispatch: [scale, { x, y, params: { factor: 1 } }, { threads: 2 }],
    readback: [y, undefined],
    draw: [y, undefined, undefined],
    synchronize: [],
    profile: [never],
    recover: [undefined],
  };
  for (const [op, args] of Object.entries(rejecting)) {
    await rejects(gpu[op](...args, 0), "argument", op, `argument ${args.length + 1} is 0`);
  }
  await rejects(gpu.stream().clear(y, undefined, { offset: 1 }), "argument", "argument 3 is an object");
  await rejects(weft.init({}, null), "argument", "argument 2");
  throws(() => gpu.wrap(null, { type: "f32" }, 4), "argument", "argument 3");
  throws(() => gpu.currentStream.run(never, 1), "argument", "argument 2");
  throws(() => gpu.stream("label"), "argument", "no arguments");
  throws(() => gpu.stats(true), "argument", "no arguments");
  gpu.flush(new Event("click"));
  equal(await gpu.readback(y, undefined, undefined), [3, 4]);
});

ofWebGpu(test)("work that fails late marks its outputs and its stream, and nothing else", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [x, y, z, other] = await Promise.all([1, 2, 3, 4].map((n) => gpu.upload(floats(n))));
  const raw = gpu.device.createBuffer({ size: 4, usage: GPUBufferUsage.STORAGE });
  const doomed = gpu.wrap(raw, { type: "f32" });
  raw.destroy();
  const [bad, good] = [gpu.stream(), gpu.stream()];
  const params = { factor: 2 };
  good.dispatch(scale, { x, y: other, params }, { threads: 1 });
  bad.run(() => gpu.dispatch(scale, { x: doomed, y, params }, { threads: 1 }));
  good.dispatch(scale, { x: y, y: z, params }, { threads: 1 });
  good.dispatch(scale, { x: other, y: x, params }, { threads: 1 });

  const first = await rejects(gpu.readback(y), "backend", "destroyed");
  equal((await rejects(gpu.readback(z), "backend")).message, first.message);
  equal(await gpu.readback(x), [4]);
  await good.synchronize();
  await gpu.synchronize();
  await rejects(bad.synchronize(), "backend", "destroyed");
  await bad.synchronize();
  await gpu.write(y, [6]);
  equal(await gpu.readback(y), [6]);
});

async function loseAndRecover(gpu, loseDuringRead) {
  const scale = await gpu.compile(scaleSource);
  const x = await gpu.upload(floats(0, 0), { restore: async () => [3, 4] });
  const y = await gpu.upload(floats(1, 2));
  for (let round = 0; round < 2; round++) {
    const { lost } = gpu;
    await rejects(loseDuringRead(y), "device-lost");
    equal((await lost).code, "device-lost");
    await rejects(gpu.synchronize(), "device-lost", "recover");
    await rejects(gpu.upload(floats(1)), "device-lost");
    await rejects(gpu.compile(scaleSource), "device-lost");

    await Promise.all([gpu.recover(), gpu.recover()]);
    assert(gpu.lost !== lost);
    await rejects(gpu.readback(y), "device-lost", "contents were lost");
    await gpu.clear(y);
    await gpu.dispatch(scale, { x, y, params: { factor: 2 } }, { threads: 2 });
    equal(await gpu.readback(y), [6, 8]);
  }
}

test("recovery after destroy()", (gpu) =>
  loseAndRecover(gpu, (buffer) => {
    const pending = gpu.readback(buffer);
    lose(gpu);
    return pending;
  }));

ofAdapter(chromiumTest)("recovery after the GPU process is killed", (gpu) =>
  loseAndRecover(gpu, async (buffer) => {
    harness.crashGpu();
    for (;;) await gpu.readback(buffer);
  }),
);

test("a call that is made while restore runs wins over it", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [asked, answer] = [withResolvers(), withResolvers()];
  const restore = () => {
    asked.resolve();
    return answer.promise;
  };
  const make = (type = "f32") => gpu.alloc({ type, length: 3, restore });
  const buffers = await Promise.all([make(), make(), make(), make(), make("u8"), make(), make()]);
  const [written, copied, cleared, patched, bytes, scaled, untouched] = buffers;
  const early = await gpu.alloc({ type: "f32", length: 1, restore: () => [1] });
  lose(gpu);
  await gpu.lost;
  const recovering = gpu.recover();
  // Waiting on asked alone would leave this function and its buffers to the garbage collector.
  await Promise.race([asked.promise, recovering]);

  const source = await gpu.upload(floats(7, 8, 9));
  await gpu.write(written, [4, 5, 6]);
  await gpu.copy(source, copied);
  await gpu.clear(cleared);
  await gpu.copy(source, patched, { fromOffset: 1, toOffset: 1 });
  const patch = () => void gpu.write(patched, [5], { offset: 2 });
  if (hasTensors) gpu.scope(patch);
  else patch();
  await gpu.write(bytes, [9], { offset: 1 });
  await gpu.clear(source);
  await rejects(gpu.write(untouched, [0, 0, 0], { offset: 1 }), "argument");
  const run = (y) => gpu.dispatch(scale, { x: [3], y, params: { factor: 2 } }, { threads: 1 });
  await rejects(run(untouched), "device-lost", "still being restored");
  await gpu.clear(scaled);
  await run(scaled);
  await gpu.synchronize();
  await run(early);

  answer.resolve([1, 2, 3]);
  await recovering;
  equal(await Promise.all([...buffers, early].map((buffer) => gpu.readback(buffer))), [
    [4, 5, 6],
    [7, 8, 9],
    [0, 0, 0],
    [1, 8, 5],
    [1, 9, 3],
    [6, 0, 0],
    [1, 2, 3],
    [6],
  ]);
});

tensorTest("a replay that is made while restore runs wins over it, or is refused whole", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const [asked, answer] = [withResolvers(), withResolvers()];
  const restore = () => {
    asked.resolve();
    return answer.promise;
  };
  const [x, y] = await Promise.all([0, 1].map(() => gpu.alloc({ type: "f32", length: 2, restore })));
  const patch = gpu.record(() => void gpu.write(x, [7], { offset: 1 }));
  const both = gpu.record(() => {
    gpu.clear(x);
    gpu.dispatch(scale, { x, y, params: { factor: 2 } }, { threads: 2 });
  });
  patch();
  both();
  lose(gpu);
  await gpu.lost;
  const recovering = gpu.recover();
  await Promise.race([asked.promise, recovering]);
  patch();
  throws(both, "device-lost", "still being restored");
  answer.resolve([1, 2]);
  await recovering;
  equal(
    [await gpu.readback(x), await gpu.readback(y)],
    [
      [1, 7],
      [1, 2],
    ],
  );
});

tensorTest("a recursion that overflows the stack leaves Weft working", async (gpu) => {
  const x = gpu.tensor([1, 2]);
  const buffer = await gpu.upload(floats(0));
  const pending = gpu.readback(buffer);
  const down = () => x.add(1).add(down());
  const scoped = () => gpu.scope(() => x.add(1).add(scoped()));
  const writing = () => [gpu.write(buffer, [3]).catch(() => undefined), gpu.stats(), writing()];
  for (const recurse of [down, scoped, writing, gpu.record(down), () => gpu.grad(down)(x)]) {
    throws(recurse, "limit", "stack");
  }
  // This calls at every depth, from the very last one up, until there is room.
  const up = () => {
    try {
      return up();
    } catch {
      return x.add(2);
    }
  };
  equal(await gpu.readback(up()), [3, 4]);
  equal([await pending, await gpu.readback(buffer)], [[0], [3]]);
  equal(await gpu.readback(gpu.record((y) => y.add(1))(x)), [2, 3]);
});

for (const when of ["a call", "a callback"]) {
  test(`an exception through Go in ${when} ends its devices, and init starts again`, async () => {
    const wasm = new URL(`../../dist/${harness.edition}.wasm?${when}`, import.meta.url);
    const gpu = await weft.init({ wasm });
    const buffer = await gpu.upload(floats(1));
    const { lost } = gpu;
    const pending = [gpu.readback(buffer), gpu.synchronize(), gpu.compile(scaleSource)];
    // Go reads every JavaScript value this way, and catches nothing.
    const { get } = Reflect;
    Reflect.get = () => {
      Reflect.get = get;
      throw new Error("a surprise");
    };
    if (when === "a call") throws(() => gpu.stats(), "backend", "a surprise", "init again");
    await Promise.all(pending.map((promise) => rejects(promise, "backend", "a surprise")));
    equal((await lost).code, "backend");
    await rejects(gpu.readback(buffer), "backend", "a surprise");
    await rejects(gpu.recover(), "backend", "init again");
    buffer.dispose();
    await gpu.dispose();

    const next = await weft.init({ wasm });
    equal(await next.readback(await next.upload(floats(2))), [2]);
    await next.dispose();
  });
}

test("synchronize notices a loss that has not been announced", async (gpu) => {
  lose(gpu);
  await rejects(gpu.synchronize(), "device-lost");
});

test("dispose lets earlier calls finish", async (gpu) => {
  const buffer = await gpu.upload(floats(1));
  const pending = gpu.readback(buffer);
  gpu.dispose();
  await rejects(gpu.readback(buffer), "disposed");
  equal(await pending, [1]);
  equal((await gpu.lost).code, "disposed");
});

test("a buffer from another device is refused by name", async (gpu) => {
  const other = await weft.init();
  await rejects(
    gpu.readback(await other.upload(floats(1), { label: "far" })),
    "argument",
    "'far' is on another device",
  );
  await other.dispose();
});

test("profile gives time by kernel, or says that it cannot", async (gpu) => {
  const plain = await weft.init({ device: await harness.newDevice() });
  for (const device of [gpu, plain]) {
    const scale = await device.compile(scaleSource, { label: "scale" });
    const [x, y] = await Promise.all([0, 1].map(() => device.alloc({ type: "f32", length: 2 ** 20 })));
    const { timed, ms, kernels } = await device.profile(async () => {
      for (let i = 0; i < 3; i++) await device.dispatch(scale, { x, y, params: { factor: 1 } }, { threads: x.length });
    });
    equal(timed, device.info.features.includes("timestamp-query"));
    equal(kernels, [{ label: "scale", dispatches: 3, ms }]);
    equal(ms > 0, timed);
  }
  await plain.dispose();
});
