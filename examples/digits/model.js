// A small convolutional network for 28 × 28 digits.

/** @param {import("weft").Gpu} gpu */
export function createTrainer(gpu) {
  const weights = (shape, inputs, seed) => gpu.random.normal(shape, { seed }).mul(Math.sqrt(2 / inputs));
  const optimizer = gpu.scope(() =>
    gpu.optim.adam({
      first: [weights([8, 1, 5, 5], 25, 1), gpu.zeros([8, 1, 1])],
      second: [weights([16, 8, 3, 3], 72, 2), gpu.zeros([16, 1, 1])],
      last: [weights([16 * 7 * 7, 10], 16 * 7 * 7, 3), gpu.zeros(10)],
    }),
  );

  const scores = ({ first, second, last }, images) => {
    let x = images.reshape([-1, 1, 28, 28]);
    x = x.conv2d(first[0], { stride: 2, padding: 2 }).add(first[1]).relu();
    x = x.conv2d(second[0], { padding: 1 }).add(second[1]).relu().maxPool2d(2);
    return x
      .reshape([-1, 16 * 7 * 7])
      .matmul(last[0])
      .add(last[1]);
  };

  const crossEntropy = gpu.valueAndGrad((params, images, labels) =>
    scores(params, images).logSoftmax().takeAlongAxis(labels.expandDims(1)).mean().negative(),
  );

  return {
    /** Learns from one batch, and returns its loss. */
    step: gpu.record((images, labels, learningRate) => {
      const [loss, gradients] = crossEntropy(optimizer.params, images, labels);
      optimizer.step(gradients, { learningRate });
      return loss;
    }),
    /** Returns each image's probability for each digit. */
    predict: (images) => gpu.scope(() => scores(optimizer.params, images).softmax()),
  };
}
