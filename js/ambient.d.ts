/** The hash of the sources that the loader and the wasm were built from. Set by the bundler. */
declare const BUILD: string;

/** The name of the wasm that goes with this script. Set by the bundler. */
declare const WASM_FILE: string;

/** The name of the section of weft-cpu.wasm that has its workers' script. Set by the bundler. */
declare const WORKER_SECTION: string;

/** The features that the browser driver asks a device for. Set by the bundler. */
declare const WANTED_FEATURES: readonly GPUFeatureName[];

/** Go's wasm_exec.js, wrapped by the bundler so that it sees `scope` in place of the real global. */
declare module "go:wasm_exec" {
  export interface Go {
    env: Record<string, string>;
    importObject: WebAssembly.Imports;
    run(instance: WebAssembly.Instance): Promise<void>;
    exited: boolean;
    /** Runs Go for a callback or a timer. */
    _resume(): void;
    _scheduledTimeouts: Map<number, number>;
  }
  export default function install(scope: object): new () => Go;
}

interface ErrorConstructor {
  captureStackTrace?(target: object, above?: unknown): void;
}

/** Only Node and its like have it. */
declare var process: {
  /** Only Electron sets it. */
  type?: string;
  getBuiltinModule(name: "node:os"): { availableParallelism(): number };
  getBuiltinModule(name: "node:worker_threads"): {
    parentPort: MessagePort | null;
    Worker: new (
      script: string,
      options: { eval: true; execArgv: string[] },
    ) => Worker & { on(event: "message" | "error", listener: (value: unknown) => void): void };
  };
  getBuiltinModule(name: "node:url"): { fileURLToPath(url: string): string };
  getBuiltinModule(name: "node:fs"): { openAsBlob(path: string): Promise<Blob> };
  getBuiltinModule(name: "node:fs/promises"): { readFile(path: string): Promise<Uint8Array<ArrayBuffer>> };
};
