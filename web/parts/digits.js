import { loadDigits } from "../../examples/digits/data.js";
import { createTrainer } from "../../examples/digits/model.js";
import { plot, runOnClick, statusOf } from "./dom.js";

/** Lets a pointer draw on the pad, and calls onStroke after each stroke. */
function enableDrawing(pad, onStroke) {
  const pen = Object.assign(pad.getContext("2d"), {
    strokeStyle: "#fff",
    lineWidth: 16,
    lineCap: "round",
    lineJoin: "round",
  });
  pad.onpointerdown = ({ pointerId, offsetX, offsetY }) => {
    pad.setPointerCapture(pointerId);
    pen.beginPath();
    pen.moveTo(offsetX, offsetY);
  };
  pad.onpointermove = ({ pointerId, offsetX, offsetY }) => {
    if (!pad.hasPointerCapture(pointerId)) return;
    pen.lineTo(offsetX, offsetY);
    pen.stroke();
  };
  pad.onpointerup = onStroke;
  return pen;
}

/** @param {HTMLElement} section @param {import("weft").Gpu} gpu */
export function setUpDigits(section, gpu) {
  const [train, clear, sample] = ["train", "clear", "sample"].map((name) => section.querySelector(`[name=${name}]`));
  const [pad, answer, status] = [section.querySelector(".pad"), section.querySelector("output"), statusOf(section)];
  const [steps, batch, tested] = gpu.info.software ? [30, 12, 36] : [600, 50, 2000];
  const read = async (fn) => gpu.scope(() => [gpu.readback(fn())])[0];
  let trainer;
  let digits;

  const guess = status.guard(async () => {
    if (!trainer) return status.say("Train the network first.");
    const rgba = await gpu.upload(pad, { type: "f32" });
    const ink = () => gpu.tensor(rgba, [1, 1, 196, 196, 4]).slice(null, null, null, null, 3).avgPool2d(7);
    [answer.value] = await read(() => trainer.predict(ink()).argmax());
    rgba.dispose();
  });
  const pen = enableDrawing(pad, guess);

  clear.onclick = () => {
    pen.clearRect(0, 0, 196, 196);
    answer.value = "?";
  };
  sample.onclick = () => {
    const first = 784 * Math.floor(Math.random() * digits.test.labels.length);
    clear.onclick();
    for (const [i, level] of digits.test.images.subarray(first, first + 784).entries()) {
      pen.fillStyle = `rgb(255 255 255 / ${level})`;
      pen.fillRect(7 * (i % 28), 7 * Math.floor(i / 28), 7, 7);
    }
    guess();
  };

  /** Random examples of a set, as images and labels. */
  const draw = ({ images, labels }, count) => {
    const chosen = Array.from({ length: count }, () => Math.floor(Math.random() * labels.length));
    return [
      gpu.tensor(chosen.map((i) => images.subarray(784 * i, 784 * (i + 1)))),
      gpu.tensor(Int32Array.from(chosen, (i) => labels[i])),
    ];
  };

  async function learn() {
    status.say("Fetching the digits…");
    digits ??= await loadDigits("digits");
    trainer ??= createTrainer(gpu);
    const losses = [];
    for (let i = 0; i < steps; i++) {
      losses.push(...(await read(() => trainer.step(...draw(digits.train, batch), 0.01 * (1 - i / steps)))));
      section.querySelector(".chart").replaceChildren(plot(`Loss over ${i + 1} steps`, losses));
      if (i === 0) status.say("Training…");
    }
    const [accuracy] = await read(() => {
      const [images, labels] = draw(digits.test, tested);
      return trainer.predict(images).argmax(1).equal(labels).mean();
    });
    status.say(
      `It reads ${(100 * accuracy).toFixed(1)}% of a sample of held-out digits. Draw one in the middle of the pad.`,
    );
    train.textContent = "Train some more";
    sample.disabled = false;
  }

  runOnClick(train, status.guard(learn));
}
