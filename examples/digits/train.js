// Trains on MNIST: npm ci --ignore-scripts && ./build.sh run examples/digits/train.js
// It takes seconds on a GPU, and many minutes on a software adapter.
import { loadDigits } from "./data.js";
import { createTrainer } from "./model.js";

const [epochs, batch] = [8, 50];
// The autotuner borrows memory while it works, which would blur the figures below.
const gpu = await weft.init({ autotune: false });
const { train, test } = await loadDigits("/node_modules/mnist/src/digits");
const [images, labels] = [gpu.tensor(train.images, [-1, 784]), gpu.tensor(train.labels)];
const [testImages, testLabels] = [gpu.tensor(test.images, [-1, 784]), gpu.tensor(test.labels)];
const { step, predict } = createTrainer(gpu);
const steps = Math.floor(labels.size / batch);

const memory = new Set();
let accuracy = 0;
for (let epoch = 0; epoch < epochs; epoch++) {
  const order = gpu.scope(() => gpu.evaluate(gpu.random.uniform(labels.size, { seed: epoch }).argsort()));
  for (let i = 0; i < steps; i++) {
    gpu.scope(() => {
      const chosen = order.slice([i * batch, (i + 1) * batch]);
      step(images.gather(chosen), labels.gather(chosen), 0.01 * (1 - (epoch * steps + i) / (epochs * steps)));
    });
  }
  order.dispose();
  const right = gpu.scope(() => predict(testImages).argmax(1).equal(testLabels).mean());
  [accuracy] = await gpu.readback(right);
  right.dispose();
  const { liveBytes } = gpu.stats();
  memory.add(liveBytes);
  console.log(`Epoch ${epoch + 1}: ${(100 * accuracy).toFixed(1)}% of held-out digits, ${liveBytes} bytes in use`);
}
if (accuracy < 0.96 || memory.size > 1) throw new Error("expected at least 96%, with flat memory");
