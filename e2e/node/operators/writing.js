// Writes ONNX files as expressions: `op("Add", [floats([2, 3]), stored(floats([3]))])`.
import proto from "onnx-proto";
import { noise } from "../../../bench/page/measure.js";

/** ONNX's number for each type, its bits, and the array that holds its values. */
export const types = {
  float32: { code: 1, bits: 32, array: Float32Array },
  uint8: { code: 2, bits: 8, array: Uint8Array },
  int8: { code: 3, bits: 8, array: Int8Array },
  uint16: { code: 4, bits: 16, array: Uint16Array },
  int16: { code: 5, bits: 16, array: Int16Array },
  int32: { code: 6, bits: 32, array: Int32Array },
  int64: { code: 7, bits: 64, array: BigInt64Array },
  bool: { code: 9, bits: 8, array: Uint8Array },
  float16: { code: 10, bits: 16, array: Uint16Array },
  float64: { code: 11, bits: 64, array: Float64Array },
  uint32: { code: 12, bits: 32, array: Uint32Array },
  bfloat16: { code: 16 },
  float8e4m3fn: { code: 17 },
  float8e5m2: { code: 19 },
  uint4: { code: 21, bits: 4, array: Uint8Array },
  int4: { code: 22, bits: 4, array: Uint8Array },
  uint2: { code: 25, bits: 2, array: Uint8Array },
  int2: { code: 26, bits: 2, array: Uint8Array },
};

/** The file that is being written, and its graphs, of which the last is the innermost. */
let file;

const newName = () => `v${file.names++}`;
const count = (shape) => shape.reduce((size, length) => size * length, 1);

// Data is an input of the model, unless it has been passed to `stored`.

export const data = (type, values, shape = [values.length]) => ({ type, values: [...values], shape });
export const stored = (value) => value && { ...value, isStored: true };
export const floats = (shape, scale = 1) => data("float32", noise(count(shape), ++file.seed, scale), shape);
export const mapped = (value, change) => ({ ...value, values: value.values.map(change) });
export const positive = (shape, scale = 1) => mapped(floats(shape), (x) => (1.1 + x) * scale);
export const integers = (type, shape, low, high) => ({
  ...mapped(floats(shape), (x) => low + Math.floor(((x + 1) / 2) * (high - low + 1))),
  type,
});
export const list = (...values) => stored(data("int64", values));
export const scalar = (value, type = "float32") => stored(data(type, [value], []));
export const weights = (shape, scale) => stored(floats(shape, scale));

/** Drops the low bits. Values too small for a normal f16 become 0. */
function halfBits(value) {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  const exponent = ((bits >>> 23) & 0xff) - 127 + 15;
  return exponent <= 0 ? 0 : ((bits >>> 16) & 0x8000) | (exponent << 10) | ((bits >>> 13) & 0x3ff);
}

export function arrayOf({ type, values }) {
  const { bits, array } = types[type];
  if (bits >= 8) return array.from(values, { int64: BigInt, float16: halfBits }[type]);
  const bytes = new Uint8Array(Math.ceil((values.length * bits) / 8));
  for (const [i, value] of values.entries()) bytes[(i * bits) >> 3] |= (value & (2 ** bits - 1)) << ((i * bits) % 8);
  return bytes;
}

const tensorOf = (value, name) => ({
  name,
  dims: value.shape,
  dataType: types[value.type].code,
  rawData: new Uint8Array(arrayOf(value).buffer),
});

function declaration(name, { type, shape }) {
  const dim = shape?.map((size) => (typeof size === "string" ? { dimParam: size } : { dimValue: size }));
  return { name, type: type && { tensorType: { elemType: types[type].code, shape: dim && { dim } } } };
}

function nameOf(value) {
  if (!value) return "";
  if (value.name === undefined) {
    value.name = newName();
    if (value.isStored) {
      file.graphs[0].initializer.push(tensorOf(value, value.name));
    } else {
      file.graphs[0].input.push(declaration(value.name, { ...value, shape: value.declared ?? value.shape }));
      file.inputs[value.name] = value;
    }
  }
  return value.name;
}

/** Marks a whole number, or a list of them, as an attribute of floats. */
export const real = (value) => ({ real: value });

function attribute([name, value]) {
  const kinds = proto.onnx.AttributeProto.AttributeType;
  if (value.node) return { name, type: kinds.GRAPH, g: value };
  if (value.reference) return { name, type: kinds[value.kind], refAttrName: value.reference };
  if (value.shape) return { name, type: kinds.TENSOR, t: tensorOf(value) };
  const plain = value.real ?? value;
  const all = [plain].flat();
  const isList = Array.isArray(plain);
  if (typeof all[0] === "string") {
    const strings = all.map((text) => Buffer.from(text));
    return isList ? { name, type: kinds.STRINGS, strings } : { name, type: kinds.STRING, s: strings[0] };
  }
  if (value.real === undefined && all.every(Number.isInteger)) {
    return isList ? { name, type: kinds.INTS, ints: all } : { name, type: kinds.INT, i: plain };
  }
  return isList ? { name, type: kinds.FLOATS, floats: all } : { name, type: kinds.FLOAT, f: plain };
}

const domains = { ms: "com.microsoft", local: "local" };

/** Adds a node with some number of outputs. "ms." starts the name of one of Microsoft's, and "local." that of a function. */
export function outputs(length, name, inputs, attributes = {}) {
  const [opType, prefix] = name.split(".").reverse();
  const made = Array.from({ length }, () => ({ name: newName() }));
  file.graphs.at(-1).node.push({
    opType,
    domain: domains[prefix] ?? "",
    input: inputs.map(nameOf),
    output: made.map(nameOf),
    attribute: Object.entries(attributes)
      .filter(([, value]) => value !== undefined)
      .map(attribute),
  });
  return made;
}

export const op = (name, inputs, attributes) => outputs(1, name, inputs, attributes)[0];
export const cast = (value, type) => op("Cast", [value], { to: types[type].code });

/** `build` takes a value for each of the parameters, which are `{ type, shape }`, and gives the outputs. */
export function graph(parameters, build) {
  const given = parameters.map(() => ({ name: newName() }));
  const input = given.map(({ name }, i) => declaration(name, parameters[i]));
  const made = { name: newName(), node: [], initializer: [], input };
  file.graphs.push(made);
  made.output = [build(...given)]
    .flat()
    .map((value) => declaration(nameOf(value), { ...value, shape: value.declared }));
  return file.graphs.pop();
}

export function define(name, inputCount, attributeNames, build) {
  const { node, input, output } = graph(Array(inputCount).fill({}), build);
  const names = (values) => values.map((value) => value.name);
  file.functions.push({ name, node, input: names(input), output: names(output), attribute: attributeNames });
}

/** This onnx-proto is older than functions, so they are added field by field. */
function appendFunction(writer, { name, node, input, output, attribute }, opsetImport) {
  const field = (number) => writer.uint32((number << 3) | 2);
  field(25).fork();
  field(1).string(name);
  for (const text of input) field(4).string(text);
  for (const text of output) field(5).string(text);
  for (const text of attribute) field(6).string(text);
  for (const one of node) field(7).bytes(proto.onnx.NodeProto.encode(one).finish());
  for (const one of opsetImport) field(9).bytes(proto.onnx.OperatorSetIdProto.encode(one).finish());
  field(10).string(domains.local);
  writer.ldelim();
}

/** Gives the bytes of a model, and its inputs by name. */
export function write(build, opset) {
  file = { graphs: [], functions: [], inputs: {}, names: 0, seed: 0 };
  const main = graph([], build);
  const opsetImport = [
    { domain: "", version: opset },
    ...Object.values(domains).map((domain) => ({ domain, version: 1 })),
  ];
  const writer = proto.onnx.ModelProto.encode({ irVersion: 10, opsetImport, graph: main });
  for (const one of file.functions) appendFunction(writer, one, opsetImport);
  return { bytes: new Uint8Array(writer.finish()), inputs: file.inputs };
}
