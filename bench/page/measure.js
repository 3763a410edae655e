/**
 * One contender's way to do one row's work.
 * @typedef {object} Trial
 * @property {() => unknown} run Does the work once. It may return before the GPU has finished.
 * @property {() => Promise<unknown>} [wait] Waits for the GPU, if run does not.
 * @property {() => Promise<void>} check Throws unless the last run's result is right.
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
 */
export async function measure(trials, { batchMs, rounds }) {
  const plans = [];
  for (const trial of trials) {
    await batch(trial, 1);
    let runs = 1;
    let ms = await batch(trial, runs);
    while (ms < batchMs / 2) {
      runs = Math.ceil(runs * Math.min(8, batchMs / Math.max(ms, 0.1)));
      ms = await batch(trial, runs);
    }
    // A slow contender gets fewer rounds.
    plans.push({ trial, runs, rounds: ms > 5 * batchMs ? Math.min(rounds, 3) : rounds, samples: [] });
  }
  for (let round = 0; round < rounds; round++) {
    for (const plan of plans) {
      if (round < plan.rounds) plan.samples.push((await batch(plan.trial, plan.runs)) / plan.runs);
    }
  }
  return plans.map(({ samples, runs }) => {
    samples.sort((a, b) => a - b);
    const [least, most] = [samples[0], samples.at(-1)].map((ms) => Number(ms.toPrecision(4)));
    return { ms: Number(samples[samples.length >> 1].toPrecision(4)), least, most, runs };
  });
}

/** @param {number} got @param {number} want @param {number} [tolerance] */
export function expect(got, want, tolerance = 1e-3) {
  if (!(Math.abs(got - want) <= tolerance * Math.max(1, Math.abs(want)))) throw new Error(`got ${got}, want ${want}`);
}

/** Numbers from -1 to 1 that are the same on every run. @param {number} length */
export function noise(length, seed = 1) {
  const data = new Float32Array(length);
  let state = Math.imul(seed, 0x9e3779b9);
  for (let i = 0; i < length; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    data[i] = state / 2 ** 31;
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
