import { reporter } from "./dom.js";

const scaledDown = "The examples are scaled down.";

function describeAdapter({ vendor, architecture, description, software }) {
  const name = description || `${vendor} ${architecture}`.trim() || "an unnamed adapter";
  return software ? `Running on ${name}, which is WebGPU without a GPU. ${scaledDown}` : `Running on ${name}.`;
}

const onTheCpu = (reason) => `Running on your CPU, because ${reason}. ${scaledDown}`;

/** Gives a device, and a sentence that says which it is. An address that ends in ?backend=cpu or webgpu chooses it. */
async function openDevice({ hasManyShaders, onProgress }) {
  const chosen = new URLSearchParams(location.search).get("backend");
  const gpu = await weft.init({ backend: chosen ?? "auto", onProgress });
  if (gpu.info.backend === "cpu") return [gpu, onTheCpu(chosen ? "the address says so" : "there is no WebGPU here")];
  if (chosen || !hasManyShaders || !gpu.info.software) return [gpu, describeAdapter(gpu.info)];
  // A software adapter compiles shaders far more slowly than the CPU device does.
  await gpu.dispose();
  return [await weft.init({ backend: "cpu" }), onTheCpu("WebGPU has no GPU here")];
}

/** Opens the page's device, says which it is, and gives it to `use`. */
export async function withDevice(use, { hasManyShaders = false } = {}) {
  const status = reporter(document.getElementById("adapter"));
  const onProgress = ({ loaded }) => status.say(`Loading Weft: ${Math.round(loaded / 1e3)} KB`);
  try {
    const [gpu, description] = await openDevice({ hasManyShaders, onProgress });
    status.say(description);
    gpu.lost.then(() => status.fail("The device was lost. Reload the page to go on."));
    await use(gpu);
  } catch (error) {
    status.fail(`This cannot run here, but you can still read its code. ${error.message}`);
  }
}
