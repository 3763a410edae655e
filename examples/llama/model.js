// A small language model in the style of Llama: RMS norms, rotary positions, grouped heads and SwiGLU.
// Its tokens are whole numbers below `vocabulary`, and it sees up to `context` of them.

/** @param {import("weft").Gpu} gpu */
export function createModel(gpu, { vocabulary, context, layers, heads, sharedHeads, headWidth, hidden }) {
  const width = heads * headWidth;
  const half = headWidth / 2;

  const optimizer = gpu.scope(() => {
    let seed = 0;
    const weights = (inputs, outputs) => gpu.random.normal([inputs, outputs], { seed: seed++ }).div(Math.sqrt(inputs));
    const newLayer = () => ({
      query: weights(width, width),
      key: weights(width, sharedHeads * headWidth),
      value: weights(width, sharedHeads * headWidth),
      out: weights(width, width),
      gate: weights(width, hidden),
      up: weights(width, hidden),
      down: weights(hidden, width),
    });
    const params = {
      embedding: weights(vocabulary, width),
      layers: Array.from({ length: layers }, newLayer),
      gains: Array.from({ length: 2 * layers + 1 }, () => gpu.ones(width)),
    };
    return gpu.optim.adam(params, { weightDecay: { layers: 0.1 } });
  });

  // Each pair of a head's elements turns at a rate of its own.
  const [cosines, sines] = gpu.scope(() => {
    const rates = gpu
      .arange(half)
      .mul(-Math.log(10000) / half)
      .exp();
    const angles = gpu.arange(context).expandDims(1).mul(rates);
    return gpu.evaluate([angles.cos(), angles.sin()]);
  });

  function rotated(x, position) {
    const [cos, sin] = [cosines, sines].map((table) => table.dynamicSlice([position, 0], [x.shape[2], half]));
    const [a, b] = [x.slice(null, null, null, [0, half]), x.slice(null, null, null, [half])];
    return gpu.concat([a.mul(cos).sub(b.mul(sin)), a.mul(sin).add(b.mul(cos))], -1);
  }

  /** Takes tokens as [batch, length], of which the first is at `position`. */
  function logitsOf({ embedding, layers, gains }, tokens, position, attend) {
    const [batch, length] = tokens.shape;
    const byHead = (x) => x.reshape([batch, length, -1, headWidth]).transpose([0, 2, 1, 3]);
    let x = embedding.gather(tokens);
    for (const [i, w] of layers.entries()) {
      const seen = x.rmsNorm().mul(gains[2 * i]);
      const [q, k, v] = [w.query, w.key, w.value].map((weights) => byHead(seen.matmul(weights)));
      const attended = attend(rotated(q, position), rotated(k, position), v, i);
      x = x.add(attended.transpose([0, 2, 1, 3]).reshape(x.shape).matmul(w.out));
      const normal = x.rmsNorm().mul(gains[2 * i + 1]);
      x = x.add(normal.matmul(w.gate).silu().mul(normal.matmul(w.up)).matmul(w.down));
    }
    return x.rmsNorm().mul(gains.at(-1)).matmul(embedding.transpose());
  }

  const lossAndGradients = gpu.valueAndGrad((params, tokens) =>
    logitsOf(params, tokens.slice(null, [0, -1]), 0, (q, k, v) => gpu.attention(q, k, v, { causal: true }))
      .crossEntropy(tokens.slice(null, [1]))
      .mean(),
  );

  const newCache = () => gpu.variable(gpu.zeros([1, sharedHeads, context, headWidth]));
  const caches = gpu.scope(() => Array.from({ length: layers }, () => ({ keys: newCache(), values: newCache() })));
  const text = gpu.scope(() => gpu.variable(gpu.zeros([1, context + 1], { dtype: "i32" })));

  // Reads the token at a position, and writes the next unless that is the prompt's. It writes one row of each cache.
  const decode = gpu.record((position, promptLength) => {
    const tokenAt = (place) => text.value.dynamicSlice([0, place], [1, 1]);
    const mask = gpu.arange(context).lessEqual(position);
    const logits = logitsOf(optimizer.params, tokenAt(position), position, (q, k, v, layer) => {
      const { keys, values } = caches[layer];
      keys.assign(keys.value.update(k, [0, 0, position, 0]));
      values.assign(values.value.update(v, [0, 0, position, 0]));
      return gpu.attention(q, keys.value, values.value, { mask });
    });
    const next = position.cast("i32").add(1);
    text.assign(text.value.update(next.less(promptLength).where(tokenAt(next), logits.argmax(-1)), [0, next]));
  });

  return {
    /** Learns from tokens as [batch, length], and returns the loss. */
    step: gpu.record((tokens, learningRate) => {
      const [loss, gradients] = lossAndGradients(optimizer.params, tokens);
      optimizer.step(gradients, { learningRate });
      return loss;
    }),
    save: () => gpu.scope(() => ({ file: gpu.saveSafetensors(optimizer.state()) })).file,
    restore: (file) => gpu.scope(() => void optimizer.restore(gpu.loadSafetensors(file))),

    /** Continues a prompt with the likeliest tokens, to at most `context + 1` in all. Only the end is read back. */
    generate(prompt, length) {
      return gpu.scope(() => {
        text.assign(text.value.update(gpu.tensor(prompt, undefined, { dtype: "i32" }), [0, 0]));
        for (let position = 0; position < length - 1; position++) decode(position, prompt.length);
        return { tokens: gpu.readback(text.value, { length }) };
      }).tokens;
    },
  };
}
