import install, { type Go } from "go:wasm_exec";
import { Bridge, createHost, type Exports, type Greeting } from "./bridge.ts";
import { expected } from "./check.ts";
import { viewOf } from "./data.ts";
import { WeftError } from "./errors.ts";
import { privateScope } from "./scope.ts";
import { createStackChecks, type StackChecks, wasmHeader } from "./stack.ts";

/** Where weft.wasm comes from: a URL, in Node a path, its bytes, or a compiled module. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

/** How much of weft.wasm has arrived. `total` is undefined when the server does not say. */
export interface Progress {
  loaded: number;
  total: number | undefined;
}

type OnProgress = ((progress: Progress) => void) | undefined;

/** @internal One of Weft's wasm files, as its errors speak of it. */
export interface Wanted {
  /** The call that needs it. */
  op: string;
  file: string;
  /** How `init` can be told where it is. */
  option: string;
  onProgress?: OnProgress;
  /** It is fetched at once, but read only after this, which never rejects. */
  readAfter?: Promise<unknown> | undefined;
}

const main: Wanted = { op: "init", file: WASM_FILE, option: "as wasm" };

function failure({ op }: Wanted, message: string, cause?: unknown): WeftError {
  const detail = cause instanceof Error ? ` (${cause.message})` : "";
  return new WeftError("load", op, message + detail, { cause });
}

/** @internal The error for a module that is sound, but not the one wanted. `name` says where it came from. */
export function mismatch(wanted: Wanted, name: string, cause?: unknown): WeftError {
  const cure = "deploy all files of one build, and clear any cache";
  return failure(wanted, `${name} is not the ${wanted.file} of this version of Weft: ${cure}`, cause);
}

/** @internal A bundler that makes a classic script, as esbuild does by default, leaves a module without its own URL. */
export function locate(wanted: Wanted, besideScript: BesideScript): URL {
  try {
    return besideScript(wanted.file);
  } catch (cause) {
    const { op, file, option } = wanted;
    const cure = `serve the package's ${file}, and pass its URL to init ${option}`;
    throw new WeftError("load", op, `the script has no URL to find ${file} by: ${cure}`, { cause });
  }
}

/** @internal Each entry point knows in its own way where the files that came with its script are. */
export type BesideScript = (file: string) => URL;

/** @internal */
export function isAddress(source: unknown): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

/** @internal Refuses what is no source. Bytes are copied, so that the caller may change them afterwards. */
export function checkSource(what: string, source: unknown): WasmSource {
  if (isAddress(source) || source instanceof WebAssembly.Module) return source;
  return (viewOf(source) ?? expected("init", what, "a URL, bytes or a WebAssembly.Module", source)).slice();
}

/** @internal */
export function nameOf(wanted: Wanted, source: WasmSource): string {
  if (isAddress(source)) return String(source);
  return `the ${source instanceof WebAssembly.Module ? "module" : "data"} given ${wanted.option}`;
}

/** @internal Fetches and compiles a source that has been checked. */
export async function moduleOf(wanted: Wanted, source: WasmSource): Promise<WebAssembly.Module> {
  if (isAddress(source)) return obtain(wanted, String(source));
  if (source instanceof WebAssembly.Module) return source;
  return compile(wanted, source as Uint8Array<ArrayBuffer>, nameOf(wanted, source));
}

// Devices from one URL or module share a runtime.
const byUrl = new Map<string, Promise<Bridge>>();
const byModule = new WeakMap<object, Promise<Bridge>>();

let stackChecks: Promise<StackChecks>;

/** @internal Checks the option `wasm`. Without it, the source is the file beside the script. */
export function mainSource(given: WasmSource | undefined, besideScript: BesideScript): WasmSource {
  return given === undefined ? locate(main, besideScript) : checkSource("wasm", given);
}

/** @internal */
export function load(source: WasmSource, how: Pick<Wanted, "onProgress" | "readAfter">): Promise<Bridge> {
  // They compile during the download. Where that is forbidden, compiling weft.wasm explains why.
  stackChecks ??= createStackChecks();
  stackChecks.catch(() => undefined);
  const create = async (): Promise<Bridge> => start(await moduleOf({ ...main, ...how }, source), nameOf(main, source));
  if (isAddress(source)) return shared(byUrl, String(source), create);
  return source instanceof WebAssembly.Module ? shared(byModule, source, create) : create();
}

interface Cache<K> {
  get(key: K): Promise<Bridge> | undefined;
  set(key: K, loading: Promise<Bridge>): unknown;
  delete(key: K): unknown;
}

function shared<K>(cache: Cache<K>, key: K, create: () => Promise<Bridge>): Promise<Bridge> {
  const known = cache.get(key);
  if (known) return known;
  const loading = create();
  cache.set(key, loading);
  const forget = (): void => void cache.delete(key);
  loading.then((bridge) => bridge.onStop.add(forget), forget);
  return loading;
}

/** @internal Node's fetch reads no files, and has no page for a relative URL to start from. */
export function isOnDisk(url: string): boolean {
  const isLocal = globalThis.location ? url.startsWith("file:") : !/^(https?|data|blob):/i.test(url);
  return isLocal && globalThis.process?.getBuiltinModule !== undefined;
}

/** @internal Takes an address that is on disk. */
export function pathOf(name: string): string {
  return name.startsWith("file:") ? process.getBuiltinModule("node:url").fileURLToPath(name) : name;
}

function obtain(wanted: Wanted, url: string): Promise<WebAssembly.Module> {
  return isOnDisk(url) ? readFile(wanted, url) : download(wanted, url);
}

/** It asks the process for Node's modules, because a bundler for the web would try to follow an import. */
async function readFile(wanted: Wanted, name: string): Promise<WebAssembly.Module> {
  let bytes: Uint8Array<ArrayBuffer>;
  try {
    bytes = await process.getBuiltinModule("node:fs/promises").readFile(pathOf(name));
  } catch (cause) {
    throw failure(wanted, `could not read ${name}: put the file there, or pass its path ${wanted.option}`, cause);
  }
  wanted.onProgress?.({ loaded: bytes.length, total: bytes.length });
  return compile(wanted, bytes, name);
}

async function download(wanted: Wanted, url: string): Promise<WebAssembly.Module> {
  const response = await fetch(url).catch((cause: unknown) => {
    if (!globalThis.location && url.startsWith("file:")) {
      throw failure(
        wanted,
        `reading ${url} needs Node 20.16 or later: update it, or pass the file's bytes ${wanted.option}`,
      );
    }
    throw globalThis.location?.protocol === "file:"
      ? failure(
          wanted,
          `a page opened from file:// cannot fetch ${wanted.file}: serve its folder over http://localhost`,
        )
      : failure(
          wanted,
          `could not fetch ${url}: check the address, connect-src, and CORS if it is on another origin`,
          cause,
        );
  });
  if (!response.ok || !response.body) {
    throw failure(
      wanted,
      `${url} answered ${response.status}: put ${wanted.file} beside the script, or pass its URL ${wanted.option}`,
    );
  }
  await wanted.readAfter;
  // Compiling while the file arrives is faster, and lets the browser cache the machine code. It needs
  // the right MIME type, and explains nothing when it fails, so a copy of the bytes is kept.
  const streamed = WebAssembly.compileStreaming(response.clone()).catch(() => undefined);
  // Reading that copy takes time, so without onProgress it is left until it is needed.
  const module = wanted.onProgress ? undefined : await streamed;
  if (module) return module;
  const length = Number(response.headers.get("content-length"));
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const reader = response.body.getReader();
  let loaded = 0;
  for (;;) {
    const { value } = await reader.read().catch((cause: unknown) => {
      throw failure(wanted, `the download of ${url} was cut off: try again`, cause);
    });
    if (!value) break;
    chunks.push(value);
    loaded += value.length;
    // The length of a compressed response is not that of the file.
    wanted.onProgress?.({
      loaded,
      total: length >= loaded && !response.headers.has("content-encoding") ? length : undefined,
    });
  }
  wanted.onProgress?.({ loaded, total: loaded });
  return (await streamed) ?? compile(wanted, new Uint8Array(await new Blob(chunks).arrayBuffer()), url);
}

const wasmMagic = wasmHeader.slice(0, 4);

async function compile(wanted: Wanted, bytes: Uint8Array<ArrayBuffer>, name: string): Promise<WebAssembly.Module> {
  if (wasmMagic.some((byte, i) => bytes[i] !== byte)) {
    const html = new TextDecoder().decode(bytes.subarray(0, 256)).trimStart().startsWith("<");
    throw failure(
      wanted,
      `${name} is ${html ? "an HTML page" : "not WebAssembly"}: check that the server has ${wanted.file} there`,
    );
  }
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    // Even an empty module fails where the policy forbids WebAssembly.
    await WebAssembly.compile(new Uint8Array(wasmHeader)).catch(() => {
      throw failure(
        wanted,
        "the page's content security policy forbids WebAssembly: add 'wasm-unsafe-eval' to script-src",
      );
    });
    throw failure(wanted, `${name} is cut off or damaged`, cause);
  }
}

async function start(module: WebAssembly.Module, name: string): Promise<Bridge> {
  let greeting: Greeting | undefined;
  const host = createHost(
    (announced) => {
      greeting = announced;
    },
    () => bridge,
  );
  if (!WebAssembly.Module.exports(module).some(({ name }) => name === "call")) throw mismatch(main, name);
  const Go = install(privateScope(host));
  const go = new Go();
  // The heap is small and collecting it is slow, so it is collected less often than Go would.
  go.env = { GOGC: "300" };
  const instance = await WebAssembly.instantiate(module, go.importObject).catch((cause: unknown) => {
    throw mismatch(main, name, cause);
  });
  const stack = await stackChecks;
  // This runs main up to its first wait, by which time it has greeted us.
  go.run(instance).catch(() => undefined);
  if (greeting?.build !== BUILD) throw mismatch(main, name);
  const bridge: Bridge = new Bridge(instance.exports as unknown as Exports, greeting, host.refs, stack);
  guardCallbacks(go, bridge);
  return bridge;
}

/** Go also runs for callbacks and timers. A failure there stops the bridge, and after a stop they do nothing. */
function guardCallbacks(go: Go, bridge: Bridge): void {
  const resume = go._resume.bind(go);
  go._resume = () => {
    if (bridge.stopped) return;
    try {
      resume();
      if (go.exited) bridge.stop(new Error("Go exited"));
    } catch (thrown) {
      bridge.stop(thrown);
    }
  };
  // wasm_exec.js resumes Go over and over until a timer that is due has left this map.
  bridge.onStop.add(() => go._scheduledTimeouts.clear());
}
