// Runs a Go program, and throws unless it exits with 0.
const go = new Go();
go.argv = await (await fetch("/args.json")).json();
let status = 0;
go.exit = (/** @type {number} */ code) => {
  status = code;
};
const { instance } = await WebAssembly.instantiateStreaming(fetch("/program.wasm"), go.importObject);
const running = go.run(instance);
// Callbacks that outlive the program have nothing to return to.
const resume = go._resume.bind(go);
go._resume = () => go.exited || resume();
await running;
if (status !== 0) throw `exit status ${status}`;

export {};
