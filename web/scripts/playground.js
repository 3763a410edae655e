import { withDevice } from "../parts/device.js";
import { element } from "../parts/dom.js";
import { hashOfKernel, hashOfScript, sharedIn } from "../parts/link.js";
import { saveDraft, savedDraft } from "./playground/drafts.js";
import { createKernelTab } from "./playground/kernel.js";
import { firstDraft, presets } from "./playground/presets.js";
import { createScriptTab } from "./playground/script.js";

const section = document.getElementById("playground");
const tabButtons = section.querySelectorAll("[name=tab]");
const presetMenu = section.querySelector("[name=preset]");
const presetPrefix = "#preset=";

let shownTab;
const save = () => saveDraft({ tab: shownTab, kernel: tabs.kernel.draft(), script: tabs.script.draft() });
const tabs = {
  kernel: createKernelTab(document.getElementById("kernel"), save),
  script: createScriptTab(document.getElementById("script"), save),
};

function showTab(tab) {
  shownTab = tab;
  for (const button of tabButtons) {
    button.ariaPressed = button.value === tab;
    document.getElementById(button.value).hidden = button.value !== tab;
  }
}

/** Shows what this entry of the history holds. Only a preset runs by itself: other code might never end. */
function open() {
  const saved = savedDraft();
  const shared = sharedIn(location.hash);
  const preset = presets.find(({ name }) => location.hash === presetPrefix + name) ?? presets[0];
  const draft = saved ?? { ...firstDraft, ...(shared ?? preset) };
  showTab(draft.tab);
  tabs.kernel.open(draft.kernel);
  tabs.script.open(draft.script);
  const tab = tabs[draft.tab];
  if (shared) tab.status.say("This code came in a link. Read it, then press Run.");
  else if (saved) tab.status.say("Your edits are as you left them. Press Run.");
  else tab.run();
}

async function share() {
  const { status, draft } = tabs[shownTab];
  history.replaceState(history.state, "", shownTab === "kernel" ? hashOfKernel(draft()) : hashOfScript(draft()));
  status.say("The link is in the address bar.");
  await navigator.clipboard?.writeText(location.href).then(
    () => status.say("The link is copied."),
    () => undefined,
  );
}

for (const button of tabButtons) {
  button.onclick = () => {
    showTab(button.value);
    save();
  };
}
for (const [tab, label] of Object.entries({ kernel: "Kernels", script: "JavaScript" })) {
  const options = presets.filter((preset) => preset.tab === tab).map(({ title, name }) => new Option(title, name));
  presetMenu.append(element("optgroup", { label }, ...options));
}
presetMenu.onchange = () => {
  // A preset is a new entry of the history, so Back returns to the edits that it replaces.
  history.pushState(null, "", presetPrefix + presetMenu.value);
  presetMenu.value = "";
  open();
};
section.querySelector("[name=share]").onclick = share;
// The link that skips the header changes the address too, but must leave the editor as it is.
addEventListener("popstate", () => location.hash !== "#content" && open());

open();
await withDevice(tabs.kernel.connect);
