import * as jax from "@jax-js/jax";
import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-backend-webgpu";
import "@tensorflow/tfjs-core/dist/register_all_gradients";
import { init } from "weft";
import { measure } from "./measure.js";
import { Raw } from "./raw.js";
import { runtimeRows } from "./runtime.js";
import { startUpRows } from "./startup.js";
import { tensorRows } from "./tensors.js";
import { trainingRows } from "./training.js";

const query = new URL(import.meta.url).searchParams;
const quick = query.get("quick") === "true";
const effort = quick ? { batchMs: 1, rounds: 1 } : { batchMs: 150, rounds: 5 };
const contenders = ["Weft", "Hand-written", "jax-js", "TF.js"].filter((name) => name.match(query.get("who")));

const raw = await Raw.open();
await jax.init("webgpu");
jax.defaultDevice("webgpu");
// Otherwise TF.js does small work on the CPU, and the row would not be about the GPU.
tf.env().set("WEBGPU_CPU_FORWARD", false);
await tf.setBackend("webgpu");

const { vendor, architecture, description } = raw.device.adapterInfo;
const results = {
  adapter: [vendor, architecture, description].filter(Boolean).join(", "),
  browser: navigator.userAgent.match(/(Chrome|Firefox)\/[\d.]+/)?.[0],
  date: new Date().toISOString().slice(0, 10),
  contenders,
  rows: [],
  notes: [],
};
// A peer's stray rejection must not end the run; its row fails its check instead.
addEventListener("unhandledrejection", (event) => event.stopImmediatePropagation(), { capture: true });
console.log(`Adapter: ${results.adapter}`);

/** GPU time by kernel for one run, from a batch of its own: timing each dispatch adds gaps between them. */
async function kernelTimes(gpu, trial, runs) {
  const repeats = Math.min(runs, 200);
  const { kernels } = await gpu.profile(async () => {
    for (let i = 0; i < repeats; i++) await trial.run();
  });
  return Object.fromEntries(kernels.map(({ label, ms }) => [label, Number((ms / repeats).toPrecision(3))]));
}

/** Sets up each contender, and leaves out those that fail or give a wrong result. */
async function compare(row, context) {
  const measured = {};
  const trials = [];
  for (const name of contenders.filter((name) => row[name])) {
    try {
      const trial = await row[name](context);
      await trial.run();
      await trial.wait?.();
      await trial.check();
      trials.push([name, trial]);
    } catch (error) {
      measured[name] = { error: String(error).slice(0, 200) };
    }
  }
  const times = await measure(
    trials.map(([, trial]) => trial),
    { ...effort, batchMs: effort.batchMs * (row.patience ?? 1) },
  );
  for (const [i, [name, trial]] of trials.entries()) {
    measured[name] = await trial.check().then(
      () => times[i],
      (error) => ({ error: String(error) }),
    );
    if (name === "Weft" && times[i].ms) measured[name].kernels = await kernelTimes(context.gpu, trial, times[i].runs);
    await trial.dispose?.();
  }
  return measured;
}

const note = (text) => results.notes.push(text);
const rows = [...runtimeRows(quick, note), ...tensorRows(quick), ...trainingRows(quick), ...startUpRows(contenders)];
for (const row of rows.filter(({ name }) => name.match(query.get("only")))) {
  const gpu = await init();
  tf.engine().startScope();
  const measured = await (row.once ?? ((context) => compare(row, context)))({ gpu, raw });
  tf.engine().endScope();
  raw.freeAll();
  await gpu.dispose();
  results.rows.push({ name: row.name, work: row.work, unit: row.unit, results: measured });
  const cells = Object.entries(measured).map(
    ([name, { ms, error, kernels }]) => `${name} ${error ?? `${ms} ms`} ${JSON.stringify(kernels) ?? ""}`,
  );
  console.log(`${row.name}: ${cells.join("; ")}`);
  await harness.report(results);
}
if (results.rows.some(({ results }) => results.Weft?.error)) throw new Error("Weft failed a row");
