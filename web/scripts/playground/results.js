// Shows a kernel's output buffers.
import { element } from "../../parts/dom.js";
import { describe } from "../../parts/numbers.js";
import { plot } from "../../parts/plot.js";

const pageLength = 100;

/** Reads elements back as structs, or as one array of numbers without the padding of three-part vectors. */
async function read(gpu, buffer, range) {
  const values = await gpu.readback(buffer, range);
  const isPadded = !Array.isArray(values) && /\b(vec3|mat\dx3)/.test(buffer.type);
  return isPadded ? values.filter((_, i) => i % 4 !== 3) : values;
}

const numbersIn = (value) => (typeof value === "object" ? Object.values(value).flatMap(numbersIn) : [value]);

async function asPlot(gpu, buffer) {
  const values = await read(gpu, buffer);
  return plot(buffer.label, Array.isArray(values) ? numbersIn(values) : values);
}

async function rowsOf(gpu, buffer, offset) {
  const length = Math.min(buffer.length - offset, pageLength);
  const values = await read(gpu, buffer, { offset, length });
  const each = values.length / length;
  return Array.from({ length }, (_, i) => {
    const value = each === 1 ? values[i] : values.slice(i * each, (i + 1) * each);
    return element("tr", {}, element("th", { scope: "row" }, offset + i), element("td", {}, describe(value)));
  });
}

/** A page of rows at a time, with a field that turns to any other. */
async function asTable(gpu, buffer) {
  const [caption, rows] = [element("figcaption"), element("tbody")];
  async function turnTo(wanted) {
    const offset = Math.max(Math.min(Math.floor(wanted), buffer.length - 1), 0);
    rows.replaceChildren(...(await rowsOf(gpu, buffer, offset)));
    const shown = `elements ${offset} to ${offset + rows.rows.length - 1} of ${buffer.length}`;
    caption.textContent = `${buffer.label}: ${buffer.length > 0 ? shown : "no elements"}`;
  }
  await turnTo(0);
  const table = element("div", { className: "scrolls", tabIndex: 0 }, element("table", {}, rows));
  const figure = element("figure", {}, caption, table);
  if (buffer.length > pageLength) {
    const start = element("input", { type: "number", min: 0, step: pageLength, value: 0 });
    start.oninput = () => turnTo(Number(start.value));
    figure.append(element("div", { className: "row" }, element("label", {}, "Start at ", start)));
  }
  return figure;
}

/** A buffer that is no image of the grid's size is plotted instead. */
async function asImage(gpu, buffer, [width, height]) {
  const canvas = element("canvas", { className: "picture", role: "img", ariaLabel: `${buffer.label} as an image` });
  if (height !== undefined) {
    try {
      await gpu.draw(buffer, canvas, { width, height });
      return canvas;
    } catch (error) {
      if (error.code !== "argument" && error.code !== "limit") throw error;
    }
  }
  const needs = "a width and a height in Threads, and one, three or four numbers for each thread";
  const note = element("small", {}, `${buffer.label} is shown as a plot. An image needs ${needs}.`);
  return element("div", {}, await asPlot(gpu, buffer), note);
}

export const views = { image: asImage, plot: asPlot, table: asTable };
