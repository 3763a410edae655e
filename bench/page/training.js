// The rows in which the work is small, and the library's own overhead counts.
import { training } from "./byhand/training.js";
import { jit, nn, np, tf, valueAndGrad } from "./contenders.js";
import { expect, noise, reading } from "./measure.js";
import { submitJax, waitForTf } from "./operation.js";

const tiny = noise(64);

/** Adding 0 to 999 in turn adds 499,500. */
const chain = (run) => reading(run, 63, tiny[63] + 499_500);

function addAll(x, add) {
  let y = x;
  for (let i = 0; i < 1000; i++) y = add(y, i);
  return y;
}

const tinyOperations = {
  name: "1000 tiny tensor operations",
  "Weft, plain"({ gpu }) {
    const x = gpu.tensor(tiny);
    return chain(() => gpu.scope(() => [gpu.readback(addAll(x, (y, i) => y.add(i)))])[0]);
  },
  "jax-js"() {
    const x = np.array(tiny);
    return chain(() => addAll(x.ref, (y, i) => y.add(i)).data());
  },
  "TF.js"() {
    const x = tf.tensor(tiny);
    const amounts = Array.from({ length: 1000 }, (_, i) => tf.scalar(i));
    return chain(async () => {
      const y = tf.tidy(() => addAll(x, (y, i) => tf.add(y, amounts[i])));
      const values = await y.data();
      y.dispose();
      return values;
    });
  },
};

/** Plain SGD on softmax cross-entropy. Each library must bring the loss down from about ln 10. */
function trainingStep(batch, hidden) {
  const rate = 0.1;
  const shapes = [[784, hidden], [hidden], [hidden, 10], [10]];
  const initial = () => shapes.map((shape, i) => noise(shape[0] * (shape[1] ?? 1), i + 1).map((v) => v * 0.03));
  const images = () => noise(batch * 784, 9);
  const labels = () => Float32Array.from({ length: batch * 10 }, (_, i) => Number(i % 10 === Math.floor(i / 10) % 10));
  const falling = (read) => {
    let first;
    return async () => {
      const [loss] = await read();
      if (first === undefined) expect(loss, Math.LN10, 0.05);
      else if (!(loss < first)) throw new Error(`the loss went from ${first} to ${loss}`);
      first ??= loss;
    };
  };
  const weftInputs = (gpu) => [gpu.tensor(images(), [batch, 784]), gpu.tensor(labels(), [batch, 10])];
  /** Returns a step on parameters of its own. */
  const weftStep = (gpu) => {
    const params = initial().map((data, i) => gpu.tensor(data, shapes[i]));
    const optimizer = gpu.optim.sgd(params, { learningRate: rate });
    const lossAndGradient = gpu.valueAndGrad(([w1, b1, w2, b2], x, y) =>
      x.matmul(w1).add(b1).relu().matmul(w2).add(b2).logSoftmax().mul(y).sum().div(-batch),
    );
    return (x, y) =>
      gpu.scope(() => {
        const [loss, gradients] = lossAndGradient(optimizer.params, x, y);
        optimizer.step(gradients);
        return gpu.evaluate(loss);
      });
  };
  const weftTrial = (gpu, step) => {
    const [x, y] = weftInputs(gpu);
    let loss;
    return {
      run() {
        loss?.dispose();
        loss = step(x, y);
      },
      wait: () => gpu.synchronize(),
      check: falling(() => gpu.readback(loss)),
    };
  };
  return {
    name: "training step, 784-512-10, batch 256",
    "Weft, plain": ({ gpu }) => weftTrial(gpu, weftStep(gpu)),
    async "Weft, recorded"({ gpu }) {
      // Tuning takes a step, so it gets other parameters than those that are timed.
      await gpu.tune(() => weftStep(gpu)(...weftInputs(gpu)));
      return weftTrial(gpu, gpu.record(weftStep(gpu)));
    },
    "Hand-written"({ raw }) {
      const buffers = [images(), labels(), ...initial()].map((data) => raw.buffer(data));
      const [loss, ...steps] = training(batch, hidden, rate)(raw, ...buffers);
      return { ...raw.repeated(steps), check: falling(() => raw.read(loss)) };
    },
    "jax-js"() {
      let params = initial().map((data, i) => np.array(data).reshape(shapes[i]));
      const [x, y] = [np.array(images()).reshape([batch, 784]), np.array(labels()).reshape([batch, 10])];
      const lossOf = ([w1, b1, w2, b2], x, y) =>
        nn
          .logSoftmax(np.matmul(nn.relu(np.matmul(x, w1).add(b1)), w2).add(b2))
          .mul(y)
          .sum()
          .div(-batch);
      const step = jit((params, x, y) => {
        const [loss, gradients] = valueAndGrad(lossOf)(
          params.map((p) => p.ref),
          x,
          y,
        );
        return [loss, params.map((p, i) => p.sub(gradients[i].mul(rate)))];
      });
      let loss;
      return {
        run() {
          loss?.dispose();
          [loss, params] = step(params, x.ref, y.ref);
          for (const array of [loss, ...params]) submitJax(array);
        },
        wait: () => params[0].blockUntilReady(),
        check: falling(() => loss.ref.data()),
      };
    },
    "TF.js"() {
      const [w1, b1, w2, b2] = initial().map((data, i) => tf.variable(tf.tensor(data, shapes[i])));
      const [x, y] = [tf.tensor(images(), [batch, 784]), tf.tensor(labels(), [batch, 10])];
      const optimizer = tf.train.sgd(rate);
      const lossOf = () => {
        const h = tf.fused.matMul({ a: x, b: w1, bias: b1, activation: "relu" });
        return tf.div(tf.sum(tf.mul(tf.logSoftmax(tf.fused.matMul({ a: h, b: w2, bias: b2 })), y)), -batch);
      };
      let loss;
      return {
        run() {
          loss?.dispose();
          loss = optimizer.minimize(lossOf, true, [w1, b1, w2, b2]);
        },
        wait: waitForTf,
        check: falling(() => loss.data()),
      };
    },
  };
}

/** The step later in a run, when the browser has optimised the code that builds its graph. */
function laterOn(row, steps) {
  const stepped = (name) => async (context) => {
    const trial = await row[name](context);
    await trial.run();
    await trial.check();
    for (let i = 1; i < steps; i++) {
      trial.run();
      if (i % 500 === 0) await trial.wait();
    }
    return trial;
  };
  return {
    name: `training step, after ${steps} of them`,
    "Weft, plain": stepped("Weft, plain"),
    "Weft, recorded": stepped("Weft, recorded"),
  };
}

/** @param {boolean} quick */
export function trainingRows(quick) {
  const step = quick ? trainingStep(16, 16) : trainingStep(256, 512);
  return [tinyOperations, step, laterOn(step, quick ? 2 : 20000)];
}
