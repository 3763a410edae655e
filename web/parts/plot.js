import { element } from "./dom.js";
import { exact } from "./numbers.js";

const mostRuns = 500;

/** Cuts the values into runs, and gives the places of each run's least and greatest, so that no peak is lost. */
function extremesOf(values) {
  const length = Math.ceil(values.length / mostRuns);
  const places = [];
  for (let start = 0; start < values.length; start += length) {
    let least;
    let greatest;
    for (let i = start; i < Math.min(start + length, values.length); i++) {
      if (!Number.isFinite(values[i])) continue;
      if (least === undefined || values[i] < values[least]) least = i;
      if (greatest === undefined || values[i] > values[greatest]) greatest = i;
    }
    if (least !== undefined) places.push(Math.min(least, greatest), Math.max(least, greatest));
  }
  return places;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** A line chart of values, with their range in the caption. @param {number[] | Float32Array} values */
export function plot(title, values) {
  const places = extremesOf(values);
  const shown = places.map((i) => values[i]);
  const [low, high] = [Math.min(...shown), Math.max(...shown)];
  const xOf = (i) => (values.length > 1 ? i / (values.length - 1) : 0.5);
  const yOf = (i) => (high > low ? (high - values[i]) / (high - low) : 0.5);

  const svg = shape("svg", {
    class: "plot",
    viewBox: "0 -0.03 1 1.06",
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  svg.append(
    shape("polyline", {
      points: places.map((i) => `${xOf(i)},${yOf(i)}`).join(" "),
      fill: "none",
      stroke: "currentColor",
      "stroke-width": 2,
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
      "vector-effect": "non-scaling-stroke",
    }),
  );
  const caption = [title];
  if (places.length > 0) caption.push(`values between ${exact(low)} and ${exact(high)}`);
  const missing = values.filter((value) => !Number.isFinite(value)).length;
  if (missing > 0) caption.push(`${missing} left out as NaN or infinite`);
  return element("figure", {}, svg, element("figcaption", {}, caption.join("; ")));
}
