// Times each family of operations over seeded shapes against its floor, to find the cliffs between the usual rows.
import { measure } from "../measure.js";
import { families } from "./families.js";
import { Shapes } from "./shapes.js";

const contender = "Weft, untuned";
/** Below this, a case's time is mostly that of launching it. */
const leastListedMs = 0.1;
const listed = 4;

/** Makes a case's inputs and records it. Its shaders compile while the next case is made. */
function prepare(gpu, { inputs, using, compute = using(gpu) }) {
  return gpu.scope(() => {
    const tensors = inputs.map((input, seed) =>
      Array.isArray(input) ? gpu.random.normal(input, { seed }) : input(gpu),
    );
    const recorded = gpu.record(compute);
    const results = [recorded(...gpu.evaluate(tensors))].flat();
    const bytes = [...tensors, ...results].reduce((sum, { size }) => sum + 4 * size, 0);
    return { tensors, recorded, bytes };
  });
}

async function time(gpu, { tensors, recorded }, batchMs) {
  const trial = { run: () => gpu.scope(() => void recorded(...tensors)), wait: () => gpu.synchronize() };
  const [{ least }] = await measure([trial], { batchMs, rounds: 1 });
  for (const owned of [...tensors, recorded]) owned.dispose();
  return least;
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

async function sweep(gpu, makeCase, shapes, { count, batchMs }, rates) {
  const together = 12;
  const results = [];
  while (results.length < count) {
    const cases = Array.from({ length: Math.min(together, count - results.length) }, () => makeCase(shapes));
    const prepared = cases.map((one) => prepare(gpu, one));
    for (const [i, { name, products = 0, bytes = prepared[i].bytes }] of cases.entries()) {
      const ms = await time(gpu, prepared[i], batchMs);
      results.push({ name, ms, overFloor: ms / Math.max(bytes * rates.msAByte, products * rates.msAProduct) });
    }
  }
  return results.sort((a, b) => b.overFloor - a.overFloor);
}

/** A row for each family. Its time is the sum over its cases, which are in its details. */
export function sweepRows(quick, note) {
  const effort = quick ? { count: 2, batchMs: 1 } : { count: 24, batchMs: 12 };
  let rates;
  return Object.entries(families).map(([family, makeCase], seed) => ({
    name: family,
    once: true,
    async [contender](open) {
      const { gpu } = await open();
      rates ??= await measureRates(gpu, quick);
      const cases = await sweep(gpu, makeCase, new Shapes(seed + 1, quick ? 2 ** 10 : 2 ** 25), effort, rates);
      for (const { name, ms, overFloor } of cases.filter(({ ms }) => ms >= leastListedMs).slice(0, listed)) {
        await note(`${family}, ${name}: ${ms.toPrecision(3)} ms, ${overFloor.toFixed(1)}× its floor.`);
      }
      return { ms: cases.reduce((sum, { ms }) => sum + ms, 0), details: { cases } };
    },
  }));
}
