import { bufferFor, defaultText, labelOf } from "./bindings.js";
import { element, plot, short, statusOf } from "./dom.js";
import { createEditor } from "./editor.js";
import { linkTo, sharedInLink } from "./link.js";

const example = {
  source: `// A Julia set. Edit it, then press Run or Ctrl+Enter.
struct Params { c: vec2f, steps: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> image: array<vec4f>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var z = (vec2f(id.xy) - vec2f(240, 150)) / 150;
  var n = 0u;
  for (; n < params.steps && dot(z, z) < 4; n++) {
    z = vec2f(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + params.c;
  }
  let t = f32(n) / f32(params.steps);
  image[id.y * 480 + id.x] = vec4f(pow(vec3f(t), vec3f(1.2, 0.7, 0.4)), 1);
}
`,
  threads: "480, 300",
  view: "image",
  inputs: new Map([
    ["params", '{"c": [-0.8, 0.156], "steps": 200}'],
    ["image", "144000"],
  ]),
};

const tableRows = 16;

async function show(gpu, name, buffer, view, [width, height = 1]) {
  if (view === "image") {
    const canvas = element("canvas", { className: "picture", role: "img", ariaLabel: `${name} as an image` });
    await gpu.draw(buffer, canvas, { width, height });
    return canvas;
  }
  const values = await gpu.readback(buffer, view === "table" ? { length: Math.min(buffer.length, tableRows) } : {});
  if (view === "plot")
    return plot(name, Array.isArray(values) ? values.flatMap((struct) => Object.values(struct).flat(9)) : values);
  const count = Math.min(buffer.length, tableRows);
  const each = values.length / count;
  const cell = (i) =>
    Array.isArray(values)
      ? JSON.stringify(values[i])
      : Array.from(values.slice(i * each, (i + 1) * each), short).join(", ");
  const rows = Array.from({ length: count }, (_, i) =>
    element("tr", {}, element("th", { scope: "row" }, i), element("td", {}, cell(i))),
  );
  return element("table", {}, element("caption", {}, `${name}: ${count} of ${buffer.length}`), ...rows);
}

/** Shows the playground, and returns the function that gives it a device. @param {HTMLElement} section */
export function setUpPlayground(section) {
  const form = section.querySelector("form");
  const runButton = form.querySelector("[type=submit]");
  const status = statusOf(section);
  const shared = sharedInLink();
  const { source, inputs: given, ...fields } = shared ?? example;
  const inputs = new Map(given);
  let gpu;
  let timer;

  const showInputs = (labels) => {
    const field = ([name, label]) =>
      element(
        "label",
        {},
        label,
        element("input", {
          value: inputs.get(name),
          spellcheck: false,
          oninput: ({ target }) => inputs.set(name, target.value),
        }),
      );
    form.querySelector(".inputs").replaceChildren(...labels.map(field));
  };

  async function compile() {
    clearTimeout(timer);
    const kernel = await gpu.compile(editor.text()).catch((error) => {
      editor.mark(error);
      throw error;
    });
    editor.mark();
    const used = kernel.bindings.filter((binding) => binding.used);
    for (const binding of used.filter(({ name }) => !inputs.has(name)))
      inputs.set(binding.name, defaultText(kernel, binding));
    // Rebuilding the fields would take the focus from one that is being typed in.
    if (!form.querySelector(".inputs:focus-within"))
      showInputs(used.map((binding) => [binding.name, labelOf(binding)]));
    return { kernel, used };
  }

  async function run() {
    const { kernel, used } = await compile();
    const threads = form.threads.value.split(/[,×x]/).map(Number);
    const args = Object.create(null);
    try {
      for (const binding of used) args[binding.name] = await bufferFor(gpu, kernel, binding, inputs.get(binding.name));
      const { timed, ms } = await gpu.profile(() => gpu.dispatch(kernel, args, { threads }));
      const outputs = used.filter(({ kind }) => kind === "read_write");
      const shown = await Promise.all(outputs.map(({ name }) => show(gpu, name, args[name], form.view.value, threads)));
      form.querySelector(".results").replaceChildren(...shown);
      status.say(timed ? `GPU time: ${short(ms)} ms` : "Done. This adapter cannot time kernels.");
    } finally {
      for (const owned of [kernel, ...Object.values(args)]) owned.dispose();
    }
  }

  const check = status.guard(async () => {
    (await compile()).kernel.dispose();
    status.say("It compiles.");
  });
  const editor = createEditor(section.querySelector(".editor"), source, {
    onChange() {
      clearTimeout(timer);
      if (gpu) timer = setTimeout(check, 500);
    },
    onRun: () => runButton.click(),
  });
  form.threads.value = fields.threads;
  form.view.value = ["image", "plot"].includes(fields.view) ? fields.view : "table";
  showInputs([...inputs.keys()].map((name) => [name, name]));
  if (shared) status.say("Someone shared this kernel. Read it, then press Run.");

  form.onsubmit = status.guard((event) => {
    event.preventDefault();
    return run();
  });
  form.share.onclick = status.guard(async () => {
    const link = linkTo({ source: editor.text(), threads: form.threads.value, view: form.view.value, inputs });
    history.replaceState(null, "", link);
    status.say("The link is in the address bar.");
    await navigator.clipboard?.writeText(link).then(
      () => status.say("The link is copied."),
      () => undefined,
    );
  });
  addEventListener("hashchange", () => sharedInLink() && location.reload());

  return (device) => {
    gpu = device;
    runButton.disabled = false;
    return shared ? undefined : status.guard(run)();
  };
}
