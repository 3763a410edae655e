import { reporter } from "./dom.js";

function whereItRuns({ vendor, architecture, description, software }) {
  const name = description || `${vendor} ${architecture}`.trim() || "an unnamed adapter";
  return `Running on ${name}.${software ? " That is a CPU, so the examples are scaled down." : ""}`;
}

/** Opens the page's device, says which it is, and gives it to `use`. */
export async function withDevice(use) {
  const status = reporter(document.getElementById("adapter"));
  try {
    const gpu = await weft.init({
      onProgress: ({ loaded }) => status.say(`Loading Weft: ${Math.round(loaded / 1e3)} KB`),
    });
    status.say(whereItRuns(gpu.info));
    gpu.lost.then(() => status.fail("The device was lost. Reload the page to go on."));
    await use(gpu);
  } catch (error) {
    status.fail(`This cannot run here, but you can still read its code. ${error.message}`);
  }
}
