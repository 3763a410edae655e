import { measure } from "../../bench/page/measure.js";
import { rows as published } from "../../docs/benchmark/results.json";
import { element, runOnClick, short, statusOf } from "./dom.js";

// Each has the name of its published row, its work for a side × side matrix, and the operation.
const rows = [
  ["Matrix product", "matmul 4096", (side) => (2 * side ** 3) / 1e9, (x) => x.matmul(x)],
  [
    "Five fused operations",
    "five-operation chain 16M",
    (side) => (8 * side ** 2) / 1e6,
    (x) => x.mul(2).add(1).abs().sub(0.5).tanh(),
  ],
  ["Sum", "sum 16M", (side) => (4 * side ** 2) / 1e6, (x) => x.sum()],
  ["Softmax", "softmax 4096²", (side) => (8 * side ** 2) / 1e6, (x) => x.softmax()],
  ["Transpose", "transpose 4096²", (side) => (8 * side ** 2) / 1e6, (x) => x.transpose()],
  ["Sort", "sort 16M f32", (side) => side ** 2 / 1e6, (x) => x.reshape(-1).sort()],
];

async function time(gpu, side, operation) {
  const x = gpu.evaluate(gpu.random.normal([side, side], { seed: 1 }));
  const recorded = gpu.record(operation);
  try {
    const [{ ms }] = await measure([{ run: () => recorded(x).dispose(), wait: () => gpu.synchronize() }], {
      batchMs: 60,
      rounds: 3,
    });
    return ms;
  } finally {
    recorded.dispose();
    x.dispose();
  }
}

/** The largest side, up to the benchmark's, at which a matrix product takes well under a second. */
async function sideFor(gpu) {
  let side = gpu.info.software ? 64 : 512;
  while (side < 4096 && !gpu.info.software && (await time(gpu, side, rows[0][3])) < 25) side *= 2;
  return side;
}

/** @param {HTMLElement} section @param {import("weft").Gpu} gpu */
export function setUpSpeed(section, gpu) {
  const [button, progress, table] = ["button", "progress", "table"].map((tag) => section.querySelector(tag));
  const status = statusOf(section);

  async function run() {
    Object.assign(progress, { value: 0, max: rows.length });
    table.tBodies[0].replaceChildren();
    status.say("Measuring…");
    const side = await sideFor(gpu);
    for (const [title, name, work, operation] of rows) {
      const rate = work(side) / (await time(gpu, side, operation));
      const reference = published.find((row) => row.name === name);
      const share = rate / (reference.work / reference.results["Weft, recorded"].ms);
      const bar = element("meter", { value: share, ariaLabel: `${title} against an H100` });
      const cells = [
        element("td", {}, `${short(rate)} ${reference.unit}`),
        element("td", {}, bar, `${short(100 * share)}%`),
      ];
      table.tBodies[0].append(element("tr", {}, element("th", { scope: "row" }, title), ...cells));
      table.hidden = false;
      progress.value++;
    }
    status.say(`Measured on ${side} × ${side} f32 values. The H100's figures are for 4096 × 4096, after tuning.`);
  }

  runOnClick(button, status.guard(run));
}
