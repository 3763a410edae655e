// The pad that a visitor draws a digit on.

export const side = 28;

// MNIST's digits were scaled to fit a box of 20 pixels, and then centred by their mass.
const box = 20;
const penWidth = 2.4;

/** A drawing that spans fewer of the pad's pixels is a tap, and no digit. */
const leastSpan = 20;

function drawStrokes(context, strokes, lineWidth) {
  Object.assign(context, { strokeStyle: "#fff", lineWidth, lineCap: "round", lineJoin: "round" });
  for (const stroke of strokes) {
    context.beginPath();
    for (const [x, y] of [stroke[0], ...stroke]) context.lineTo(x, y);
    context.stroke();
  }
}

/** The ink of each of 28 × 28 pixels, from 0 to 1. */
function inkOf(strokes) {
  const context = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  drawStrokes(context, strokes, penWidth);
  const { data } = context.getImageData(0, 0, side, side);
  return Float32Array.from({ length: side * side }, (_, i) => data[4 * i + 3] / 255);
}

const moved = (strokes, move) => strokes.map((stroke) => stroke.map(move));

/** Draws the strokes again as MNIST would have them, wherever and however large they were. */
function likeMnist(strokes) {
  const points = strokes.flat();
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const span = Math.max(Math.max(...xs) - left, Math.max(...ys) - top);
  if (span < leastSpan) return undefined;

  const scale = (box - penWidth) / span;
  const boxed = moved(strokes, ([x, y]) => [penWidth + (x - left) * scale, penWidth + (y - top) * scale]);
  const ink = inkOf(boxed);
  const sum = (weightOf) => ink.reduce((total, level, i) => total + level * weightOf(i), 0);
  const mass = sum(() => 1);
  const [centreX, centreY] = [sum((i) => i % side) / mass, sum((i) => Math.floor(i / side)) / mass];
  return inkOf(moved(boxed, ([x, y]) => [x + side / 2 - centreX, y + side / 2 - centreY]));
}

/** Paints 28 × 28 levels of ink over the whole of a canvas, or with nothing clears it. */
export function paint(canvas, ink = []) {
  const [context, cell] = [canvas.getContext("2d"), canvas.width / side];
  context.clearRect(0, 0, canvas.width, canvas.height);
  for (const [i, level] of ink.entries()) {
    context.fillStyle = `rgb(255 255 255 / ${level})`;
    context.fillRect(cell * (i % side), cell * Math.floor(i / side), cell, cell);
  }
}

/** Lets a pointer draw on a canvas. After each stroke `onDigit` gets the ink, or nothing if there is too little. */
export function createPad(canvas, onDigit) {
  let strokes = [];

  function extend({ offsetX, offsetY }) {
    strokes.at(-1).push([offsetX, offsetY]);
    paint(canvas);
    drawStrokes(canvas.getContext("2d"), strokes, 12);
  }
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    strokes.push([]);
    extend(event);
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && extend(event);
  canvas.onlostpointercapture = () => {
    const ink = likeMnist(strokes);
    // A stray tap must not become a part of the next digit.
    if (!ink) strokes = [];
    onDigit(ink);
  };

  /** Replaces the drawing by a ready-made digit, or by nothing. */
  return function reset(ink) {
    strokes = [];
    paint(canvas, ink);
  };
}
