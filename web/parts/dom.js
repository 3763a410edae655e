/** Makes an element. Children that are strings stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Returns the ways to write to a status line. @param {HTMLElement} line */
export function reporter(line) {
  const show = (text, wrong) => {
    line.textContent = text;
    line.classList.toggle("wrong", wrong);
  };
  return {
    say: (text) => show(text, false),
    fail: (text) => show(text, true),
    /** Wraps an event handler so that its failure is shown. */
    guard:
      (handler) =>
      async (...args) => {
        try {
          await handler(...args);
        } catch (error) {
          show(error.message, true);
        }
      },
  };
}

export const statusOf = (section) => reporter(section.querySelector("[role=status]"));

export const short = (n) => String(Number.isInteger(n) ? n : Number(n.toPrecision(3)));

/** A line chart of values, with its range in the caption. @param {ArrayLike<number>} values */
export function plot(caption, values) {
  const step = Math.ceil(values.length / 1000) || 1;
  const points = Array.from(values).filter((value, i) => i % step === 0 && Number.isFinite(value));
  const [low, high] = [Math.min(...points), Math.max(...points)];
  const shape = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const svg = shape("svg", {
    viewBox: `0 -0.03 ${Math.max(points.length - 1, 1)} 1.06`,
    preserveAspectRatio: "none",
    "aria-hidden": "true",
  });
  const line = points.map((value, i) => `${i},${(high - value) / (high - low || 1)}`).join(" ");
  svg.append(
    shape("polyline", {
      points: line,
      fill: "none",
      stroke: "currentColor",
      "stroke-width": 2,
      "vector-effect": "non-scaling-stroke",
    }),
  );
  const range = points.length > 0 ? `; values between ${short(low)} and ${short(high)}` : "";
  return element("figure", {}, svg, element("figcaption", {}, caption + range));
}

/** Enables a button that runs a long task, one at a time. Disabling it meanwhile would drop the keyboard's focus. */
export function runOnClick(button, task) {
  button.disabled = false;
  button.onclick = async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    await task();
    button.ariaDisabled = null;
  };
}
