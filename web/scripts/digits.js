import { loadDigits } from "../../examples/digits/data.js";
import { createTrainer } from "../../examples/digits/model.js";
import { withDevice } from "../parts/device.js";
import { runOnClick, statusOf } from "../parts/dom.js";
import { plot } from "../parts/plot.js";
import { createPad, paint, side } from "./digits/pad.js";

const anyOf = ({ labels }) => Math.floor(Math.random() * labels.length);
const imageAt = ({ images }, i) => images.subarray(side * side * i, side * side * (i + 1));

/** @param {import("weft").Gpu} gpu */
function setUp(gpu) {
  const section = document.getElementById("digits");
  const [train, clear, sample] = ["train", "clear", "sample"].map((name) => section.querySelector(`[name=${name}]`));
  const [seen, answer, status] = [section.querySelector(".seen"), section.querySelector("output"), statusOf(section)];
  const [steps, batch, tested] = gpu.info.software ? [150, 20, 300] : [600, 50, 2000];
  const read = async (fn) => gpu.scope(() => [gpu.readback(fn())])[0];
  let trainer;
  let digits;
  let shownInk;

  const guess = status.guard(async (ink) => {
    shownInk = ink;
    paint(seen, ink);
    answer.value = "?";
    if (!ink) return status.say("Draw a digit anywhere on the pad.");
    if (!trainer) return status.say("Train the network first.");
    const [digit] = await read(() => trainer.predict(gpu.tensor(ink)).argmax());
    if (ink === shownInk) answer.value = digit;
  });
  const resetPad = createPad(section.querySelector(".pad"), guess);
  const replaceDrawing = (ink) => {
    resetPad(ink);
    guess(ink);
  };
  clear.onclick = () => replaceDrawing(undefined);
  sample.onclick = () => replaceDrawing(imageAt(digits.test, anyOf(digits.test)));

  /** Random examples of a set, as images and labels. */
  function batchOf(set, count) {
    const chosen = Array.from({ length: count }, () => anyOf(set));
    return [gpu.tensor(chosen.map((i) => imageAt(set, i))), gpu.tensor(Int32Array.from(chosen, (i) => set.labels[i]))];
  }

  async function learn() {
    status.say("Fetching the digits…");
    digits ??= await loadDigits("digits");
    trainer ??= createTrainer(gpu);
    status.say("Training…");
    const losses = [];
    for (let i = 0; i < steps; i++) {
      const [loss] = await read(() => trainer.step(...batchOf(digits.train, batch), 0.01 * (1 - i / steps)));
      losses.push(Number(loss.toPrecision(3)));
      section.querySelector(".chart").replaceChildren(plot(`Loss over ${i + 1} steps`, losses));
    }
    const [accuracy] = await read(() => {
      const [images, labels] = batchOf(digits.test, tested);
      return trainer.predict(images).argmax(1).equal(labels).mean();
    });
    if (shownInk) await guess(shownInk);
    const share = `${(100 * accuracy).toFixed(1)}% of ${tested} test digits`;
    status.say(`It reads ${share}, which it did not learn from. Draw one anywhere on the pad.`);
    train.textContent = "Train some more";
    sample.disabled = false;
  }

  runOnClick(train, status.guard(learn));
}

await withDevice(setUp, { hasManyShaders: true });
