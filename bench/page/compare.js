// Measures the cells of one row, and reports each as soon as it is known.
import { contenders as gpuContenders } from "./contenders.js";
import { cpuContenders } from "./cpu/contenders.js";
import { measure } from "./measure.js";

export const contenders = { ...gpuContenders, ...cpuContenders };

const plain = "Weft, plain";
const recorded = "Weft, recorded";
/** A longer run, such as a whole generation, has too many dispatches to time one by one. */
const longestProfiledMs = 500;

/** Whether plain Weft runs tensor code in a row, which it tunes in the background. */
const settles = (row) => row.settles || row[recorded];

/** Says whose code runs from now on. If the page then hangs or ends, that contender's cell fails. */
const takeTurn = (name) => harness.report({ turn: name });

function report(name, cell) {
  const rounded = JSON.parse(JSON.stringify(cell), (_, value) =>
    typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value,
  );
  return harness.report({ cells: { [name]: rounded } });
}

const failure = (error) => ({ error: String(error).slice(0, 300) });

/** GPU time by kernel for one run, from a batch of its own: timing each dispatch adds gaps between them. */
async function kernelTimes(gpu, trial, runs) {
  const repeats = Math.min(runs, 200);
  const { kernels } = await gpu.profile(async () => {
    for (let i = 0; i < repeats; i++) await trial.run();
  });
  return Object.fromEntries(kernels.map(({ label, ms }) => [label, ms / repeats]));
}

/** Runs a trial until Weft stops compiling for it in the background, or for about twenty batches. */
async function settle(gpu, trial, { batchMs }) {
  for (let tries = 0; tries < 10; tries++) {
    const { compiles } = gpu.stats();
    const end = performance.now() + 2 * batchMs;
    do {
      await trial.run();
      await trial.wait?.();
    } while (performance.now() < end);
    if (gpu.stats().compiles === compiles) return;
  }
}

/** Returns a contender's trial, run once and checked, or nothing if it failed. */
async function prepare(row, name, shared, effort) {
  await takeTurn(name);
  let context;
  try {
    context = await contenders[name]();
    const trial = await row[name]({ ...context, name, shared });
    await trial.run();
    await trial.wait?.();
    await trial.check();
    if (name === plain && settles(row)) await settle(context.gpu, trial, effort);
    return { ...trial, name, context, compiles: context.gpu?.stats().compiles };
  } catch (error) {
    await report(name, failure(error));
    await context?.close?.();
  }
}

/** Completes a cell. One that fails here keeps its times, for whoever looks into it. */
async function conclude(trial, times) {
  const { gpu } = trial.context;
  const cell = { ...times };
  await takeTurn(trial.name);
  try {
    const compiles = gpu?.stats().compiles;
    await trial.check();
    cell.details = await trial.details?.();
    if (gpu) {
      if (compiles > trial.compiles) cell.details = { ...cell.details, shadersWhileTimed: compiles - trial.compiles };
      if (times.ms < longestProfiledMs) cell.kernels = await kernelTimes(gpu, trial, times.runs);
    }
  } catch (error) {
    Object.assign(cell, failure(error));
  }
  await report(trial.name, cell);
  await trial.dispose?.();
  await trial.context.close?.();
}

async function takeTurns(row, names, shared, effort) {
  const trials = [];
  for (const name of names) {
    const trial = await prepare(row, name, shared, effort);
    if (trial) trials.push(trial);
  }
  const batchMs = effort.batchMs * (row.patience ?? 1);
  const times = await measure(trials, { ...effort, batchMs }, (trial) => takeTurn(trial.name));
  for (const [i, trial] of trials.entries()) await conclude(trial, times[i]);
}

/** In a row marked `once`, a contender gets the function that starts it, and gives its own measurement. */
async function measureOnce(row, name) {
  await takeTurn(name);
  let context;
  const open = async () => {
    context = await contenders[name]();
    return context;
  };
  await report(name, await row[name](open).catch(failure));
  await context?.close?.();
}

/** @param {string[]} names @param {{ batchMs: number, rounds: number }} effort */
export async function measureRow(row, names, effort) {
  if (row.once) {
    for (const name of names) await measureOnce(row, name);
    return;
  }
  const shared = {};
  if (!settles(row)) return takeTurns(row, names, shared, effort);
  // Plain tensor code tunes its kernels in the background, which would slow the others in their turns.
  const others = names.filter((name) => name !== plain);
  await takeTurns(row, others, shared, effort);
  if (names.includes(plain)) await takeTurns(row, [plain], shared, effort);
}
