// A gradient is right or refused.
import { checkEach, close, equal, floats, readAll, scaleSource, test, throws } from "./kit.js";

const gradientAt = (gpu, fn, values) => gpu.readback(gpu.grad((x) => fn(x).sum())(gpu.tensor(values)));

test("a customGrad that closes over a parameter is refused", async (gpu) => {
  const one = gpu.tensor([1]);
  const times = (w) =>
    gpu.customGrad(
      (x) => x.mul(w),
      (gradient) => gradient.mul(w),
    );
  for (const loss of [(w) => times(w)(one), (w) => times(w)(w), (w) => times(w.exp())(one)]) {
    throws(() => gradientAt(gpu, loss, [3]), "argument", "pass it as an argument");
  }
  equal(await gradientAt(gpu, (w) => times(w.stopGradient())(w), [3]), [3]);
});

test("a recorded function has a gradient by its arguments, and refuses a parameter from outside", async (gpu) => {
  const one = gpu.tensor([1]);
  const square = gpu.record((x) => x.square());
  square(one);
  equal(await gradientAt(gpu, square, [3]), [6]);
  equal(await gradientAt(gpu, (w) => square(w.add(1)), [3]), [8]);
  const losses = [
    (w) => gpu.record((x) => x.mul(w))(one),
    (w) => gpu.record(() => w)(),
    (w) => gpu.record((x) => x.mul(gpu.evaluate(w.exp())))(one),
  ];
  for (const loss of losses)
    throws(() => gradientAt(gpu, loss, [3]), "argument", "record the function that calls grad");
  equal(await gradientAt(gpu, (w) => square(w.stopGradient()).mul(w), [3]), [9]);

  // Inside another recording it just runs, and so has a gradient.
  const outer = gpu.record(gpu.grad((w) => square(w).sum()));
  equal(await readAll(gpu, [outer(one), outer(gpu.tensor([3]))]), [[2], [6]]);
});

test("a recorded function that closes over a variable is not replayed for a parameter in it", (gpu) => {
  let weight;
  const model = gpu.record(() => weight.square());
  const loss = (w) => {
    weight = w;
    return model();
  };
  for (const _ of ["first", "again"]) throws(() => gradientAt(gpu, loss, [3]), "argument", "record");
});

test("a parameter that goes through a buffer is refused", async (gpu) => {
  const scale = await gpu.compile(scaleSource);
  const y = await gpu.upload(floats(0));
  const triple = (x) => {
    gpu.dispatch(scale, { x, y, params: { factor: 3 } }, { threads: 1 });
    return gpu.tensor(y);
  };
  const copied = (x) => {
    gpu.copy(x, y);
    return gpu.tensor(y);
  };
  const losses = [triple, copied, (w) => triple(w.square()).add(w)];
  for (const loss of losses) {
    throws(() => gradientAt(gpu, loss, [2]), "argument", "customGrad");
    throws(() => gpu.record(gpu.grad(loss))(gpu.ones(1)), "argument", "customGrad");
  }
  const hidden = (w) =>
    gpu.customGrad(
      (x) => triple(w).mul(x),
      (gradient) => gradient,
    )(gpu.ones(1));
  throws(() => gradientAt(gpu, hidden, [2]), "argument");
  equal(await gradientAt(gpu, (w) => triple(w.stopGradient()).mul(w), [2]), [6]);
});

test("a customGrad has a second derivative through its backward function", async (gpu) => {
  const square = gpu.customGrad(
    (x) => x.square(),
    (gradient, [x]) => gradient.mul(x).mul(2),
  );
  const exp = gpu.customGrad(
    (x) => x.exp(),
    (gradient, _, output) => gradient.mul(output),
  );
  const slope = gpu.grad((x) => square(x).mul(x).add(exp(x)));
  close(await gradientAt(gpu, slope, [2]), [12 + Math.exp(2)]);
});

test("prod has a second derivative at zeros", async (gpu) => {
  const slope = gpu.grad((x) => x.prod());
  equal(await gradientAt(gpu, slope, [0, 2, 3]), [5, 3, 2]);
  equal(await gradientAt(gpu, slope, [0, 0, 3]), [3, 3, 0]);
  equal(await gradientAt(gpu, slope, [1, 2, 3]), [5, 4, 3]);
});

test("a value that was masked out adds nothing to a gradient", async (gpu) => {
  const none = Number.NEGATIVE_INFINITY;
  const cases = [
    [(x) => x.square().sum().sqrt().maximum(1e-6), [0, 0], [0, 0]],
    [(x) => gpu.where(x.greater(0), x.sqrt(), 0), [-1, 4], [0, 0.25]],
    [(x) => gpu.where(x.greater(0), x.mul(x.log()), 0), [0, 1], [0, 1]],
    [(x) => gpu.where(x.equal(0), 0, x.reciprocal()), [0, 2], [0, -0.25]],
    [(x) => gpu.where(x.less(1), x.exp(), x), [0, 1000], [1, 1]],
    [(x) => x.log().clip(-5, 5), [0, 2], [0, 0.5]],
    [(x) => x.sqrt().slice(1), [0, 4], [0, 0.25]],
    [(x) => x.log().max(), [0, 2], [0, 0.5]],
    [(x) => x.reshape([2, 2]).logsumexp(1).slice(1), [none, none, 1, 1], [0, 0, 0.5, 0.5]],
    [(x) => x.reshape([2, 2]).logsumexp(1).logsumexp(), [none, none, 1, 1], [0, 0, 0.5, 0.5]],
    [(x) => x.reshape([2, 2]).softmax().slice(1, 0), [none, none, 1, 1], [0, 0, 0.25, -0.25]],
    [(x) => x.reshape([2, 2]).logSoftmax().slice(1, 0), [none, none, 1, 1], [0, 0, 0.5, -0.5]],
  ];
  await checkEach(cases, async (fn, at, want) => close(await gradientAt(gpu, fn, at), want));
});
