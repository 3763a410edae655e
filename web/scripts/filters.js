import { filters, showFiltered } from "../../examples/filters.js";
import { withDevice } from "../parts/device.js";
import { busyQueue, element, statusOf } from "../parts/dom.js";
import { acceptFiles, decode } from "../parts/pictures.js";
import { plot } from "../parts/plot.js";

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

/** @param {import("weft").Gpu} gpu */
function setUp(gpu) {
  const section = document.getElementById("filters");
  const [select, status, inTurn] = [section.querySelector("select"), statusOf(section), busyQueue(section)];
  let pixels;

  /** Shows the chosen filter, on a new picture if `getPicture` is given. */
  const show = status.guard(async (getPicture) => {
    status.say("Working…");
    if (getPicture) {
      const uploaded = await gpu.upload(await getPicture(), { type: "f32" });
      pixels?.dispose();
      pixels = uploaded;
    }
    const filter = select.value;
    const histogram = await showFiltered(gpu, pixels, filter, section.querySelector("canvas"));
    section.querySelector(".chart").replaceChildren(plot("Pixels by brightness", histogram.map(Math.round)));
    status.say(`${pixels.width} × ${pixels.height}, ${filter}.`);
  });

  select.append(...Object.keys(filters).map((name) => element("option", {}, name)));
  select.disabled = false;
  select.onchange = () => inTurn(() => show());
  const longest = gpu.info.software ? 384 : 1600;
  acceptFiles(section.querySelector("input"), (file) => inTurn(() => show(() => decode(file, longest))));
  inTurn(() => show(samplePicture));
}

await withDevice(setUp);
