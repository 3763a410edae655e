// Both are known only while a classic script first runs. importScripts has no currentScript, but a stack
// trace names the file.
const scriptUrl =
  (globalThis.document?.currentScript as HTMLScriptElement | null | undefined)?.src ||
  new Error().stack?.match(/https?:\/\/.*?(?=:\d+:\d+)/)?.[0];

export function wasmBesideScript(file: string): URL {
  return new URL(file, scriptUrl ?? location.href);
}
