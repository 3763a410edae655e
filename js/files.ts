// The wasm files that are fetched on first use.
import type { Bridge } from "./bridge.ts";
import { options } from "./check.ts";
import {
  type BesideScript,
  checkSource,
  isAddress,
  locate,
  mismatch,
  moduleOf,
  nameOf,
  type Wanted,
  type WasmSource,
} from "./load.ts";

/** Where the files that are fetched on first use come from, by their names. By default they are beside the main one. */
export interface WasmFiles {
  "weft-cpu.wasm"?: WasmSource;
  "weft-onnx.wasm"?: WasmSource;
}

type FileName = keyof WasmFiles;

const fileNames: readonly FileName[] = ["weft-cpu.wasm", "weft-onnx.wasm"];

/** Makes something of a file's module. It throws if the module is not the right one. */
type Use<T> = (module: WebAssembly.Module) => Promise<T>;

/** @internal Finds the files as one call of `init` was told to. */
export class Files {
  readonly #besideScript: BesideScript;
  /** The main file's address, if that was given. */
  readonly #main: string | undefined;
  readonly #given = new Map<string, WasmSource>();

  constructor(besideScript: BesideScript, main: WasmSource | undefined, given: WasmFiles | undefined) {
    this.#besideScript = besideScript;
    this.#main = isAddress(main) ? String(main) : undefined;
    for (const [file, source] of Object.entries(options("init", given, fileNames))) {
      if (source !== undefined) this.#given.set(file, checkSource(file, source));
    }
  }

  /** Fetches and compiles a file for the call `op`, and gives what `use` makes of it. */
  async load<T>(op: string, file: FileName, use: Use<T>): Promise<T> {
    const wanted = { op, file, option: `as wasmFiles["${file}"]` };
    const given = this.#given.get(file);
    if (given !== undefined) return loadFrom(wanted, given, use);
    const besideScript = async (): Promise<T> => loadFrom(wanted, locate(wanted, this.#besideScript), use);
    if (this.#main === undefined || /^(data|blob):/i.test(this.#main)) return besideScript();
    // A query often holds a version, so it is kept. A bundler renames each file, but tells the script the new names.
    const besideMain = this.#main.replace(/[^/\\?#]*(?=[?#]|$)/, file);
    return loadFrom(wanted, besideMain, use).catch((first: unknown) =>
      besideScript().catch(() => Promise.reject(first)),
    );
  }

  /** Gives a running program the code that the bundler moved to a file. It does so once, and tries again after a failure. */
  link(op: string, file: FileName, bridge: Bridge): Promise<void> {
    const known = bridge.parts.get(file);
    if (known) return known;
    const linking = this.load(op, file, (part) => bridge.link(part));
    bridge.parts.set(file, linking);
    linking.catch(() => bridge.parts.delete(file));
    return linking;
  }
}

async function loadFrom<T>(wanted: Wanted, source: WasmSource, use: Use<T>): Promise<T> {
  return use(await moduleOf(wanted, source)).catch((cause: unknown) => {
    throw mismatch(wanted, nameOf(wanted, source), cause);
  });
}
