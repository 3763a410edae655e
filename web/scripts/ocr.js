import { createReader } from "../../examples/ocr/reader.js";
import { withDevice } from "../parts/device.js";
import { busyQueue, statusOf } from "../parts/dom.js";
import { acceptFiles, decode } from "../parts/pictures.js";

function samplePicture() {
  const canvas = new OffscreenCanvas(480, 200);
  const context = canvas.getContext("2d");
  context.fillStyle = "#f3ead7";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.rotate(-0.05);
  Object.assign(context, { fillStyle: "#7a2e1d", font: "bold 40px serif" });
  context.fillText("Harbour Bakery", 36, 84);
  Object.assign(context, { fillStyle: "#232544", font: "26px sans-serif" });
  context.fillText("Fresh bread from 7:30", 36, 130);
  context.fillText("Closed on Mondays", 36, 170);
  return canvas;
}

async function fetchAlphabet() {
  const response = await fetch("models/ppocr_keys_v1.txt");
  if (!response.ok) throw new Error(`The alphabet could not be fetched: the server answered ${response.status}.`);
  return (await response.text()).split("\n");
}

function paint(canvas, picture, lines = []) {
  Object.assign(canvas, { width: picture.width, height: picture.height });
  const context = canvas.getContext("2d");
  context.drawImage(picture, 0, 0);
  Object.assign(context, { strokeStyle: "#0a84ff", lineWidth: Math.max(picture.width, picture.height) / 240 });
  for (const { box } of lines) {
    context.setTransform(new DOMMatrix().translate(box.x, box.y).rotate((box.angle * 180) / Math.PI));
    context.strokeRect(-box.width / 2, -box.height / 2, box.width, box.height);
  }
}

/** @param {import("weft").Gpu} gpu */
function setUp(gpu) {
  const section = document.getElementById("ocr");
  const [canvas, button, progress, text] = ["canvas", "button", "progress", ".output pre"].map((selector) =>
    section.querySelector(selector),
  );
  const [status, inTurn] = [statusOf(section), busyQueue(section)];
  /** What has been fetched, so that another attempt fetches only the rest. */
  const models = {};
  let read;
  let requests = 0;
  let picture = samplePicture();

  /** Without a total, the bar only shows that something is going on. */
  function showProgress(message, done, total) {
    status.say(message);
    progress.hidden = false;
    if (total) progress.value = done / total;
    else progress.removeAttribute("value");
  }

  function fetchModel(name, file) {
    const onProgress = ({ loaded, total }) =>
      showProgress(`Fetching the ${name}: ${(loaded / 1e6).toFixed(1)} MB`, loaded, total);
    onProgress({ loaded: 0 });
    return gpu.loadOnnx(new URL(`models/${file}`, location.href), { onProgress });
  }

  async function fetchReader() {
    models.detector ??= await fetchModel("model that finds lines", "ch_PP-OCRv4_det_infer.onnx");
    models.recogniser ??= await fetchModel("model that reads them", "ch_PP-OCRv4_rec_infer.onnx");
    models.alphabet ??= await fetchAlphabet();
    button.textContent = "Read it again";
    return createReader(gpu, models);
  }

  function showText(rows) {
    paint(canvas, picture, rows.flat());
    text.textContent = rows.map((row) => row.map((line) => line.text).join("  ")).join("\n");
  }

  /** Reads a file, or without one the picture that is shown. It gives up when `isWanted` says no. */
  const readPicture = status.guard(async (file, isWanted) => {
    if (file) picture = await decode(file, 2000);
    showText([]);
    read ??= await fetchReader();
    showProgress("Looking for text…");
    const start = performance.now();
    const pixels = await gpu.upload(picture, { type: "f32" });
    try {
      for await (const { done, total, rows } of read(pixels, gpu.info.software ? 736 : 1280)) {
        if (!isWanted()) return;
        showProgress(`Read ${done} of ${total} lines…`, done, total);
        showText(rows);
      }
    } finally {
      pixels.dispose();
    }
    const seconds = ((performance.now() - start) / 1000).toFixed(2);
    status.say(text.textContent ? `Done, in ${seconds} s.` : "Done. There is no text here that it can read.");
  });

  /** A long page is slow to read on a CPU, so a new request ends the one before. */
  function open(file) {
    const request = ++requests;
    inTurn(async () => {
      await readPicture(file, () => request === requests);
      progress.hidden = true;
    });
  }

  paint(canvas, picture);
  button.disabled = false;
  button.onclick = () => open();
  acceptFiles(section.querySelector("input"), open);
}

await withDevice(setUp, { hasManyShaders: true });
