import { product } from "./matmul.js";

/** The plan of one SGD step of the two-layer network, with its backward pass worked out on paper. */
export const training = (batch, hidden, rate) => (raw, x, labels, w1, b1, w2, b2) => {
  const [h, dh, logits, dlogits] = [hidden, hidden, 10, 10].map((width) => raw.buffer(4 * batch * width));
  const loss = raw.buffer(4);
  const multiply = (shape, reads, writes, options) => ({
    ...product([1, ...shape], { reads: Object.keys(reads), writes: Object.keys(writes), small: true, ...options }),
    buffers: Object.values({ ...reads, ...writes }),
  });
  const forward = (input, w, bias, out, depth, width, activate) =>
    multiply(
      [batch, depth, width],
      { input, w, bias },
      { out },
      {
        a: `input[m * ${depth} + k]`,
        b: `w[k * ${width} + n]`,
        store: `out[m * ${width} + n] = ${activate("sum + bias[n]")}`,
      },
    );
  // A bias is one more row of weights, whose input is 1.
  const update = (input, change, w, bias, depth, width) =>
    multiply(
      [depth + 1, batch, width],
      { input, change },
      { w, bias },
      {
        a: `select(1.0, input[k * ${depth} + m], m < ${depth})`,
        b: `change[k * ${width} + n]`,
        store: `if (m < ${depth}) { w[m * ${width} + n] -= ${rate} * sum; } else { bias[n] -= ${rate} * sum; }`,
        aAlongK: false,
      },
    );
  const crossEntropy = `
    @group(0) @binding(0) var<storage> logits: array<array<f32, 10>>;
    @group(0) @binding(1) var<storage> labels: array<array<f32, 10>>;
    @group(0) @binding(2) var<storage, read_write> change: array<array<f32, 10>>;
    @group(0) @binding(3) var<storage, read_write> loss: f32;
    var<workgroup> losses: array<f32, ${batch}>;
    @compute @workgroup_size(${batch}) fn main(@builtin(local_invocation_index) row: u32) {
      var top = logits[row][0];
      var total = 0.0;
      for (var i = 1; i < 10; i++) { top = max(top, logits[row][i]); }
      for (var i = 0; i < 10; i++) { total += exp(logits[row][i] - top); }
      for (var i = 0; i < 10; i++) {
        let logChance = logits[row][i] - top - log(total);
        losses[row] -= labels[row][i] * logChance / ${batch};
        change[row][i] = (exp(logChance) - labels[row][i]) / ${batch};
      }
      for (var half = ${batch / 2}u; half > 0; half /= 2) {
        workgroupBarrier();
        if (row < half) { losses[row] += losses[row + half]; }
      }
      if (row == 0) { loss = losses[0]; }
    }`;
  return [
    loss,
    forward(x, w1, b1, h, 784, hidden, (sum) => `max(${sum}, 0)`),
    forward(h, w2, b2, logits, hidden, 10, (sum) => sum),
    { source: crossEntropy, buffers: [logits, labels, dlogits, loss], workgroups: [1] },
    multiply(
      [batch, 10, hidden],
      { dlogits, w2, h },
      { dh },
      {
        a: "dlogits[m * 10 + k]",
        b: "w2[n * 10 + k]",
        store: `dh[m * ${hidden} + n] = select(0.0, sum, h[m * ${hidden} + n] > 0)`,
        bAlongK: true,
      },
    ),
    update(h, dlogits, w2, b2, hidden, 10),
    update(x, dh, w1, b1, 784, hidden),
  ];
};
