import { agrees, agreesFor, inHalves } from "./comparing.js";
import { cast, data, floats, integers, mapped, op, outputs, positive, real, stored, weights } from "./writing.js";

const [batch, heads, width] = [2, 4, 16];

/** Every query sees at least its first key. */
const someKeys = (shape, type) => mapped(integers(type, shape, 0, 1), (x, i) => (i % shape.at(-1) === 0 ? 1 : x));

agreesFor(
  "Attention",
  [
    { queries: 20, keys: 20, is_causal: 1 },
    { queries: 3, keys: 20, is_causal: 1, shared: 2, flat: true },
    { queries: 3, keys: 3, past: 17, is_causal: 1, shared: 1 },
    { queries: 1, keys: 1, past: 5, is_causal: 1, flat: true, mask: "float" },
    { mask: "bool", scale: 0.3 },
    { mask: "float", softcap: 1.5, shared: 2 },
    { lengths: [20, 7] },
    { queries: 1, lengths: [20, 7], is_causal: 1 },
    { lengths: [20, 7], is_causal: 1 },
    ...[0, 1, 2, 3].map((mode) => ({ mask: "float", softcap: 1.5, qk_matmul_output_mode: mode, past: 2 })),
  ],
  ({ queries = 3, keys = 20, past = 0, shared = heads, flat, mask, lengths, ...attributes }) => {
    const operand = (count, length, size) =>
      floats(flat ? [batch, length, count * size] : [batch, count, length, size]);
    const masks = { bool: someKeys([batch, 1, queries, past + keys], "bool"), float: floats([queries, past + keys]) };
    const inputs = [
      operand(heads, queries, width),
      operand(shared, keys, width),
      operand(shared, keys, 8),
      masks[mask],
    ];
    if (past > 0) inputs.push(floats([batch, shared, past, width]), floats([batch, shared, past, 8]));
    if (lengths) inputs.push(null, null, data("int64", lengths));
    const counts = flat && { q_num_heads: heads, kv_num_heads: shared };
    const wanted = "qk_matmul_output_mode" in attributes ? 4 : past > 0 ? 3 : 1;
    return outputs(wanted, "Attention", inputs, { ...attributes, ...counts });
  },
);

agreesFor(
  "RotaryEmbedding",
  [
    {},
    { interleaved: 1, flat: true },
    { rotary_embedding_dim: 6 },
    { interleaved: 1, rotary_embedding_dim: 6, direct: true },
  ],
  ({ flat, direct, ...attributes }) => {
    const pairs = (attributes.rotary_embedding_dim ?? width) / 2;
    const table = () => floats(direct ? [batch, 3, pairs] : [9, pairs]);
    const x = floats(flat ? [batch, 3, heads * width] : [batch, heads, 3, width]);
    const positions = direct ? [] : [integers("int64", [batch, 3], 0, 8)];
    return op("RotaryEmbedding", [x, table(), table(), ...positions], { num_heads: heads, ...attributes });
  },
);

agreesFor(
  "com.microsoft.RotaryEmbedding",
  [{ flat: true }, { interleaved: 1, offset: true }, { flat: true, rotary_embedding_dim: 6, num_heads: heads }],
  ({ flat, offset, ...attributes }) => {
    const table = () => weights([9, (attributes.rotary_embedding_dim ?? width) / 2]);
    const x = floats(flat ? [batch, 3, heads * width] : [batch, heads, 3, width]);
    const positions = offset ? data("int64", [4]) : integers("int64", [batch, 3], 0, 8);
    return op("ms.RotaryEmbedding", [x, positions, table(), table()], attributes);
  },
);

function paddingMask(kind, queries, keys) {
  return {
    ends: data("int32", [keys, 2]),
    spans: data("int32", [keys, 3, 1, 0]),
    keys: someKeys([batch, keys], "int32"),
    pairs: someKeys([batch, queries, keys], "int32"),
  }[kind];
}

agreesFor(
  "MultiHeadAttention",
  [
    { bias: true, mask: "keys" },
    { mask: "ends", scoreBias: true, scale: 0.4 },
    { mask: "pairs", mask_filter_value: -1.5 },
    { queries: 20, unidirectional: 1 },
    { queries: 3, keys: 3, past: 17, unidirectional: 1, bias: true },
    { queries: 1, keys: 1, past: 4, mask: "keys" },
    { ready: true, bias: true },
  ],
  ({ queries = 3, keys = 20, past = 0, ready, bias, mask, scoreBias, ...attributes }) => {
    const operand = () => floats(ready ? [batch, heads, keys, width] : [batch, keys, heads * width]);
    const cache = () => past > 0 && floats([batch, heads, past, width]);
    const inputs = [
      floats([batch, queries, heads * width]),
      operand(),
      operand(),
      bias && weights([3 * heads * width]),
    ];
    inputs.push(
      paddingMask(mask, queries, past + keys),
      scoreBias && floats([1, heads, queries, keys]),
      cache(),
      cache(),
    );
    return outputs(past > 0 ? 3 : 1, "ms.MultiHeadAttention", inputs, { num_heads: heads, ...attributes });
  },
);

agreesFor(
  "com.microsoft.Attention",
  [
    { mask: "keys" },
    { mask: "spans", scoreBias: true },
    { past: 14, unidirectional: 1 },
    { qkv_hidden_sizes: [64, 64, 32] },
  ],
  ({ past = 0, mask, scoreBias, ...attributes }) => {
    const total = attributes.qkv_hidden_sizes ? 160 : 3 * heads * width;
    const inputs = [floats([batch, 5, 12]), weights([12, total], 0.3), weights([total]), paddingMask(mask, 5, 5)];
    inputs.push(past > 0 && floats([2, batch, heads, past, width]), scoreBias && floats([batch, heads, 5, 5]));
    return outputs(past > 0 ? 2 : 1, "ms.Attention", inputs, { num_heads: heads, ...attributes });
  },
);

/** `lengths` are those of the sequences with the new tokens, and `room` is that of the past. */
function groupQuery({
  tokens = 1,
  lengths = [19, 19],
  room,
  packed,
  known,
  declared,
  half,
  extra = {},
  ...attributes
}) {
  const [count, shared, total] = [lengths.length, 2, Math.max(...lengths)];
  const narrow = (x) => (half ? cast(x, "float16") : x);
  const operand = (own) => narrow(floats([count, tokens, own * width]));
  const cacheShape = [count, shared, room ?? total - tokens, width];
  const setting = known ? stored : (x) => x;
  const table = () => attributes.do_rotary && narrow(weights([40, (extra.turned ?? width) / 2]));
  const inputs = packed ? [operand(heads + 2 * shared), null, null] : [heads, shared, shared].map(operand);
  const lastPlaces = lengths.map((length) => length - 1);
  inputs.push(narrow(floats(cacheShape)), narrow(floats(cacheShape)));
  inputs.push(setting(data("int32", lastPlaces)), setting(data("int32", [total], [])), table(), table());
  inputs.push(extra.positions && integers("int64", [count, tokens], 0, 39));
  inputs.push(extra.bias && floats([count, 1, tokens, total]), extra.sinks && floats([heads]));
  const made = outputs(3, "ms.GroupQueryAttention", inputs, { num_heads: heads, kv_num_heads: shared, ...attributes });
  if (declared) for (const present of made.slice(1)) Object.assign(present, { type: "float32", declared: cacheShape });
  return made.map((y) => (half ? cast(y, "float32") : y));
}

agreesFor(
  "GroupQueryAttention",
  [
    { tokens: 19, do_rotary: 1, packed: true },
    { do_rotary: 1, packed: true },
    { do_rotary: 1, rotary_interleaved: 1, known: true },
    { lengths: [19, 6], do_rotary: 1, scale: 0.4 },
    { lengths: [9, 6], room: 32, do_rotary: 1 },
    { lengths: [9, 6], room: 32, do_rotary: 1, declared: true },
    { tokens: 4, lengths: [4, 4], room: 32 },
    { tokens: 4, lengths: [19], do_rotary: 1 },
    { tokens: 4, lengths: [19], local_window_size: 5 },
    { tokens: 19, local_window_size: 5, softcap: 1.5 },
    { smooth_softmax: 1, do_rotary: 1, extra: { positions: true, bias: true } },
    { tokens: 3, lengths: [8], extra: { sinks: true } },
  ],
  groupQuery,
);
agrees("GroupQueryAttention of f16", () => groupQuery({ half: true, do_rotary: 1 }), inHalves);

agreesFor(
  "LinearAttention",
  [
    { update_rule: "linear", q_num_heads: 4 },
    { update_rule: "gated", perKey: true, scale: real(1) },
    { update_rule: "delta", q_num_heads: 1, keyHeads: 1 },
    { past: true },
  ],
  ({ perKey, past, keyHeads = 2, ...given }) => {
    const attributes = { q_num_heads: 2, kv_num_heads: 2, update_rule: "gated_delta", ...given };
    const operand = (size) => floats([batch, 3, size], 0.5);
    const decays = attributes.update_rule.startsWith("gated") && operand(perKey ? 2 * width : 2);
    const rates = attributes.update_rule.endsWith("delta") && positive([batch, 3, 2], 0.4);
    const inputs = [operand(attributes.q_num_heads * width), operand(keyHeads * width), operand(2 * 8)];
    return outputs(
      2,
      "ms.LinearAttention",
      [...inputs, past && floats([batch, 2, width, 8]), decays, rates],
      attributes,
    );
  },
);

agreesFor(
  "CausalConvWithState",
  [{ length: 5 }, { length: 1, past: true, activation: "silu" }],
  ({ length, past, activation }) => {
    const inputs = [floats([batch, 6, length]), weights([6, 1, 4]), weights([6]), past && floats([batch, 6, 3])];
    return outputs(2, "ms.CausalConvWithState", inputs, { activation });
  },
);
