// A model is ordinary tensor operations, so its gradient must be the slope that finite differences find.
import assert from "node:assert/strict";
import { test } from "node:test";
import { usual as gpu, withModel } from "./comparing.js";
import { floats, integers, list, op, positive, stored, weights, write } from "./writing.js";

function hasGradients(name, build) {
  test(`the gradient of ${name}`, () =>
    withModel(gpu, write(build, 23), async (model, inputs) => {
      const loss = (replaced) =>
        Object.values(model.call(inputs, { weights: replaced }))[0]
          .sin()
          .sum();
      const gradients = gpu.grad(loss)({ ...model.weights });
      assert.notDeepEqual(Object.keys(gradients), []);
      for (const [key, weight] of Object.entries(model.weights)) {
        const nudge = gradients[key].sign().add(0.5).mul(1e-3);
        const rise = loss({ [key]: weight.add(nudge) }).sub(loss({ [key]: weight.sub(nudge) }));
        const [[found], [wanted]] = [
          await gpu.readback(gradients[key].mul(nudge).sum()),
          await gpu.readback(rise.div(2)),
        ];
        assert(Math.abs(found - wanted) < 0.02 * Math.abs(wanted), `by ${key} it is ${found}, not ${wanted}`);
      }
    }));
}

hasGradients("a convolution and the batch norm that was folded into it", () => {
  const y = op("Conv", [floats([1, 2, 5, 5]), weights([3, 2, 3, 3]), weights([3])]);
  return op("BatchNormalization", [y, weights([3]), weights([3]), weights([3]), stored(positive([3]))]);
});

hasGradients("an LSTM", () =>
  op("LSTM", [floats([3, 2, 4]), weights([1, 12, 4]), weights([1, 12, 3]), weights([1, 24])], { hidden_size: 3 }),
);

hasGradients("a layer before 4-bit weights, and of their scales", () => {
  const packed = [stored(integers("uint8", [9, 2, 8], 0, 255)), stored(positive([18], 0.05))];
  const x = op("Mul", [floats([2, 32]), weights([32])]);
  return op("ms.MatMulNBits", [x, ...packed], { K: 32, N: 9, bits: 4, block_size: 16 });
});

hasGradients("attention with rotary positions", () => {
  const x = op("RotaryEmbedding", [weights([1, 2, 17, 4]), floats([1, 17, 2]), floats([1, 17, 2])]);
  return op("Attention", [x, x, floats([1, 2, 17, 4])], { is_causal: 1 });
});

hasGradients("resizing and sampling", () => {
  const larger = op("Resize", [weights([1, 1, 4, 4]), null, null, list(1, 1, 7, 6)], { mode: "cubic" });
  return op("GridSample", [larger, floats([1, 3, 3, 2])]);
});
