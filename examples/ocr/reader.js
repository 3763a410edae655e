// Reads the text in a picture with two of PaddleOCR's models. One
// finds the lines, and the other reads each of them. Tensors and a
// kernel prepare their inputs, so the pixels stay on the GPU.
import { boxesIn, inReadingOrder, longestFirst, waysUp } from "./boxes.js";

const lineHeight = 48;
const longestLine = 3200;

// Cuts a tilted box out of the picture, as the recogniser wants it:
// upright, with a plane each for blue, green and red, from -1 to 1.
const cropSource = `
  struct Frame { corner: vec2f, across: vec2f, size: vec2i, stride: u32 }
  @group(0) @binding(0) var<storage, read> picture: array<f32>;
  @group(0) @binding(1) var<uniform> frame: Frame;
  @group(0) @binding(2) var<storage, read_write> line: array<f32>;

  fn pixel(place: vec2i) -> vec3f {
    let at = clamp(place, vec2i(), frame.size - 1);
    let i = 3 * (at.y * frame.size.x + at.x);
    return vec3f(picture[i], picture[i + 1], picture[i + 2]);
  }

  @compute @workgroup_size(8, 8)
  fn crop(@builtin(global_invocation_id) id: vec3u) {
    let down = vec2f(-frame.across.y, frame.across.x);
    let at = frame.corner + mat2x2(frame.across, down) * (vec2f(id.xy) + 0.5) - 0.5;
    let first = vec2i(floor(at));
    let upper = mix(pixel(first), pixel(first + vec2i(1, 0)), fract(at.x));
    let lower = mix(pixel(first + vec2i(0, 1)), pixel(first + 1), fract(at.x));
    let colour = 2 * mix(upper, lower, fract(at.y)) - 1;
    for (var plane = 0u; plane < 3; plane++) {
      line[(plane * ${lineHeight} + id.y) * frame.stride + id.x] = colour[plane];
    }
  }`;

const roundUp = (n, multiple) => Math.ceil(n / multiple) * multiple;

/** Runs a model of one input and one output, and frees the input. */
async function infer(model, x) {
  try {
    return Object.values(await model.run({ x }))[0];
  } finally {
    x.dispose();
  }
}

/** Blue, green and red. What is transparent becomes white behind dark ink, and black behind light. */
function opaque(gpu, pixels) {
  const [colour, alpha] = gpu.tensor(pixels, [pixels.height, pixels.width, 4]).split([3], 2);
  const ink = colour.flip(2).mul(alpha);
  const backdrop = ink.mean().less(alpha.mean().div(2)).cast("f32");
  return ink.add(backdrop.mul(alpha.negative().add(1)));
}

/** The detector gives each pixel's chance of being in the middle of a line. */
async function findLines(gpu, detector, picture, longestSide) {
  const [height, width] = picture.shape;
  const scale = Math.min(longestSide / Math.max(height, width), 2);
  const sizes = [height, width].map((size) => Math.ceil(size * scale));
  const input = gpu.scope(() => {
    const resized = picture.resize(sizes, { axes: [0, 1] });
    const normal = resized.sub(gpu.tensor([0.485, 0.456, 0.406])).div(gpu.tensor([0.229, 0.224, 0.225]));
    const padding = sizes.map((size) => [0, roundUp(size, 32) - size]);
    const planes = normal.transpose([2, 0, 1]).pad([0, ...padding], { mode: "edge" });
    return planes.expandDims(0);
  });
  const chances = await infer(detector, input);
  const [, , , stride] = chances.shape;
  const values = gpu.readback(chances);
  chances.dispose();
  return boxesIn(await values, stride, scale);
}

function cut(gpu, crop, picture, box) {
  const step = Math.max(box.height / lineHeight, box.width / longestLine);
  const width = Math.ceil(box.width / step);
  const [cos, sin] = [Math.cos(box.angle), Math.sin(box.angle)];
  const [left, top] = [-box.width / 2, (-step * lineHeight) / 2];
  const frame = {
    corner: [box.x + left * cos - top * sin, box.y + left * sin + top * cos],
    across: [step * cos, step * sin],
    size: [picture.shape[1], picture.shape[0]],
    // Lines of about the same length share a shape, and so a plan.
    stride: roundUp(width, 64),
  };
  const outputs = { line: [1, 3, lineHeight, frame.stride] };
  return gpu.apply(crop, { picture, frame }, { outputs, threads: [width, lineHeight] }).line;
}

/** The recogniser gives chances for each narrow slice of a line. A letter may span several, and 0 is a gap. */
async function spell(gpu, chances, alphabet) {
  const reads = gpu.scope(() => [gpu.readback(chances.argmax(2)), gpu.readback(chances.max(2))]);
  chances.dispose();
  const [letters, certainties] = await Promise.all(reads);
  const starts = [...letters.keys()].filter((i) => letters[i] !== 0 && letters[i] !== letters[i - 1]);
  return {
    text: starts
      .map((i) => alphabet[letters[i] - 1] ?? " ")
      .join("")
      .trim(),
    certainty: starts.reduce((mean, i) => mean + certainties[i] / starts.length, 0),
  };
}

/**
 * Gives a function that reads pixels, which were uploaded as f32. After each line
 * it yields how far it has come, and the rows of { text, certainty, box } so far.
 * @param {import("weft").Gpu} gpu
 * @param {{ detector: import("weft").Model, recogniser: import("weft").Model, alphabet: string[] }} models
 */
export async function createReader(gpu, { detector, recogniser, alphabet }) {
  const crop = await gpu.compile(cropSource);

  /** A box does not say which way up its text is, so each way is tried until one reads well. */
  async function readLine(picture, found, pageAngle) {
    let best = { certainty: 0 };
    for (const box of waysUp(found, pageAngle)) {
      const reading = await spell(gpu, await infer(recogniser, cut(gpu, crop, picture, box)), alphabet);
      if (reading.certainty > best.certainty) best = { ...reading, box };
      if (best.certainty > 0.9) break;
    }
    return best;
  }

  return async function* read(pixels, longestSide = 1280) {
    const picture = gpu.scope(() => gpu.evaluate(opaque(gpu, pixels)));
    try {
      const boxes = await findLines(gpu, detector, picture, longestSide);
      const lines = [];
      for (const [i, box] of longestFirst(boxes).entries()) {
        // A short word may read well both ways, as "out" and "no" do.
        // So the longest line says which way to try first.
        const line = await readLine(picture, box, lines[0]?.box.angle ?? 0);
        if (line.certainty > 0.5 && line.text) lines.push(line);
        yield { done: i + 1, total: boxes.length, rows: inReadingOrder(lines) };
      }
    } finally {
      picture.dispose();
    }
  };
}
