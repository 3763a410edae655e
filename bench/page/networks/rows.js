// The rows that run whole networks, from the input on the CPU to the output on the CPU.
import { decoder, encoder } from "./text.js";
import { mobileNetV2, resnet50 } from "./vision.js";
import { firstResult, upload, weftModel } from "./weft.js";

/**
 * A network that one contender has made ready to run.
 * @typedef {object} Model
 * @property {() => Promise<Float32Array>} infer
 * @property {() => Promise<object>} [details]
 * @property {() => unknown} [dispose]
 */

/** `quick` replaces some of `sizes` when the benchmark only checks itself. */
export const networks = [
  { name: "MobileNetV2, 1 image", build: mobileNetV2, sizes: { batch: 1 }, quick: { side: 16, stages: 2 } },
  { name: "ResNet-50, 1 image", build: resnet50, sizes: { batch: 1 }, quick: { side: 16, blocks: [2, 1] } },
  { name: "ResNet-50, 16 images", build: resnet50, sizes: { batch: 16 }, quick: { batch: 2, side: 8, blocks: [1] } },
  {
    name: "BERT-base, 128 tokens",
    build: encoder,
    sizes: { batch: 1, tokens: 128, width: 768, heads: 12, layers: 12 },
    quick: { tokens: 8, width: 48, layers: 2 },
  },
  {
    name: "MiniLM, 32 × 256 tokens",
    build: encoder,
    sizes: { batch: 32, tokens: 256, width: 384, heads: 12, layers: 6 },
    quick: { batch: 2, tokens: 8, width: 24, layers: 1 },
  },
  {
    name: "135M decoder, 1 token, 512 cached",
    build: decoder,
    sizes: { width: 576, hidden: 1536, heads: 9, sharedHeads: 3, layers: 30, words: 49152, cached: 512 },
    quick: { width: 36, hidden: 64, layers: 2, words: 100, cached: 8 },
  },
];

const tolerance = 1e-3;

const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);

function checkPlausible(output) {
  const most = largest(output);
  if (!Number.isFinite(most) || most === 0) throw new Error(`the output's largest magnitude is ${most}`);
}

/** Returns the largest difference, as a share of the reference's largest value. */
function checkAgreement(output, reference) {
  const difference = largest(reference.output.map((value, i) => value - output[i])) / largest(reference.output);
  if (!(difference <= tolerance)) throw new Error(`the output differs from that of ${reference.name} by ${difference}`);
  return difference;
}

/** Makes a contender. Those of a row share what `build` gives, and the first output is the reference for the others. */
export function agreeing(build, load) {
  return async (context) => {
    const { shared } = context;
    shared.graph ??= await build();
    const model = await load(context, shared.graph);
    const first = await model.infer();
    checkPlausible(first);
    shared.reference ??= { name: context.name, output: first };
    let last = first;
    return {
      async run() {
        last = await model.infer();
      },
      check: async () => checkPlausible(last),
      async details() {
        const difference = Math.max(checkAgreement(first, shared.reference), checkAgreement(last, shared.reference));
        return { ...(await model.details?.()), comparedWith: shared.reference.name, difference };
      },
      dispose: model.dispose,
    };
  };
}

function steadyRow(name, build) {
  const contender = (load) => agreeing(build, load);
  return {
    name,
    "Weft, plain": contender(({ gpu }, graph) => weftModel(gpu, graph, upload(gpu, graph))),
    "Weft, recorded": contender(({ gpu }, graph) => weftModel(gpu, graph, gpu.record(upload(gpu, graph)))),
    "onnxruntime-web": contender(({ ort, onnx }, graph) => onnx.plainModel(ort, graph, onnx.modelFile(graph))),
    "onnxruntime-web, captured": contender(({ ort, onnx }, graph) =>
      onnx.capturedModel(ort, graph, onnx.modelFile(graph)),
    ),
  };
}

/** Times the library's start and then its first output, apart. */
export async function timeFirst(open, first) {
  const start = performance.now();
  const context = await open();
  const started = performance.now();
  const { output, details } = await first(context);
  const ms = performance.now() - started;
  checkPlausible(output);
  return { ms, details: { startUpMs: started - start, cores: navigator.hardwareConcurrency, ...details } };
}

function coldRow(name, build, cores) {
  return {
    name: `first result, cold${cores ? `, ${cores} cores` : ""}: ${name}`,
    once: true,
    cold: true,
    cores,
    "Weft, plain"(open) {
      const graph = build();
      return timeFirst(open, ({ gpu }) => firstResult(gpu, graph));
    },
    async "onnxruntime-web"(open) {
      const { modelFile, plainModel } = await import("./onnx.js");
      const graph = build();
      const file = modelFile(graph);
      return timeFirst(open, async ({ ort }) => {
        const model = await plainModel(ort, graph, file);
        return { output: await model.infer() };
      });
    },
  };
}

/** How long `tune` takes on a network that has just run once. */
function tuningRow(name, build) {
  return {
    name: `tuning, cold: ${name}`,
    once: true,
    cold: true,
    async "Weft, recorded"(open) {
      const [{ gpu }, graph] = [await open(), build()];
      const forward = upload(gpu, graph);
      const { infer } = weftModel(gpu, graph, forward);
      await infer();
      const [start, { compiles }] = [performance.now(), gpu.stats()];
      await gpu.tune(infer);
      const ms = performance.now() - start;
      checkPlausible(await infer());
      return { ms, details: { shaders: gpu.stats().compiles - compiles } };
    },
  };
}

export function rowsOf(isQuick, row) {
  return networks.map(({ name, build, sizes, quick }) =>
    row(name, () => build(isQuick ? { ...sizes, ...quick } : sizes)),
  );
}

/** @param {boolean} quick */
export function networkRows(quick) {
  return [
    ...rowsOf(quick, (name, build) => steadyRow(`network: ${name}`, build)),
    ...rowsOf(quick, coldRow),
    ...rowsOf(quick, (name, build) => coldRow(name, build, 4)),
    ...rowsOf(quick, tuningRow).filter(({ name }) => name.includes("ResNet")),
  ];
}
