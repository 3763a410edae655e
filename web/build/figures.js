// The first screen's figures come from the benchmark's results, so that they cannot drift from the manual's.
import { readFileSync } from "node:fs";

const { rows } = JSON.parse(readFileSync("docs/benchmark/results.json", "utf8"));

const peers = ["jax-js", "TF.js", "onnxruntime-web", "onnxruntime-web, captured"];

/** Compares plain Weft, without `record` or `tune`, with the fastest peer that ran. */
function figure(work, rowName) {
  const { results } = rows.find(({ name }) => name === rowName);
  const ran = peers.filter((peer) => results[peer]?.ms && !results[peer].error);
  const [peer] = ran.sort((a, b) => results[a].ms - results[b].ms);
  return { work, peer: peer.split(",")[0], times: (results[peer].ms / results["Weft, plain"].ms).toFixed(1) };
}

export const headlineFigures = [
  figure("ResNet-50", "ONNX: ResNet-50, 1 image"),
  figure("Its first result", "ONNX, first result, cold: ResNet-50, 1 image"),
  figure("Matrix product", "matmul 4096"),
];
