import { setUpDigits } from "./parts/digits.js";
import { reporter } from "./parts/dom.js";
import { setUpFilters } from "./parts/filters.js";
import { setUpGalaxy } from "./parts/galaxy.js";
import { setUpPlayground } from "./parts/playground.js";
import { setUpSpeed } from "./parts/speed.js";

const section = (id) => document.getElementById(id);
const status = reporter(section("adapter"));

for (const listing of document.querySelectorAll("[data-source]")) {
  fetch(listing.dataset.source).then(async (response) => listing.append(await response.text()));
}

// The editor and the listings are of use even without a GPU.
const connectPlayground = setUpPlayground(section("playground"));

try {
  const gpu = await weft.init({
    onProgress: ({ loaded }) => status.say(`Loading Weft: ${Math.round(loaded / 1e3)} KB`),
  });
  const { vendor, architecture, description, software } = gpu.info;
  const name = description || `${vendor} ${architecture}`.trim() || "an unnamed adapter";
  status.say(`Running on ${name}.${software ? " That is a CPU, so the examples are scaled down." : ""}`);
  gpu.lost.then(() => status.fail("The GPU was lost. Reload the page to go on."));
  setUpSpeed(section("speed"), gpu);
  setUpDigits(section("digits"), gpu);
  await Promise.all([
    connectPlayground(gpu),
    setUpGalaxy(section("galaxy"), gpu),
    setUpFilters(section("filters"), gpu),
  ]);
} catch (error) {
  status.fail(`The examples cannot run here, but you can read and edit their code. ${error.message}`);
}
