// The rows that compare the CPU device with plain loops, and with other libraries' WebAssembly.
import { expect, noise } from "../measure.js";
import { network } from "../models/weft.js";
import { networks } from "../networks/rows.js";
import { sumOf } from "../operation.js";
import blur from "./blur.wgsl";
import bodies from "./bodies.wgsl";
import fractal from "./fractal.wgsl";
import * as loops from "./loops.js";
import reduction from "./reduction.wgsl";
import tiles from "./tiles.wgsl";

const meanMagnitude = (values) => sumOf(values.length, (i) => Math.abs(values[i])) / values.length;

/** A kernel from `x` to `y`, which have these numbers of floats. The loops compute in doubles, so means are compared. */
function kernelRow(name, source, loop, { inputs, outputs, threads, side }) {
  const data = () => noise(inputs);
  const weft = async ({ gpu }) => {
    const kernel = await gpu.compile(source);
    const known = { x: await gpu.upload(data()), y: await gpu.upload(new Float32Array(outputs)), side };
    const args = Object.fromEntries(kernel.bindings.map((binding) => [binding.name, known[binding.name]]));
    const want = new Float32Array(outputs);
    loop(data(), want, side);
    return {
      run: () => gpu.dispatch(kernel, args, { threads }),
      wait: () => gpu.synchronize(),
      check: async () => expect(meanMagnitude(await gpu.readback(args.y)) / meanMagnitude(want), 1),
    };
  };
  return {
    name: `kernel: ${name}`,
    "Weft, CPU": weft,
    "Weft, checked": weft,
    "Plain JS"() {
      const [x, y] = [data(), new Float32Array(outputs)];
      return { run: () => loop(x, y, side), check: async () => expect(Math.sign(meanMagnitude(y)), 1) };
    },
  };
}

function kernelRows(quick) {
  const [side, length, count] = quick ? [64, 512, 64] : [1024, 1 << 22, 4096];
  const square = (n) => ({ inputs: n * n, outputs: n * n, threads: [n, n], side: n });
  return [
    kernelRow("blur 7×7 of 1024²", blur, loops.blur, square(side)),
    kernelRow("fractal of 1024²", fractal, loops.fractal, square(side)),
    kernelRow("sums of 256 with barriers, 4M", reduction, loops.reduction, {
      inputs: length,
      outputs: length / 256,
      threads: length,
    }),
    kernelRow("matmul 256 in tiles, with barriers", tiles, loops.tiles, square(side / 4)),
    kernelRow("4096 bodies", bodies, loops.bodies, { inputs: 4 * count, outputs: 4 * count, threads: count }),
  ];
}

function matmulRow(n) {
  const [a, b] = [noise(n * n, 1), noise(n * n, 2)];
  const want = sumOf(n, (k) => a[n * (n - 1) + k] * b[n * k + n - 1]);
  const trial = (multiply, wait, read) => {
    let last;
    return {
      async run() {
        last?.dispose();
        last = multiply();
        await wait(last);
      },
      check: async () => expect((await read(last)).at(-1), want),
    };
  };
  const weft = ({ gpu }) => {
    const [x, y] = [gpu.tensor(a, [n, n]), gpu.tensor(b, [n, n])];
    return trial(
      () => gpu.evaluate(x.matmul(y)),
      () => gpu.synchronize(),
      (product) => gpu.readback(product),
    );
  };
  return {
    name: "matmul 1024",
    work: (2 * n ** 3) / 1e6,
    unit: "GFLOP/s",
    "Weft, CPU": weft,
    "Weft, checked": weft,
    "jax-js, wasm"({ jax }) {
      const [x, y] = [a, b].map((data) => jax.numpy.array(data).reshape([n, n]));
      const multiply = jax.jit(jax.numpy.matmul);
      return trial(
        () => multiply(x.ref, y.ref),
        (product) => product.blockUntilReady(),
        (product) => product.ref.data(),
      );
    },
    "TF.js, wasm"({ tf }) {
      const [x, y] = [tf.tensor(a, [n, n]), tf.tensor(b, [n, n])];
      return trial(
        () => tf.matMul(x, y),
        () => {},
        (product) => product.data(),
      );
    },
  };
}

/** Both libraries load the same file. The first output is the reference for the others. */
function networkRow(name, build) {
  const contender = (load) => async (context) => {
    const { modelFile } = await import("../networks/onnx.js");
    const { shared } = context;
    shared.graph ??= build();
    const { infer, dispose } = await load(context, shared.graph, modelFile(shared.graph));
    let last;
    return {
      async run() {
        last = await infer();
      },
      async check() {
        shared.reference ??= last;
        expect(meanMagnitude(last.map((value, i) => value - shared.reference[i])) / meanMagnitude(last), 0);
      },
      dispose,
    };
  };
  return {
    name: `network: ${name}`,
    "Weft, CPU": contender(({ gpu }, { input, inputShape, output }, file) =>
      network(gpu, { file, input, inputShape, output }),
    ),
    "onnxruntime-web, wasm": contender(async ({ ort }, graph, file) => {
      const session = await ort.InferenceSession.create(file, { executionProviders: ["wasm"] });
      const infer = async () =>
        (await session.run({ x: new ort.Tensor(graph.input, graph.inputShape) }))[graph.output].data;
      return { infer, dispose: () => session.release() };
    }),
  };
}

/** Has 200 lines, in 24 functions that are all called. `seed` makes each a new source. */
function longKernel(seed) {
  const stages = Array.from({ length: 24 }, (_, n) => n);
  const stage = (n) => `fn stage${n}(p: vec3f, i: u32) -> vec3f {
  var q = p + x[(i + ${n}) % arrayLength(&x)].xyz;
  for (var turn = 0; turn < ${2 + (n % 3)}; turn++) {
    if (length(q) > ${n + seed}) { q = normalize(cross(q, p)); } else { q = mix(q, p.zxy, 0.25); }
  }
  return clamp(q * sin(p.x), vec3f(-9), vec3f(9));
}`;
  return `@group(0) @binding(0) var<storage, read> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec4f>;
${stages.map(stage).join("\n")}
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var p = x[id.x].xyz;
${stages.map((n) => `  p = stage${n}(p, id.x);`).join("\n")}
  y[id.x] = vec4f(p, 1);
}
`;
}

const compilingRow = {
  name: "compile 200 lines, and run them once",
  patience: 4,
  async "Weft, CPU"({ gpu }) {
    const [x, y] = [await gpu.upload(noise(256)), await gpu.upload(new Float32Array(256))];
    let seed = 0;
    return {
      async run() {
        const kernel = await gpu.compile(longKernel(seed++));
        await gpu.dispatch(kernel, { x, y }, { threads: 64 });
        await gpu.synchronize();
        kernel.dispose();
      },
      check: async () => expect((await gpu.readback(y)).at(-1), 1),
    };
  },
};

/** @param {boolean} isQuick */
export function cpuRows(isQuick) {
  const small = networks.filter(({ sizes }) => (sizes.batch ?? 1) === 1);
  return [
    ...kernelRows(isQuick),
    matmulRow(isQuick ? 32 : 1024),
    ...small.map(({ name, build, sizes, quick }) =>
      networkRow(name, () => build(isQuick ? { ...sizes, ...quick } : sizes)),
    ),
    compilingRow,
  ];
}
