// A Llama-style decoder with 4-bit weights, in the fused operators that ONNX Runtime's own model builder writes.
import proto from "onnx-proto";
import { noise } from "../measure.js";

const { onnx } = proto;
const { FLOAT, INT32, UINT8 } = onnx.TensorProto.DataType;
const attributeTypes = onnx.AttributeProto.AttributeType;
const microsoft = "com.microsoft";
const block = 32;

function declaration(name, elemType, shape) {
  const dim = shape.map((size) => (typeof size === "string" ? { dimParam: size } : { dimValue: size }));
  return { name, type: { tensorType: { elemType, shape: { dim } } } };
}

function attribute([name, value]) {
  return Number.isInteger(value)
    ? { name, type: attributeTypes.INT, i: value }
    : { name, type: attributeTypes.FLOAT, f: value };
}

/** The inputs that hold the cache, each with the output that succeeds it. */
export function cacheNames({ layers }) {
  return Array.from({ length: 2 * layers }, (_, i) => [`past${i}`, `present${i}`]);
}

export const cacheShape = ({ width, heads, sharedHeads }, length) => [1, sharedHeads, length, width / heads];

/** It takes a `token`, its `place` and the `length` with it, and gives `logits`. */
export function decoderFile(sizes) {
  const { width, hidden, heads, sharedHeads, layers, words, tokens } = sizes;
  const headWidth = width / heads;
  const node = [];
  const initializer = [];

  const add = (domain, opType, input, attributes = {}, output = [`value${node.length}`]) => {
    node.push({ domain, opType, input, output, attribute: Object.entries(attributes).map(attribute) });
    return output[0];
  };
  const constant = (dims, data) => {
    const name = `constant${initializer.length}`;
    const dataType = data instanceof Uint8Array ? UINT8 : FLOAT;
    initializer.push({ name, dims, dataType, rawData: new Uint8Array(data.buffer) });
    return name;
  };
  const random = (count, scale) => noise(count, initializer.length + 2, scale);
  const project = (x, K, N, output) => {
    const bytes = new Uint8Array(random((K * N) / 2, 128).map((value) => value + 128));
    const scales = random((K * N) / block, 0.375 / Math.sqrt(K));
    const weights = [constant([N, K / block, block / 2], bytes), constant([scales.length], scales)];
    return add(microsoft, "MatMulNBits", [x, ...weights], { K, N, bits: 4, block_size: block }, output);
  };
  const gain = () => constant([width], random(width, 1));
  const epsilon = { epsilon: 1e-5 };
  const angles = Float32Array.from({ length: (tokens * headWidth) / 2 }, (_, i) => {
    const [place, pair] = [Math.floor(i / (headWidth / 2)), i % (headWidth / 2)];
    return place * 10000 ** ((-2 * pair) / headWidth);
  });
  const rotation = [Math.cos, Math.sin].map((fn) => constant([tokens, headWidth / 2], angles.map(fn)));

  let sum = add("", "Gather", [constant([words, width], random(words * width, 1)), "token"]);
  let x = add("", "SimplifiedLayerNormalization", [sum, gain()], epsilon);
  const addAndNormalise = (change) => {
    const output = [`value${node.length}`, "", "", `sum${node.length}`];
    x = add(microsoft, "SkipSimplifiedLayerNormalization", [sum, change, gain()], epsilon, output);
    sum = output[3];
  };
  const cache = cacheNames(sizes);
  for (let layer = 0; layer < layers; layer++) {
    const [[pastKeys, keys], [pastValues, values]] = cache.slice(2 * layer);
    const packed = project(x, width, width + 2 * sharedHeads * headWidth);
    const attended = add(
      microsoft,
      "GroupQueryAttention",
      [packed, "", "", pastKeys, pastValues, "place", "length", ...rotation],
      { num_heads: heads, kv_num_heads: sharedHeads, do_rotary: 1 },
      [`value${node.length}`, keys, values],
    );
    addAndNormalise(project(attended, width, width));
    const gate = project(x, width, hidden);
    const swish = add("", "Mul", [gate, add("", "Sigmoid", [gate])]);
    addAndNormalise(project(add("", "Mul", [swish, project(x, width, hidden)]), hidden, width));
  }
  project(x, width, words, ["logits"]);

  const input = [
    declaration("token", INT32, [1, 1]),
    declaration("place", INT32, [1]),
    declaration("length", INT32, []),
    ...cache.map(([past]) => declaration(past, FLOAT, cacheShape(sizes, "past"))),
  ];
  const output = [
    declaration("logits", FLOAT, [1, 1, words]),
    ...cache.map(([, present]) => declaration(present, FLOAT, cacheShape(sizes, "present"))),
  ];
  return onnx.ModelProto.encode({
    irVersion: 9,
    opsetImport: [
      { domain: "", version: 20 },
      { domain: microsoft, version: 1 },
    ],
    graph: { name: "decoder", node, initializer, input, output },
  }).finish();
}

/** Each token's logits reach the CPU before the next begins. The tokens are fixed, so that near ties cannot part the contenders. */
export const tokenAt = ({ words }, place) => (place * 7919 + 1) % words;
