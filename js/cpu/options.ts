import { callable, choice, count, expected, isRecord, options, refuse } from "../check.ts";
import type { CpuSettings } from "./start.ts";

/** What runs the kernels. */
export type Backend = "webgpu" | "cpu";

/** A line that a kernel printed with `// @print(…)`. */
export interface Printed {
  /** The kernel's label. */
  kernel: string;
  /** The line of the comment, counting from 1. It is 0 for the note that more lines were left out. */
  line: number;
  /** The global_invocation_id of the invocation that printed. */
  invocation: [number, number, number];
  text: string;
}

export interface BackendOptions {
  /** By default "webgpu". "auto" takes the CPU when there is no adapter. */
  backend?: Backend | "auto";
  /** The most threads that the CPU device runs kernels on, by default one a core. It has one where memory cannot be shared. */
  threads?: number;
  /** Runs on the CPU, and reports accesses out of bounds, races and failed assertions. `nonFinite` adds stores of NaN and infinity. */
  check?: boolean | { nonFinite?: boolean };
  /** Takes the lines that checked kernels print, which otherwise go to the console. */
  onPrint?: (printed: Printed) => void;
}

/** @internal In the order of wasm/open.go. */
export const backends = ["webgpu", "cpu", "auto"] as const;

/** @internal */
export interface BackendChoice extends CpuSettings {
  backend: (typeof backends)[number];
  /** Takes a line from Go, which also has it as the console shows it. */
  print(printed: Printed, shown: string): void;
}

const op = "init";
const maxThreads = 256;

/** @internal */
export function chooseBackend(given: BackendOptions, hasDevice: boolean): BackendChoice {
  const { threads, check = false, onPrint } = given;
  if (typeof check !== "boolean" && !isRecord(check)) expected(op, "check", "true, false or { nonFinite }", check);
  const { nonFinite = false } = typeof check === "boolean" ? {} : options(op, check, ["nonFinite"]);
  if (typeof nonFinite !== "boolean") expected(op, "nonFinite", "true or false", nonFinite);
  if (check && given.backend === "webgpu") refuse(op, 'check runs on the CPU: leave out backend: "webgpu"');
  const named = backends[choice(op, "backend", given.backend, backends)] as BackendChoice["backend"];
  const backend = check ? "cpu" : named;
  if (backend === "cpu" && hasDevice) refuse(op, "the CPU device cannot run on a GPUDevice: leave out device");
  if (threads !== undefined) {
    if (backend === "webgpu") refuse(op, 'threads is for the CPU device: add backend: "cpu" or "auto"');
    if (count(op, "threads", threads) < 1 || threads > maxThreads)
      expected(op, "threads", `1 to ${maxThreads}`, threads);
  }
  if (onPrint !== undefined) callable(op, "onPrint", onPrint);
  return {
    backend,
    threads,
    check: check !== false,
    nonFinite,
    // Later, so that the callback may call Weft, and may throw.
    print: (printed, shown) => queueMicrotask(() => (onPrint ? onPrint(printed) : console.log(shown))),
  };
}
