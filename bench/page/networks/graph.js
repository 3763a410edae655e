import { noise } from "../measure.js";

export const sizeOf = (shape) => shape.reduce((size, n) => size * n, 1);

/**
 * A network as a list of ONNX nodes with seeded random weights, so that every contender runs the same one.
 * A value is known by its name. The input is "x", and the output is the last node's.
 */
export class Graph {
  /** @type {{ type: string, inputs: string[], attributes: object, output: string }[]} */
  nodes = [];
  /** @type {{ name: string, shape: number[], data: Float32Array | BigInt64Array }[]} */
  constants = [];

  /** @param {number[]} inputShape @param {number[]} outputShape */
  constructor(inputShape, outputShape) {
    this.inputShape = inputShape;
    this.outputShape = outputShape;
    this.input = noise(sizeOf(inputShape));
  }

  get output() {
    return this.nodes.at(-1).output;
  }

  node(type, inputs, attributes = {}) {
    this.nodes.push({ type, inputs, attributes, output: `value${this.nodes.length}` });
    return this.output;
  }

  #constant(shape, data) {
    const name = `constant${this.constants.length}`;
    this.constants.push({ name, shape, data });
    return name;
  }

  /** Uniform values whose variance is 1 / fanIn, so that a sum of fanIn products keeps its input's scale. */
  weights(shape, fanIn = 3) {
    const seed = this.constants.length + 2;
    return this.#constant(shape, noise(sizeOf(shape), seed, Math.sqrt(3 / fanIn)));
  }

  bias(length) {
    return this.weights([length], 300);
  }

  number(value) {
    return this.#constant([], Float32Array.of(value));
  }

  integers(values) {
    return this.#constant([values.length], BigInt64Array.from(values, BigInt));
  }

  add(a, b) {
    return this.node("Add", [a, b]);
  }

  mul(a, b) {
    return this.node("Mul", [a, b]);
  }

  reshape(x, shape) {
    return this.node("Reshape", [x, this.integers(shape)]);
  }

  transpose(x, perm) {
    return this.node("Transpose", [x], { perm });
  }

  /** The axis stays, with a length of 1. */
  mean(x, axis) {
    return this.node("ReduceMean", [x, this.integers([axis])]);
  }

  project(x, from, to) {
    return this.node("MatMul", [x, this.weights([from, to], from)]);
  }

  linear(x, from, to) {
    return this.add(this.project(x, from, to), this.bias(to));
  }
}
