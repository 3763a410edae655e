import { createGalaxy } from "../../examples/nbody.js";
import { withDevice } from "../parts/device.js";
import { statusOf } from "../parts/dom.js";

/** The most stars whose frame should take about 10 ms, going by a small galaxy's. */
async function starsFor(gpu, canvas) {
  const trial = gpu.info.software ? 512 : 4096;
  const frame = await createGalaxy(gpu, canvas, trial);
  let best = Number.POSITIVE_INFINITY;
  // The first frames wait for kernels to compile.
  for (let i = 0; i < 6; i++) {
    const start = performance.now();
    await frame();
    best = Math.min(best, performance.now() - start);
  }
  return Math.round(trial * Math.min(Math.max(Math.sqrt(10 / best), 1), 8));
}

/** @param {import("weft").Gpu} gpu */
async function setUp(gpu) {
  const section = document.getElementById("galaxy");
  const [canvas, button, status] = [
    section.querySelector("canvas"),
    section.querySelector("button"),
    statusOf(section),
  ];
  const count = await starsFor(gpu, canvas);
  const frame = await createGalaxy(gpu, canvas, count);
  await frame();
  status.say(`${count.toLocaleString("en")} stars, so ${(count ** 2).toLocaleString("en")} pulls a frame.`);

  let playing;
  button.disabled = false;
  button.onclick = status.guard(async () => {
    const turn = playing ? undefined : Symbol();
    playing = turn;
    button.textContent = playing ? "Pause" : "Play";
    while (turn && playing === turn) {
      await new Promise(requestAnimationFrame);
      await frame();
    }
  });
}

await withDevice(setUp);
