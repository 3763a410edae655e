// Times each family of operations over seeded shapes against its floor, to find the cliffs between the usual rows.
import { measure } from "../measure.js";
import { families } from "./families.js";
import { Shapes } from "./shapes.js";

const contender = "Weft, untuned";
/** Below this, a case's time is mostly that of launching it. */
const leastListedMs = 0.1;
const listed = 4;
/** A case that takes more than this many times its floor is profiled. */
const mostUnexplained = 5;

/** Makes a case's inputs and records it. Its shaders compile while the next case is made. */
function prepare(gpu, { inputs, using, compute = using(gpu) }) {
  return gpu.scope(() => {
    const tensors = inputs.map((input, seed) =>
      Array.isArray(input) ? gpu.random.normal(input, { seed }) : input(gpu),
    );
    const recorded = gpu.record(compute);
    const results = [recorded(...gpu.evaluate(tensors))].flat();
    const bytes = [...tensors, ...results].reduce((sum, { size }) => sum + 4 * size, 0);
    return { tensors, compute, recorded, bytes };
  });
}

const replay = (gpu, { tensors, recorded }) => gpu.scope(() => void recorded(...tensors));

function release({ tensors, recorded }) {
  for (const owned of [...tensors, recorded]) owned.dispose();
}

async function time(gpu, prepared, batchMs) {
  const trial = { run: () => replay(gpu, prepared), wait: () => gpu.synchronize() };
  // The first two runs may allocate. That would pass for a long case, whose batch is one run and mostly its wait.
  trial.run();
  const [{ least }] = await measure([trial], { batchMs, rounds: 2 });
  release(prepared);
  return least;
}

/** A GPU slows its clock while it waits for shaders to compile. */
async function warmUp(gpu, prepared, { warmUpMs }) {
  await gpu.synchronize();
  for (const end = performance.now() + warmUpMs; performance.now() < end; ) {
    for (let i = 0; i < 100; i++) replay(gpu, prepared);
    await gpu.synchronize();
  }
}

/** Each kernel's GPU time in one run of a case, beside the time to copy the buffers that it reads and writes. */
async function profile(gpu, prepared, { repeats }, rates) {
  const plan = gpu.scope(() => gpu.explain(prepared.compute(...prepared.tensors)));
  const { kernels } = await gpu.profile(() => {
    for (let i = 0; i < repeats; i++) replay(gpu, prepared);
  });
  release(prepared);
  return kernels.map(({ label, dispatches, ms }) => {
    const bytes = plan.filter((kernel) => kernel.label === label).reduce((sum, kernel) => sum + kernel.bytes, 0);
    const overFloor = ms / repeats / (bytes * rates.msAByte);
    return { label, dispatches: dispatches / repeats, ms: ms / repeats, bytes, overFloor };
  });
}

const describeKernel = ({ label, dispatches, ms, bytes, overFloor }) =>
  `${dispatches} of ${label}: ${ms.toPrecision(3)} ms, ${overFloor.toFixed(1)}× a copy of ${(bytes / 1e6).toFixed(1)} MB`;

function describe({ name, ms, overFloor, kernels = [] }) {
  const summary = `${name}: ${ms.toPrecision(3)} ms, ${overFloor.toFixed(1)}× its floor`;
  return [summary, ...kernels.map(describeKernel)].join("; ");
}

/** How long this device takes for a byte of a copy, and for a multiplication of a large product. */
async function measureRates(gpu, quick) {
  const side = quick ? 64 : 4096;
  const square = [side, side];
  const copy = prepare(gpu, { inputs: [square], compute: (x) => x.add(1) });
  const product = prepare(gpu, { inputs: [square, square], compute: (a, b) => a.matmul(b) });
  const batchMs = quick ? 1 : 50;
  const msAProduct = (await time(gpu, product, batchMs)) / side ** 3;
  return { msAProduct, msAByte: (await time(gpu, copy, batchMs)) / copy.bytes };
}

/** Gives the cases' results, worst first. Those that are far off their floors have a profile of their kernels. */
async function sweep(gpu, makeCase, shapes, effort, rates) {
  const together = 12;
  const results = [];
  while (results.length < effort.count) {
    const cases = Array.from({ length: Math.min(together, effort.count - results.length) }, () => makeCase(shapes));
    const prepared = cases.map((one) => prepare(gpu, one));
    await warmUp(gpu, prepared[0], effort);
    for (const [i, { name, products = 0, bytes = prepared[i].bytes }] of cases.entries()) {
      const ms = await time(gpu, prepared[i], effort.batchMs);
      const result = { name, ms, overFloor: ms / Math.max(bytes * rates.msAByte, products * rates.msAProduct) };
      if (ms >= leastListedMs && result.overFloor > mostUnexplained) {
        result.kernels = await profile(gpu, prepare(gpu, cases[i]), effort, rates);
      }
      results.push(result);
    }
  }
  return results.sort((a, b) => b.overFloor - a.overFloor);
}

/** A row for each family. Its time is the sum over its cases, which are in its details. */
export function sweepRows(quick, note) {
  const effort = quick
    ? { count: 2, warmUpMs: 0, batchMs: 1, repeats: 1 }
    : { count: 24, warmUpMs: 150, batchMs: 12, repeats: 10 };
  let rates;
  return Object.entries(families).map(([family, makeCase], seed) => ({
    name: family,
    once: true,
    async [contender](open) {
      const { gpu } = await open();
      rates ??= await measureRates(gpu, quick);
      const cases = await sweep(gpu, makeCase, new Shapes(seed + 1, quick ? 2 ** 10 : 2 ** 25), effort, rates);
      for (const worst of cases.filter(({ ms }) => ms >= leastListedMs).slice(0, listed)) {
        await note(`${family}, ${describe(worst)}.`);
      }
      return { ms: cases.reduce((sum, { ms }) => sum + ms, 0), details: { cases } };
    },
  }));
}
