// The rows in which Weft and onnxruntime-web load the same ONNX file.
import { agreeing, rowsOf, timeFirst } from "../networks/rows.js";
import { page } from "./page.js";

/** Each way to run a model takes what its `build` has given. The code is loaded only when a row needs it. */
const asNetwork = {
  weft: async ({ gpu }, work) => (await import("./weft.js")).network(gpu, work),
  plain: ({ ort, onnx }, work) => onnx.plainModel(ort, work, work.file),
  captured: ({ ort, onnx }, work) => onnx.capturedModel(ort, work, work.file),
};

const asGenerator = {
  weft: async ({ gpu }, work) => (await import("./weft.js")).generator(gpu, work),
  plain: async ({ ort }, work) => (await import("./peer.js")).plainGenerator(ort, work),
  captured: async ({ ort }, work) => (await import("./peer.js")).capturedGenerator(ort, work),
};

function written(name, buildGraph) {
  const build = async () => {
    const graph = buildGraph();
    const { input, inputShape, output, outputShape } = graph;
    return { file: (await import("../networks/onnx.js")).modelFile(graph), input, inputShape, output, outputShape };
  };
  return { name, build, ...asNetwork };
}

function fetched(name, path, inputShape, output, outputShape) {
  const build = async () => {
    const file = new Uint8Array(await (await fetch(path)).arrayBuffer());
    return { file, input: page(inputShape), inputShape, output, outputShape };
  };
  return { name, build, ...asNetwork };
}

function decoder(name, sizes) {
  return {
    name,
    build: async () => ({ file: (await import("./decoder.js")).decoderFile(sizes), sizes }),
    ...asGenerator,
  };
}

function modelsOf(quick) {
  const [side, lines, length] = quick ? [32, 1, 32] : [640, 6, 320];
  const sizes = quick
    ? { width: 64, hidden: 96, heads: 4, sharedHeads: 2, layers: 2, words: 128, tokens: 4 }
    : { width: 576, hidden: 1536, heads: 9, sharedHeads: 3, layers: 30, words: 49152, tokens: 256 };
  const finder = ["/ch_PP-OCRv4_det_infer.onnx", [1, 3, side, side], "sigmoid_0.tmp_0", [1, 1, side, side]];
  const reader = ["/ch_PP-OCRv4_rec_infer.onnx", [lines, 3, 48, length], "softmax_11.tmp_0", [lines, length / 8, 6625]];
  return [
    ...rowsOf(quick, written),
    fetched("PP-OCRv4 finder, 640 × 640", ...finder),
    fetched("PP-OCRv4 reader, 6 lines", ...reader),
    decoder("135M decoder in 4 bits, 256 tokens", sizes),
  ];
}

function steadyRow({ name, build, weft, plain, captured }) {
  return {
    name: `ONNX: ${name}`,
    settles: true,
    "Weft, plain": agreeing(build, weft),
    "onnxruntime-web": agreeing(build, plain),
    "onnxruntime-web, captured": agreeing(build, captured),
  };
}

/** Watches the page's storage buffers, whichever library makes them. It returns a function that gives their peak bytes. */
function watchMemory() {
  const [{ createBuffer }, { destroy }] = [GPUDevice.prototype, GPUBuffer.prototype];
  const alive = new Set();
  let [bytes, peak] = [0, 0];
  GPUDevice.prototype.createBuffer = function (descriptor) {
    const buffer = createBuffer.call(this, descriptor);
    if (buffer.usage & GPUBufferUsage.STORAGE) {
      alive.add(buffer);
      bytes += buffer.size;
      peak = Math.max(peak, bytes);
    }
    return buffer;
  };
  GPUBuffer.prototype.destroy = function () {
    if (alive.delete(this)) bytes -= this.size;
    destroy.call(this);
  };
  return () => peak;
}

/** The bytes of a library's own files that the page has fetched, uncompressed. */
function libraryBytes(pattern) {
  const files = performance.getEntriesByType("resource").filter(({ name }) => pattern.test(new URL(name).pathname));
  return files.reduce((bytes, file) => bytes + file.decodedBodySize, 0);
}

/** Each contender gets a new browser. For the decoder, the first result is that of one token. */
function coldRow({ name, build, weft, plain }) {
  const contender = (load, files) => async (open) => {
    const work = await build();
    if (work.sizes) work.sizes = { ...work.sizes, tokens: 1 };
    const peakBytes = watchMemory();
    return timeFirst(open, async (context) => {
      const output = await (await load(context, work)).infer();
      return { output, details: { gpuBytes: peakBytes(), downloadBytes: libraryBytes(files) } };
    });
  };
  return {
    name: `ONNX, first result, cold: ${name.replace("bits, 256 tokens", "bits, 1 token")}`,
    once: true,
    cold: true,
    "Weft, plain": contender(weft, /^\/weft/),
    "onnxruntime-web": contender(plain, /^\/ort/),
  };
}

/** @param {boolean} quick */
export function modelRows(quick) {
  const models = modelsOf(quick);
  return [...models.map(steadyRow), ...models.map(coldRow)];
}
