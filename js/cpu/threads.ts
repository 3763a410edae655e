// Starts workers from the text of a script, in a browser or in Node.
import type { Endpoint } from "./port.ts";

/** A running worker. */
export interface Thread extends Endpoint {
  terminate(): void;
  /** Node has these two, which say whether the worker keeps the process alive. */
  ref?(): void;
  unref?(): void;
}

/** A string is the news that the worker has failed. */
export type Receive = (message: unknown) => void;

/**
 * A bundler for the web would try to follow an import, so the process is asked. A global Worker says nothing,
 * since some libraries put Node's own class there. Electron's pages have a process, but only the web's workers.
 */
const inNode = (): boolean => globalThis.process?.getBuiltinModule !== undefined && process.type !== "renderer";

export function hasWorkers(): boolean {
  return inNode() || globalThis.Worker !== undefined;
}

/** How many threads could work on one memory. A page can share memory only if it is cross-origin isolated. */
export function usableThreads(wanted: number | undefined): number {
  if (globalThis.SharedArrayBuffer === undefined) return 1;
  const cores = inNode() ? process.getBuiltinModule("node:os").availableParallelism() : navigator.hardwareConcurrency;
  return wanted ?? cores;
}

/** The script comes from a Blob, since a worker's own file would have to be on the page's origin. */
export function startThread(script: string, receive: Receive): Thread {
  if (inNode()) {
    // The process's own flags, such as a test runner's loaders, are not for this script.
    const worker = new (process.getBuiltinModule("node:worker_threads").Worker)(script, { eval: true, execArgv: [] });
    worker.on("message", receive);
    worker.on("error", (error) => receive(String(error)));
    return worker;
  }
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(url, { name: "weft" });
  URL.revokeObjectURL(url);
  worker.onmessage = ({ data }) => receive(data);
  worker.onerror = (event) => {
    event.preventDefault();
    receive(event.message || "the page's content security policy may forbid it: add blob: to worker-src");
  };
  return worker;
}
