// Each row's work in plain WebGPU. A plan takes the Raw device and the inputs' buffers, and gives the
// buffer of the result and the steps that fill it.
import bitonicSource from "./bitonic.wgsl";
import fftSource from "./fft.wgsl";
import { product } from "./matmul.js";
import streamingSource from "./streaming.wgsl";

/** Makes the steps of streaming.wgsl for rows of a length. */
function streaming(length = 4) {
  const source = `const WIDTH = ${length / 4}u; ${streamingSource}`;
  return (entry, buffers, ...workgroups) => ({ source, entry, buffers, workgroups });
}

const step = streaming();
const busyGroups = 1024;

export const elementwise = (entry) => (raw, x) => {
  const y = raw.buffer(x.size);
  return [y, step(entry, [x, y], x.size / 4096)];
};

export const reduction = (entry) => (raw, x) => {
  const [parts, y] = [raw.buffer(4 * busyGroups), raw.buffer(4)];
  return [y, step(entry, { 0: x, 2: parts }, busyGroups), step(entry, { 0: parts, 2: y }, 1)];
};

export function argmax(raw, x) {
  const [parts, y] = [raw.buffer(16 * busyGroups), raw.buffer(4)];
  return [y, step("locate", [x, parts], busyGroups), step("mergePlaces", { 0: parts, 2: y }, 1)];
}

export const rowSums = (side) => (raw, x) => {
  const y = raw.buffer(4 * side);
  return [y, streaming(side)("rowSums", { 0: x, 2: y }, side)];
};

function sumColumns(raw, x, length) {
  const shares = 64;
  const [parts, y] = [raw.buffer(4 * length * shares), raw.buffer(4 * length)];
  const step = streaming(length);
  return [y, step("columnSums", [x, parts], length / 128, shares), step("columnSums", [parts, y], length / 128)];
}

export const columnSums = (side) => (raw, x) => sumColumns(raw, x, side);

export const alongRows = (entry, side) => (raw, x) => {
  const y = raw.buffer(x.size);
  return [y, streaming(side)(entry, [x, y], side)];
};

export const transpose = (side) => (raw, x) => {
  const y = raw.buffer(x.size);
  return [y, streaming(side)("turn", [x, y], side / 64, side / 64)];
};

export function cumsum(raw, x) {
  const length = 16384;
  const [rows, step] = [x.size / 4 / length, streaming(length)];
  const [totals, y] = [raw.buffer(4 * rows), raw.buffer(x.size)];
  return [y, step("rowSums", { 0: x, 2: totals }, rows), step("scan", [x, y, totals], rows)];
}

export function histogram(raw, x) {
  const y = raw.buffer(1024);
  return [y, step("clearCounts", { 4: y }, 1), step("histogram", { 0: x, 4: y }, busyGroups)];
}

export const sort = (type) => (raw, x) => {
  const [y, length] = [raw.buffer(x.size), x.size / 4];
  const shared = { source: `alias Key = ${type}; ${bitonicSource}`, workgroups: [length / 512] };
  const steps = [{ ...shared, entry: "start", buffers: [x, y] }];
  for (let run = 1024; run <= length; run *= 2) {
    for (let gap = run / 2; gap >= 256; gap /= 2) {
      const stage = raw.buffer(new Uint32Array([run, gap]));
      steps.push({ ...shared, entry: gap > 256 ? "far" : "near", buffers: { 1: y, 2: stage } });
    }
  }
  return [y, ...steps];
};

export const fft = (rows, points) => (raw, x) => {
  const y = raw.buffer(x.size);
  return [y, { source: `const POINTS = ${points}u; ${fftSource}`, buffers: [x, y], workgroups: [rows] }];
};

export function matmul([batch, rows, depth, columns], left, right) {
  return (raw, a, b) => {
    if (columns === 1) {
      const y = raw.buffer(4 * rows);
      return [y, streaming(depth)("matrixVector", { 0: a, 2: y, 3: b }, rows)];
    }
    // A long shared axis is summed in parts.
    const parts = depth > 16 * rows ? depth / 256 : 1;
    const [span, y] = [depth / parts, raw.buffer(4 * batch * parts * rows * columns)];
    const [strideA, strideB] = parts > 1 ? [span, span * columns] : [rows * depth, depth * columns];
    const multiply = product([batch * parts, rows, span, columns], {
      reads: ["a", "b"],
      writes: ["y"],
      a: `a[z * ${strideA} + ${left ? `k * ${rows} + m` : `m * ${depth} + k`}]`,
      b: `b[z * ${strideB} + ${right ? `n * ${depth} + k` : `k * ${columns} + n`}]`,
      store: `y[(z * ${rows} + m) * ${columns} + n] = sum`,
      aAlongK: !left,
      bAlongK: right,
      small: rows < 128,
    });
    const [total, ...sums] = parts > 1 ? sumColumns(raw, y, rows * columns) : [y];
    return [total, { ...multiply, buffers: [a, b, y] }, ...sums];
  };
}

/** 3 × 3 with a padding of 1, as a product. */
export const convolution = (batch, channels, side) => (raw, x, w) => {
  const y = raw.buffer(x.size);
  const [row, column] = [`(n / ${side} + k / 3 % 3 - 1)`, `(n % ${side} + k % 3 - 1)`];
  const multiply = product([batch, channels, 9 * channels, side * side], {
    reads: ["x", "w"],
    writes: ["y"],
    a: `w[m * ${9 * channels} + k]`,
    b: `select(0.0, x[((z * ${channels} + k / 9) * ${side} + ${row}) * ${side} + ${column}], max(${row}, ${column}) < ${side})`,
    store: `y[(z * ${channels} + m) * ${side * side} + n] = sum`,
    small: true,
  });
  return [y, { ...multiply, buffers: [x, w, y] }];
};
