/**
 * One contender's way to do one row's work.
 * @typedef {object} Trial
 * @property {() => unknown} run Does the work once. It may return before the GPU has finished.
 * @property {() => Promise<unknown>} [wait] Waits for the GPU, if run does not.
 * @property {() => Promise<void>} check Throws unless the last run's result is right.
 * @property {() => Promise<object>} [details] Gives further facts for the results, after the timing.
 * @property {() => unknown} [dispose]
 */

/** @param {Trial} trial @param {number} runs */
async function batch({ run, wait }, runs) {
  const start = performance.now();
  for (let i = 0; i < runs; i++) {
    const pending = run();
    if (pending instanceof Promise) await pending;
  }
  await wait?.();
  return performance.now() - start;
}

/**
 * Returns each trial's median time for one run. Batches are long enough that the wait at their end and
 * the clock's resolution do not count, and the trials take turns, so that drift affects all alike.
 * @param {Trial[]} trials
 * @param {{ batchMs: number, rounds: number }} effort
 * @param {(trial: Trial) => unknown} [beforeTurn]
 */
export async function measure(trials, { batchMs, rounds }, beforeTurn) {
  const plans = [];
  for (const trial of trials) {
    await beforeTurn?.(trial);
    await batch(trial, 1);
    let runs = 1;
    let ms = await batch(trial, runs);
    while (ms < batchMs / 2) {
      runs = Math.ceil(runs * Math.min(8, batchMs / Math.max(ms, 0.1)));
      ms = await batch(trial, runs);
    }
    // A slow contender gets fewer rounds, and the last batch is one of them.
    const isSlow = ms > 5 * batchMs && rounds > 2;
    plans.push({ trial, runs, rounds: isSlow ? 2 : rounds, samples: isSlow ? [ms / runs] : [] });
  }
  for (let round = 0; round < rounds; round++) {
    for (const plan of plans) {
      if (round >= plan.rounds) continue;
      await beforeTurn?.(plan.trial);
      plan.samples.push((await batch(plan.trial, plan.runs)) / plan.runs);
    }
  }
  return plans.map(({ samples, runs }) => ({
    ms: median(samples),
    least: Math.min(...samples),
    most: Math.max(...samples),
    runs,
  }));
}

/** @param {number[]} values */
export const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

/** @param {number} got @param {number} want @param {number} [tolerance] */
export function expect(got, want, tolerance = 1e-3) {
  if (!(Math.abs(got - want) <= tolerance * Math.max(1, Math.abs(want)))) throw new Error(`got ${got}, want ${want}`);
}

/** Numbers from -scale to scale that are the same on every run. @param {number} length */
export function noise(length, seed = 1, scale = 1) {
  const data = new Float32Array(length);
  let state = Math.imul(seed, 0x9e3779b9);
  for (let i = 0; i < length; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    data[i] = (state / 2 ** 31) * scale;
  }
  return data;
}

/** A trial whose run is asynchronous and gives the values to check. */
export function reading(run, index, want, dispose) {
  let last;
  return {
    async run() {
      last = await run();
    },
    check: async () => expect(last[index], want),
    dispose,
  };
}
