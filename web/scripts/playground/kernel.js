import { statusOf } from "../../parts/dom.js";
import { rounded } from "../../parts/numbers.js";
import { bufferFor, threadsIn } from "./bindings.js";
import { marksOfError, marksOfPrinted, printedList } from "./checks.js";
import { createEditor } from "./editor.js";
import { createInputs } from "./inputs.js";
import { views } from "./results.js";
import { wgsl } from "./wgsl.js";

const defaultSide = 64;

/** The kernel tab. It calls `onEdit` when the visitor has changed its draft. @param {HTMLElement} panel */
export function createKernelTab(panel, onEdit) {
  const [form, results, status] = [panel.querySelector("form"), panel.querySelector(".results"), statusOf(panel)];
  const printout = panel.querySelector(".printed");
  const inputs = createInputs(panel.querySelector(".inputs"));
  const editor = createEditor(panel.querySelector(".editor"), {
    language: wgsl,
    label: "WGSL source",
    onRun: () => form.requestSubmit(),
    onEdit() {
      onEdit();
      clearTimeout(compileTimer);
      compileTimer = setTimeout(tryCompiling, 500);
    },
  });
  const { promise: device, resolve: connect } = Promise.withResolvers();
  let compileTimer;
  /** Whether the last kernel's workgroups had one axis. */
  let wasLinear;
  /** The latest run. Its buffers are kept, so that they can be shown in another way. */
  let latest;

  /** Keeps the fields in step with a kernel that has been edited. */
  function followKernel(kernel, bindings) {
    const isLinear = kernel.workgroupSize[1] === 1 && kernel.workgroupSize[2] === 1;
    const threadsWereLinear = (form.threads.value.match(/\d+/g) ?? []).length <= 1;
    if (isLinear !== (wasLinear ?? isLinear) && isLinear !== threadsWereLinear) {
      form.threads.value = isLinear ? "" : `${defaultSide}, ${defaultSide}`;
    }
    wasLinear = isLinear;
    const counts = form.threads.value.match(/\d+/g) ?? [defaultSide];
    const length = counts.reduce((product, count) => product * Number(count), 1);
    inputs.follow(kernel, bindings, length);
  }

  async function compile(gpu) {
    const source = editor.text();
    const kernel = await gpu.compile(source);
    const bindings = kernel.bindings.filter((binding) => binding.used);
    if (source === editor.text()) followKernel(kernel, bindings);
    return { kernel, bindings };
  }

  async function tryCompiling() {
    const [source, before] = [editor.text(), latest];
    const isCurrent = () => source === editor.text() && latest === before;
    try {
      (await compile(await device)).kernel.dispose();
      if (!isCurrent()) return;
      editor.mark([]);
      status.say("It compiles.");
      onEdit();
    } catch (error) {
      if (!isCurrent()) return;
      editor.mark([error]);
      status.fail(error.message);
    }
  }

  async function showResults(run) {
    if (!run?.outputs) return;
    const view = form.view.value;
    const shown = await Promise.all(run.outputs.map((buffer) => views[view](run.gpu, buffer, run.threads)));
    if (run === latest && view === form.view.value) results.replaceChildren(...shown);
  }

  /** On the CPU each run gets a device of its own, since only disposing of that ends an endless kernel. */
  async function deviceFor(run) {
    const shared = await device;
    if (!run.check && shared.info.backend !== "cpu") return shared;
    const own = await weft.init({ backend: "cpu", check: run.check, onPrint: (line) => run.printed.push(line) });
    run.owned.push(own);
    return own;
  }

  /** Runs the kernel, fills in `run`, and returns what to say of it. */
  async function perform(run) {
    const gpu = await deviceFor(run);
    const { kernel, bindings } = await compile(gpu);
    run.owned.push(kernel);
    const args = Object.create(null);
    for (const binding of bindings) {
      args[binding.name] = await bufferFor(gpu, kernel, binding, inputs.text(binding.name));
      run.owned.push(args[binding.name]);
    }
    const outputs = bindings.filter(({ kind }) => kind === "read_write").map(({ name }) => args[name]);
    const threads = threadsIn(form.threads.value, outputs[0]);
    // The next run has begun, and could not end this one's kernel.
    if (run !== latest) return "";
    const { timed, ms } = await gpu.profile(() => gpu.dispatch(kernel, args, { threads }));
    await gpu.synchronize();
    Object.assign(run, { gpu, outputs, threads });
    await showResults(run);
    if (run.check) return "Done. The checker ran it on the CPU, and found nothing wrong.";
    return timed ? `Done. The kernel took ${rounded(ms)} ms.` : "Done. This device cannot time kernels.";
  }

  function forgetRun() {
    clearTimeout(compileTimer);
    for (const resource of latest?.owned ?? []) resource.dispose();
    latest = undefined;
    results.replaceChildren();
    printout.replaceChildren();
    editor.mark([]);
    status.say("");
  }

  async function run() {
    forgetRun();
    const thisRun = { check: form.check.checked, owned: [], printed: [] };
    latest = thisRun;
    status.say("Running…");
    const { outcome, error } = await perform(thisRun).then(
      (outcome) => ({ outcome }),
      (error) => ({ error }),
    );
    if (thisRun !== latest) {
      for (const resource of thisRun.owned) resource.dispose();
      return;
    }
    if (thisRun.printed.length > 0) printout.append(printedList(thisRun.printed));
    editor.mark([...marksOfPrinted(thisRun.printed), ...(error ? marksOfError(error) : [])]);
    if (error) status.fail(error.message);
    else status.say(outcome);
  }

  /** @param {import("../../parts/link.js").KernelDraft} draft */
  function open(draft) {
    forgetRun();
    wasLinear = undefined;
    editor.replace(draft.source);
    inputs.replace(draft.inputs);
    form.threads.value = draft.threads;
    form.check.checked = draft.check;
    form.view.value = Object.hasOwn(views, draft.view) ? draft.view : "table";
  }

  const draft = () => ({
    source: editor.text(),
    threads: form.threads.value,
    view: form.view.value,
    check: form.check.checked,
    inputs: inputs.entries(),
  });

  form.oninput = onEdit;
  form.view.onchange = status.guard(() => showResults(latest));
  // Code that has not been run, such as a link's, waits for Run.
  form.check.onchange = () => latest && run();
  form.onsubmit = (event) => {
    event.preventDefault();
    run();
  };
  return { status, draft, open, run, connect };
}
