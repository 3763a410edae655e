import install, { type Go } from "go:wasm_exec";
import { Bridge, createHost, type Exports, type Greeting } from "./bridge.ts";
import { expected } from "./check.ts";
import { viewOf } from "./data.ts";
import { WeftError } from "./errors.ts";
import { createStackChecks, type StackChecks, wasmHeader } from "./stack.ts";

/** Where weft.wasm comes from: a URL, in Node a path, its bytes, or a compiled module. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

/** How much of weft.wasm has arrived. `total` is undefined when the server does not say. */
export interface Progress {
  loaded: number;
  total: number | undefined;
}

type OnProgress = ((progress: Progress) => void) | undefined;

function failure(message: string, cause?: unknown): WeftError {
  const detail = cause instanceof Error ? ` (${cause.message})` : "";
  return new WeftError("load", "init", message + detail, { cause });
}

// Devices from one URL or module share a runtime.
const byUrl = new Map<string, Promise<Bridge>>();
const byModule = new WeakMap<object, Promise<Bridge>>();

let stackChecks: Promise<StackChecks>;

export function load(source: WasmSource, onProgress: OnProgress): Promise<Bridge> {
  // They compile during the download. Where that is forbidden, compiling weft.wasm explains why.
  stackChecks ??= createStackChecks();
  stackChecks.catch(() => undefined);
  if (typeof source === "string" || source instanceof URL) {
    const url = String(source);
    return shared(byUrl, url, async () => start(await obtain(url, onProgress), url));
  }
  if (source instanceof WebAssembly.Module) return shared(byModule, source, () => start(source, "the module"));
  const bytes = viewOf(source) ?? expected("init", "wasm", "a URL, bytes or a WebAssembly.Module", source);
  return compile(bytes.slice(), "the data given as wasm").then((module) => start(module, "the data given as wasm"));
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

/** Node's fetch reads no files, and has no page for a relative URL to start from. */
function obtain(url: string, onProgress: OnProgress): Promise<WebAssembly.Module> {
  const onDisk = globalThis.location ? url.startsWith("file:") : !/^(https?|data|blob):/i.test(url);
  const hasFiles = globalThis.process?.getBuiltinModule !== undefined;
  return onDisk && hasFiles ? readFile(url, onProgress) : download(url, onProgress);
}

/** It asks the process for Node's modules, because a bundler for the web would try to follow an import. */
async function readFile(name: string, onProgress: OnProgress): Promise<WebAssembly.Module> {
  let bytes: Uint8Array<ArrayBuffer>;
  try {
    const path = name.startsWith("file:") ? process.getBuiltinModule("node:url").fileURLToPath(name) : name;
    bytes = await process.getBuiltinModule("node:fs/promises").readFile(path);
  } catch (cause) {
    throw failure(`could not read ${name}: put the file there, or pass its path as wasm`, cause);
  }
  onProgress?.({ loaded: bytes.length, total: bytes.length });
  return compile(bytes, name);
}

async function download(url: string, onProgress: OnProgress): Promise<WebAssembly.Module> {
  const response = await fetch(url).catch((cause: unknown) => {
    if (!globalThis.location && url.startsWith("file:")) {
      throw failure(`reading ${url} needs Node 20.16 or later: update it, or pass the file's bytes as wasm`);
    }
    throw globalThis.location?.protocol === "file:"
      ? failure(`a page opened from file:// cannot fetch ${WASM_FILE}: serve its folder over http://localhost`)
      : failure(`could not fetch ${url}: check the address, connect-src, and CORS if it is on another origin`, cause);
  });
  if (!response.ok || !response.body) {
    throw failure(`${url} answered ${response.status}: put ${WASM_FILE} beside the script, or pass its URL as wasm`);
  }
  // Compiling while the file arrives is faster, and lets the browser cache the machine code. It needs
  // the right MIME type, and explains nothing when it fails, so the bytes are gathered too.
  const streamed = WebAssembly.compileStreaming(response.clone()).catch(() => undefined);
  const length = Number(response.headers.get("content-length"));
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const reader = response.body.getReader();
  let loaded = 0;
  for (;;) {
    const { value } = await reader.read().catch((cause: unknown) => {
      throw failure(`the download of ${url} was cut off after ${loaded} bytes: try again`, cause);
    });
    if (!value) break;
    chunks.push(value);
    loaded += value.length;
    // The length of a compressed response is not that of the file.
    onProgress?.({ loaded, total: length >= loaded && !response.headers.has("content-encoding") ? length : undefined });
  }
  onProgress?.({ loaded, total: loaded });
  return (await streamed) ?? compile(new Uint8Array(await new Blob(chunks).arrayBuffer()), url);
}

const wasmMagic = wasmHeader.slice(0, 4);

async function compile(bytes: Uint8Array<ArrayBuffer>, name: string): Promise<WebAssembly.Module> {
  if (wasmMagic.some((byte, i) => bytes[i] !== byte)) {
    const html = new TextDecoder().decode(bytes.subarray(0, 256)).trimStart().startsWith("<");
    throw failure(
      `${name} is ${html ? "an HTML page" : "not WebAssembly"}: check that the server has ${WASM_FILE} there`,
    );
  }
  try {
    return await WebAssembly.compile(bytes);
  } catch (cause) {
    // Even an empty module fails where the policy forbids WebAssembly.
    await WebAssembly.compile(new Uint8Array(wasmHeader)).catch(() => {
      throw failure("the page's content security policy forbids WebAssembly: add 'wasm-unsafe-eval' to script-src");
    });
    throw failure(`${name} is cut off or damaged`, cause);
  }
}

/** The global object as Go sees it: the page's, but for the names that Go's runtime writes or needs. */
function privateScope(own: Record<PropertyKey, unknown>): object {
  return new Proxy(own, { get: (_, key) => (key in own ? own[key] : Reflect.get(globalThis, key)) });
}

async function start(module: WebAssembly.Module, name: string): Promise<Bridge> {
  const mismatch = `${name} is not the ${WASM_FILE} of this version of Weft: deploy both files of one build, and clear any cache`;
  let greeting: Greeting | undefined;
  const host = createHost(
    (announced) => {
      greeting = announced;
    },
    () => bridge,
  );
  if (!WebAssembly.Module.exports(module).some(({ name }) => name === "call")) throw failure(mismatch);
  const Go = install(privateScope({ __proto__: null, weftHost: host, fs: null, process: null, path: null, Go: null }));
  const go = new Go();
  // The heap is small and collecting it is slow, so it is collected less often than Go would.
  go.env = { GOGC: "300" };
  const instance = await WebAssembly.instantiate(module, go.importObject).catch((cause: unknown) => {
    throw failure(mismatch, cause);
  });
  const stack = await stackChecks;
  // This runs main up to its first wait, by which time it has greeted us.
  go.run(instance).catch(() => undefined);
  if (greeting?.build !== BUILD) throw failure(mismatch);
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
