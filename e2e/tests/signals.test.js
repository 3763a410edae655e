// How JavaScript's options reach signals and pictures. Package tensor checks the values in depth.
import { checkEach, close, equal, test, throws } from "./kit.js";

test("the options of transforms, pads, pools and resizing take effect", async (gpu) => {
  const row = gpu.tensor([1, 2, 3, 4, 5]);
  const image = row.reshape([1, 1, 1, 5]);
  const cases = [
    [row.pad([[2, 0]], { mode: "reflect" }), [3, 2, 1, 2, 3, 4, 5]],
    [row.pad(1, { mode: "edge" }), [1, 1, 2, 3, 4, 5, 5]],
    [row.pad(1, { mode: "wrap" }), [5, 1, 2, 3, 4, 5, 1]],
    [row.pad(1, { mode: "constant" }), [0, 1, 2, 3, 4, 5, 0]],
    [image.maxPool2d([1, 2], { ceilMode: true }), [2, 4, 5]],
    [image.maxPool2d([1, 2], { dilation: 2, padding: [0, [1, 0]] }), [2, 4]],
    [image.avgPool2d([1, 2], { padding: "same" }), [1.5, 3.5, 2.5]],
    [image.avgPool2d([1, 2], { padding: "same", excludePadding: true }), [1.5, 3.5, 5]],
    [row.resize([2], { method: "nearest" }), [2, 4]],
    [row.resize([2], { antialias: false }), [1.75, 4.25]],
    [row.square().resize([2]), [104 / 22, 368 / 22]],
    [gpu.tensor([[1], [3]]).rfft({ axis: 0 }), [4, 0, -2, 0]],
    [gpu.tensor([4, 0, -2, 0], [2, 2]).irfft(), [1, 3]],
  ];
  await checkEach(cases, async (tensor, want) => close(await gpu.readback(tensor), want, 1e-5));
  equal(gpu.zeros([4, 6, 3]).rfft2({ axes: [1, 0] }).shape, [3, 6, 3, 2]);
});

test("signals and pictures refuse what they cannot use", async (gpu) => {
  const image = gpu.ones([1, 1, 2, 2]);
  const refused = [
    [() => image.pad(1, { mode: "mirror" }), '"reflect"'],
    [() => image.pad(1, { mode: "edge", value: 1 }), 'no option "value"'],
    [() => image.pad(1, "edge"), "a number or { mode }"],
    [() => image.conv2d(image, { padding: "full" }), '"same"'],
    [() => image.conv2d(image, { padding: [1, 1, 1, 1] }), "one or two"],
    [() => image.conv2d(image, { padding: [[1, -1], 0] }), "0 or more"],
    [() => image.maxPool2d(2, { excludePadding: true }), "no option"],
    [() => image.resize([4, 4]), "which axes"],
    [() => image.resize([1, 1, 1, 1], { method: "nearest", antialias: true }), "antialiased"],
    [() => image.resize([1, 1, 1, 1], { antialias: 1 }), "true or false"],
    [() => image.fft({ axis: 3 }), "not counted"],
    [() => image.irfft({ length: 0 }), "1 or more"],
  ];
  await checkEach(refused, (call, text) => throws(call, "argument", text));
});

test("a filter in the frequency domain is recorded with its gradient", async (gpu) => {
  // By Parseval's theorem, a delay keeps the energy.
  const delay = gpu.tensor([0, 1, 0, 0]).rfft();
  const energy = (x, gain) => x.rfft().complexMul(delay).irfft().mul(gain).square().sum();
  const slope = gpu.record(gpu.grad(energy));
  close(await gpu.readback(slope(gpu.tensor([1, 2, 3, 4]), 1)), [2, 4, 6, 8], 1e-5);
  close(await gpu.readback(slope(gpu.tensor([0, 1, 0, -1]), 2)), [0, 8, 0, -8], 1e-5);
});

test("signals and pictures keep the narrowest float type", async (gpu) => {
  const dtype = gpu.info.features.includes("shader-f16") ? "f16" : "f32";
  const image = gpu.tensor([1, 3, 3, 2], [1, 1, 1, 4], { dtype });
  const cases = [
    [image.rfft(), [9, 0, -2, -1, -1, 0]],
    [image.reshape([2, 2]).fft(), [4, 5, -2, 1]],
    [image.resize([2], { axes: 3, antialias: false }), [2, 2.5]],
    [image.conv2d(image, { padding: [0, [1, 0]] }), [18, 23]],
    [gpu.grad((x) => x.maxPool2d([1, 2], { stride: 1 }).sum())(image), [0, 1.5, 1.5, 0]],
  ];
  await checkEach(cases, async (tensor, want) => {
    equal(tensor.dtype, dtype);
    close(await gpu.readback(tensor.cast("f32")), want, 1e-5);
  });
});
