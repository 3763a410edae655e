// Starts a program, and then links each part that it can. The arguments are wasm_exec.js and the files.
const { readFileSync } = require("node:fs");
const [glue, ...files] = process.argv.slice(2);
require(glue);
const [program, ...parts] = files.map((file) => new WebAssembly.Module(readFileSync(file)));
const go = new Go();
const instance = new WebAssembly.Instance(program, go.importObject);
go.run(instance);
for (const part of parts) {
  try {
    new WebAssembly.Instance(part, { main: instance.exports });
  } catch (error) {
    console.log(error.name);
  }
}
globalThis.use();
