import { measure } from "../../bench/page/measure.js";
import { rows as published } from "../../docs/benchmark/results.json";
import { withDevice } from "../parts/device.js";
import { element, runOnClick, statusOf } from "../parts/dom.js";
import { rounded, scaled } from "../parts/numbers.js";

const squares = (...sides) => sides.map((side) => ({ row: `matmul ${side}`, shape: [side, side] }));
const millions = (name, ...counts) => counts.map((n) => ({ row: `${name} ${n}M`, shape: [n * 2 ** 20] }));

const chain = {
  title: "Five fused operations",
  sizes: millions("five-operation chain", 1, 4, 16),
  run: (x) => x.mul(2).add(1).abs().sub(0.5).tanh(),
};

// Each job has the sizes at which the benchmark timed it, smallest first.
const jobs = [
  { title: "Matrix product", sizes: squares(512, 2000, 4096), run: (x) => x.matmul(x) },
  chain,
  { title: "Sum", sizes: millions("sum", 1, 4, 16), run: (x) => x.sum() },
  { title: "Running sum", sizes: millions("cumsum", 1, 4, 16), run: (x) => x.cumsum(0) },
  { title: "Sort", sizes: [{ row: "argsort 64K", shape: [2 ** 16] }], run: (x) => x.argsort() },
];

/** A job moves on to its next size only if one run of that should take less than this. */
const longestRunMs = 200;

/** The factors of ten that a bar spans. */
const decades = 6;

const rowOf = (size) => published.find(({ name }) => name === size.row);

async function time(gpu, job, shape) {
  const x = gpu.evaluate(gpu.random.uniform(shape, { seed: 1 }));
  const recorded = gpu.record(job.run);
  try {
    const trial = { run: () => recorded(x).dispose(), wait: () => gpu.synchronize() };
    const [{ ms }] = await measure([trial], { batchMs: 60, rounds: gpu.info.software ? 1 : 3 });
    return ms;
  } finally {
    recorded.dispose();
    x.dispose();
  }
}

/** Times a job at the largest size that suits the device. A CPU keeps to the smallest. */
async function timeLargest(gpu, job) {
  let last;
  for (const size of job.sizes) {
    const row = rowOf(size);
    if (last && (gpu.info.software || (last.ms * row.work) / last.row.work > longestRunMs)) break;
    last = { row, shape: size.shape, ms: await time(gpu, job, size.shape) };
  }
  const referenceMs = last.row.results["Weft, recorded"].ms;
  return { ...last, referenceMs, ratio: last.ms / referenceMs };
}

function tableRow({ title }, { row, shape, ms, referenceMs, ratio }) {
  const size = `${shape.map((n) => n.toLocaleString("en")).join(" × ")} values`;
  const bar = element("meter", { max: decades, value: decades - Math.log10(ratio), ariaLabel: `Speed of ${title}` });
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, title, element("br"), element("small", {}, size)),
    element("td", {}, scaled(row.work / ms, row.unit), bar),
    element("td", {}, scaled(row.work / referenceMs, row.unit)),
    element("td", {}, `${rounded(ms)} ms, ${rounded(ratio)}× the H100's`),
  );
}

function verdict(results) {
  const typical = Math.exp(results.reduce((sum, { ratio }) => sum + Math.log(ratio), 0) / results.length);
  const { shape, ms } = results[jobs.indexOf(chain)];
  const inAFrame = rounded((shape[0] / ms) * (1000 / 60));
  return `A typical job takes ${rounded(typical)} times as long here as on an H100, a card for data centres.
    At 60 frames a second, this device could put about ${inAFrame} values through the five operations in each frame.`;
}

/** @param {import("weft").Gpu} gpu */
function setUp(gpu) {
  const section = document.getElementById("speed");
  const [button, progress, table] = ["button", "progress", "table"].map((tag) => section.querySelector(tag));
  const status = statusOf(section);

  async function run() {
    Object.assign(progress, { value: 0, max: jobs.length });
    table.tBodies[0].replaceChildren();
    status.say("Measuring…");
    const results = [];
    for (const job of jobs) {
      const result = await timeLargest(gpu, job);
      results.push(result);
      table.tBodies[0].append(tableRow(job, result));
      table.hidden = false;
      progress.value++;
    }
    status.say(verdict(results));
  }

  runOnClick(button, status.guard(run));
}

await withDevice(setUp);
