// Tells the Go program which rows there are, and then measures the cells that it asks for.
import { attentionRows } from "./attention.js";
import { contenders, measureRow } from "./compare.js";
import { cpuRows } from "./cpu/rows.js";
import { indexingRows } from "./indexing.js";
import { linearRows } from "./linear.js";
import { modelRows } from "./models/rows.js";
import { networkRows } from "./networks/rows.js";
import { runtimeRows } from "./runtime.js";
import { signalRows } from "./signals.js";
import { startUpRows } from "./startup.js";
import { sweepRows } from "./sweep/rows.js";
import { tensorRows } from "./tensors.js";
import { trainingRows } from "./training.js";
import { weightRows } from "./weights.js";

const query = new URL(import.meta.url).searchParams;
const quick = query.get("quick") === "true";
const effort = quick ? { batchMs: 1, rounds: 1 } : { batchMs: 150, rounds: 5 };
const note = (text) => harness.report({ note: text });
const usualRows = () => [
  ...runtimeRows(quick, note),
  ...tensorRows(quick),
  ...indexingRows(quick),
  ...attentionRows(quick),
  ...signalRows(quick),
  ...linearRows(quick),
  ...weightRows(quick),
  ...trainingRows(quick),
  ...startUpRows,
  ...networkRows(quick),
  ...modelRows(quick),
];
const onCpu = query.get("cpu") === "true";

function chooseRows() {
  if (onCpu) return cpuRows(quick);
  return query.get("sweep") === "true" ? sweepRows(quick, note) : usualRows();
}
const rows = chooseRows();

async function describeAdapter() {
  if (onCpu) return "one thread of the CPU";
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("the browser has no WebGPU adapter");
  const { vendor, architecture, description } = adapter.info;
  return [vendor, architecture, description].filter(Boolean).join(", ");
}

async function describeRun() {
  const chosen = Object.keys(contenders).filter((name) => name.match(query.get("who")));
  return {
    adapter: await describeAdapter(),
    browser: navigator.userAgent.match(/(Chrome|Firefox)\/[\d.]+/)?.[0],
    date: new Date().toISOString().slice(0, 10),
    contenders: chosen.filter((contender) => rows.some((row) => row[contender])),
    rows: rows
      .filter(({ name }) => name.match(query.get("only")))
      .map((row) => {
        const { name, work, unit, cold, cores } = row;
        return { name, work, unit, cold, cores, contenders: chosen.filter((contender) => row[contender]) };
      })
      .filter((row) => row.contenders.length > 0),
  };
}

// A peer's stray rejection must not end the page; its cell fails its check instead.
addEventListener("unhandledrejection", (event) => event.stopImmediatePropagation(), { capture: true });

// Asking for an adapter here also starts the browser's GPU process, so that no contender's start-up includes that.
await harness.report({ plan: await describeRun() });
for (;;) {
  const job = await (await fetch("/job", { method: "POST" })).json();
  await measureRow(
    rows.find(({ name }) => name === job.row),
    job.contenders,
    effort,
  );
  await harness.report({ done: true });
}
