// The scripts among these are text to edit, and are not bundled as code.
import blur from "./presets/blur.wgsl";
import gradient from "./presets/gradient.txt";
import julia from "./presets/julia.wgsl";
import particles from "./presets/particles.wgsl";
import race from "./presets/race.wgsl";
import reduction from "./presets/reduction.wgsl";
import tensors from "./presets/tensors.txt";

function kernel(name, title, { inputs, check = false, ...fields }) {
  return { name, title, tab: "kernel", kernel: { ...fields, check, inputs: Object.entries(inputs) } };
}

export const presets = [
  kernel("julia", "A fractal", {
    source: julia,
    inputs: { params: '{"c": [-0.8, 0.156], "steps": 200}', image: "144000" },
    threads: "480, 300",
    view: "image",
  }),
  kernel("reduction", "A reduction", {
    source: reduction,
    inputs: { values: "512", sums: "8" },
    threads: "512",
    view: "table",
  }),
  kernel("blur", "A blur", {
    source: blur,
    inputs: { radius: "6", image: "75600" },
    threads: "360, 210",
    view: "image",
  }),
  kernel("particles", "Particles", {
    source: particles,
    inputs: { params: '{"shape": [-1.4, 1.6, 1, 0.7], "steps": 20}', image: "86400" },
    threads: "360, 240",
    view: "image",
  }),
  kernel("race", "A kernel with a race", {
    source: race,
    inputs: { values: "8", reversed: "8" },
    threads: "8",
    view: "table",
    check: true,
  }),
  { name: "tensors", title: "Tensors as a picture", tab: "script", script: tensors },
  { name: "gradient", title: "Gradient descent", tab: "script", script: gradient },
];

/** What each tab holds before a preset, a link or a saved draft replaces it. */
export const firstDraft = { kernel: presets[0].kernel, script: tensors };
