// Runs the tests of some files, each on a device of its own.
import { asOlderPhone } from "./phone.js";

const query = new URL(import.meta.url).searchParams;
const featureLevel = query.get("featureLevel");
const backend = query.get("backend");
Object.assign(harness, { edition: query.get("edition"), featureLevel, backend });
// The kit asks the harness where it is.
const { equal, inPage, onCpu, tests } = await import("./kit.js");

// For Node, ../node/suites.js does this.
if (inPage) {
  const { gpu } = navigator;
  if (featureLevel === "compatibility") gpu.requestAdapter = asOlderPhone(gpu.requestAdapter.bind(gpu));
  harness.newDevice = async () => (await gpu.requestAdapter({ featureLevel })).requestDevice();
  harness.file = (path) => fetch(path);
  harness.plainInit = weft.init;
  globalThis.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      harness.failWorker = () => this.dispatchEvent(new ErrorEvent("error", { message: "a test broke it" }));
    }
  };
}
if (onCpu) {
  // "auto" must come to the CPU, since there is no WebGPU here.
  const wanted = { backend: "auto", threads: 2, check: backend === "check" };
  const init = (options, ...rest) => harness.plainInit({ ...options, ...wanted }, ...rest);
  globalThis.weft = { ...weft, init };
  harness.newDevice = async () => undefined;
}
for (const file of query.getAll("file")) await import(`./${file}.test.js`);

for (const { name, body } of tests.splice(0).filter(({ name }) => name.includes(query.get("only")))) {
  const start = performance.now();
  let error;
  const gpu = await weft.init();
  try {
    equal(gpu.info.backend, onCpu ? "cpu" : "webgpu");
    await body(gpu);
  } catch (thrown) {
    error = `${thrown}\n${thrown?.stack}`;
  }
  await gpu.dispose();
  await harness.report({ name, error, milliseconds: Math.round(performance.now() - start) });
}
