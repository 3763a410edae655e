import { filters, showFiltered } from "../../examples/filters.js";
import { element, plot, statusOf } from "./dom.js";

function samplePicture() {
  const canvas = new OffscreenCanvas(384, 256);
  const context = canvas.getContext("2d");
  const sky = context.createLinearGradient(0, 0, 0, 200);
  sky.addColorStop(0, "#27408b");
  sky.addColorStop(1, "#ffb36b");
  context.fillStyle = sky;
  context.fillRect(0, 0, 384, 256);
  const shapes = [
    ["#fff3c4", "M270 110a34 34 0 1 0 0.1 0z"],
    ["#5b4a7d", "M0 190l70-80 60 60 50-45 90 75 60-35 54 30v61H0z"],
    ["#232544", "M0 230l100-50 90 45 80-25 114 35v21H0z"],
  ];
  for (const [colour, path] of shapes) {
    context.fillStyle = colour;
    context.fill(new Path2D(path));
  }
  return canvas;
}

async function decode(file, longest) {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not an image that this browser can read.`);
  });
  const scale = Math.min(longest / Math.max(bitmap.width, bitmap.height), 1);
  return createImageBitmap(bitmap, {
    resizeWidth: Math.ceil(bitmap.width * scale),
    resizeHeight: Math.ceil(bitmap.height * scale),
  });
}

/** @param {HTMLElement} section @param {import("weft").Gpu} gpu */
export async function setUpFilters(section, gpu) {
  const [select, picker, status] = [section.querySelector("select"), section.querySelector("input"), statusOf(section)];
  let pixels;

  async function show() {
    const histogram = await showFiltered(gpu, pixels, select.value, section.querySelector("canvas"));
    section.querySelector(".chart").replaceChildren(plot("Pixels by brightness", histogram));
    status.say(`${pixels.width} × ${pixels.height}, ${select.value}.`);
  }
  async function use(image) {
    const uploaded = await gpu.upload(image, { type: "f32" });
    pixels?.dispose();
    pixels = uploaded;
    await show();
  }
  const open = status.guard(async (file) => file && use(await decode(file, gpu.info.software ? 384 : 1600)));

  select.append(...Object.keys(filters).map((name) => element("option", {}, name)));
  select.onchange = status.guard(show);
  picker.onchange = () => open(picker.files[0]);
  section.ondragover = (event) => event.preventDefault();
  section.ondrop = (event) => {
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  };
  await use(samplePicture());
  select.disabled = picker.disabled = false;
}
