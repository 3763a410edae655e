// Runs a model in Weft and in onnxruntime-web's CPU back end, and compares all of the outputs.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import * as ort from "onnxruntime-web";
import { init } from "../../../dist/weft.mjs";
import { gpu as dawn } from "../webgpu.js";
import { arrayOf, write } from "./writing.js";

async function open(requiredFeatures) {
  const device = await (await dawn.requestAdapter()).requestDevice({ requiredFeatures });
  const gpu = await init({ device });
  after(async () => {
    await gpu.dispose();
    device.destroy();
  });
  return gpu;
}

const withF16 = await open(["shader-f16"]);
const withoutF16 = await open([]);
/** Most tests run on the CPU device, which compiles far sooner. WEFT_BACKEND=webgpu has them take the adapter. */
export const usual = process.env.WEFT_BACKEND === "webgpu" ? withoutF16 : await init({ backend: "cpu" });
after(() => usual.dispose());
ort.env.wasm.numThreads = 1;

const newestOfPeer = 26;

const arrays = { f32: Float32Array, f16: Float32Array, i32: Int32Array, u32: Uint32Array, bool: Uint32Array };

/** Gives `use` the loaded model and its inputs. */
export async function withModel(gpu, { bytes, inputs }, use) {
  const model = await gpu.loadOnnx(bytes);
  const tensors = gpu.scope(() =>
    Object.fromEntries(
      model.inputs.map(({ name, dtype }) => {
        const { values, shape } = inputs[name];
        return [name, gpu.tensor(arrays[dtype].from(values), shape).cast(dtype)];
      }),
    ),
  );
  try {
    return await use(model, tensors);
  } finally {
    for (const resource of [model, ...Object.values(tensors)]) resource.dispose();
  }
}

/** Gives the shape and the values of each output. */
export function resultsOf(gpu, written) {
  return withModel(gpu, written, async (model, inputs) => {
    const results = [];
    for (const tensor of Object.values(await model.run(inputs))) {
      results.push({ shape: tensor.shape, values: Array.from(await gpu.readback(tensor), Number) });
      tensor.dispose();
    }
    return results;
  });
}

async function peerResultsOf({ bytes, inputs }) {
  const options = { executionProviders: ["wasm"], graphOptimizationLevel: "disabled", logSeverityLevel: 4 };
  const session = await ort.InferenceSession.create(bytes, options);
  const feeds = Object.entries(inputs).map(([name, x]) => [name, new ort.Tensor(x.type, arrayOf(x), x.shape)]);
  const results = await session.run(Object.fromEntries(feeds));
  await session.release();
  return Object.values(results).map(({ dims, data }) => ({ shape: dims, values: Array.from(data, Number) }));
}

/** The tolerance is a share of the largest finite value. `steps` lets a few quantised values be off by that much. */
export function assertNear(ours, theirs, { tolerance = 2e-5, steps = 0 } = {}) {
  assert.equal(ours.length, theirs.length);
  for (const [output, { shape, values }] of theirs.entries()) {
    assert.deepEqual(
      ours[output].shape,
      shape,
      `the shape of output ${output} is [${ours[output].shape}], not [${shape}]`,
    );
    const largest = values.filter(Number.isFinite).reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const allowed = values.every(Number.isInteger) ? 0 : tolerance * largest;
    let spare = Math.ceil(values.length / 50);
    for (const [i, wanted] of values.entries()) {
      const got = ours[output].values[i];
      const gap = Object.is(got, wanted) ? 0 : Math.abs(got - wanted);
      assert(
        gap <= allowed || (gap <= steps && spare-- > 0),
        `element ${i} of output ${output} is ${got}, not ${wanted}`,
      );
    }
  }
}

/** `build` writes the model, and gives its outputs. */
export function agrees(name, build, { opset = newestOfPeer, devices = [usual], ...bounds } = {}) {
  test(name, async () => {
    const written = write(build, opset);
    const theirs = await peerResultsOf(written).catch((error) => assert.fail(`the peer failed: ${error.message}`));
    for (const gpu of devices) assertNear(await resultsOf(gpu, written), theirs, bounds);
  });
}

/** For what the peer lacks: `reference` writes the same in other operators. */
export function agreesWith(name, build, reference, opset) {
  test(name, async () => {
    assertNear(await resultsOf(usual, write(build, opset)), await peerResultsOf(write(reference, newestOfPeer)));
  });
}

/** Makes a test of each set of options. */
export function agreesFor(name, variants, build, settings) {
  for (const options of variants) agrees(`${name} ${JSON.stringify(options)}`, () => build(options), settings);
}

/** The settings for a model that computes in f16. */
export const inHalves = { devices: [withF16, withoutF16], tolerance: 4e-3 };

/** Gives the kernels that a model takes on each device, as `explain` lists them. */
export async function kernelsOf(build, { opset = newestOfPeer, devices = [withoutF16] } = {}) {
  const lists = [];
  for (const gpu of devices) {
    const explain = (model, inputs) => gpu.scope(() => gpu.explain(Object.values(model.call(inputs))));
    lists.push(await withModel(gpu, write(build, opset), explain));
  }
  return lists;
}
