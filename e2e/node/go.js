// Runs a Go program on Dawn. Use it as "go test -exec" for GOOS=js.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gpu } from "./webgpu.js";

const stored = new Map();
const localStorage = {
  getItem: (key) => stored.get(key) ?? null,
  setItem: (key, value) => void stored.set(key, value),
  removeItem: (key) => void stored.delete(key),
};
// Later versions of Node have some of these, as getters.
for (const [name, value] of Object.entries({ fs, localStorage, navigator: { gpu } })) {
  Object.defineProperty(globalThis, name, { value });
}

const goRoot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
await import(pathToFileURL(join(goRoot, "lib/wasm/wasm_exec.js")));
const go = new Go();
go.argv = process.argv.slice(2);
go.exit = process.exit;
const { instance } = await WebAssembly.instantiate(fs.readFileSync(go.argv[0]), go.importObject);
await go.run(instance);
