// The rows that measure attention.
import { nn, np, tf } from "./contenders.js";
import { computing, input, moving, operation, sumOf } from "./operation.js";

/** Element i of attention on [1, heads, length, width]. */
function attended({ heads, sharedHeads, queries, keys, width, causal }, i, q, k, v) {
  const row = Math.floor(i / width);
  const first = Math.floor(row / queries / (heads / sharedHeads)) * keys;
  const seen = causal ? (row % queries) + 1 + keys - queries : keys;
  const weights = Float64Array.from({ length: seen }, (_, key) =>
    Math.exp(sumOf(width, (j) => q[row * width + j] * k[(first + key) * width + j]) / Math.sqrt(width)),
  );
  return (
    sumOf(seen, (key) => weights[key] * v[(first + key) * width + (i % width)]) / sumOf(seen, (key) => weights[key])
  );
}

function row(name, sizes, functions) {
  const { heads, sharedHeads, queries, keys, width, causal } = sizes;
  const fill = sizes.half ? (data) => new Float16Array(data) : undefined;
  const ofKeys = input([1, sharedHeads, keys, width], fill);
  const rate =
    queries === 1
      ? moving(2 * sharedHeads * keys * width)
      : computing((causal ? 1 : 2) * heads * queries * keys * width);
  const inputs = [input([1, heads, queries, width], fill), ofKeys, ofKeys];
  const want = (...args) => attended(sizes, ...args);
  return operation(name, rate, inputs, want, { tolerance: 1e-4, ...functions });
}

function written(name, sizes) {
  const scale = 1 / Math.sqrt(sizes.width);
  const swap = [0, 1, 3, 2];
  return row(name, sizes, {
    weft: (q, k, v) => q.matmul(k.transpose(swap)).mul(scale).softmax().matmul(v),
    jax: (q, k, v) => np.matmul(nn.softmax(np.matmul(q, k.transpose(swap)).mul(scale)), v),
    tfjs: (q, k, v) => tf.matMul(tf.softmax(tf.mul(tf.matMul(q, k, false, true), scale)), v),
  });
}

function called(name, sizes) {
  const { causal = false } = sizes;
  // jax-js has the heads after the length.
  const swap = (x) => x.transpose([0, 2, 1, 3]);
  return row(name, sizes, {
    weft: (q, k, v, gpu) => gpu.attention(q, k, v, { causal }),
    jax: (q, k, v) => swap(nn.dotProductAttention(swap(q), swap(k), swap(v), { isCausal: causal })),
  });
}

export function attentionRows(quick) {
  const [heads, length] = quick ? [2, 32] : [16, 4096];
  const square = { heads, sharedHeads: heads, queries: length, keys: length, width: 64 };
  return [
    called("attention 16×4096×64", square),
    written("attention 16×4096×64, written out", square),
    ...(quick ? [] : [called("attention 16×4096×64, f16", { ...square, half: true })]),
    called("causal attention 16×4096×64", { ...square, causal: true }),
    called("attention, 1 query on 32768 keys", { heads: 32, sharedHeads: 8, queries: 1, keys: 8 * length, width: 128 }),
  ];
}
