import { javascript } from "@codemirror/lang-javascript";
import { statusOf } from "../../parts/dom.js";
import { doneMessage, runInSandbox } from "../../parts/sandbox.js";
import { createEditor } from "./editor.js";

/** The JavaScript tab. It calls `onEdit` when the visitor has changed its draft. @param {HTMLElement} panel */
export function createScriptTab(panel, onEdit) {
  const [status, output] = [statusOf(panel), panel.querySelector(".output")];
  const editor = createEditor(panel.querySelector(".editor"), {
    language: javascript(),
    label: "JavaScript source",
    onEdit,
    onRun: run,
  });
  let stop;

  function run() {
    stop?.();
    editor.mark([]);
    status.say("Running…");
    stop = runInSandbox(editor.text(), output, {
      onDone: (backend) => status.say(doneMessage(backend)),
      onError({ message, line }) {
        editor.mark([{ message, line }]);
        status.fail(line ? `Line ${line}: ${message}` : message);
      },
    });
  }

  function open(source) {
    stop?.();
    editor.replace(source);
    output.replaceChildren();
    status.say("");
  }

  panel.querySelector("[name=run]").onclick = run;
  panel.querySelector("[name=stop]").onclick = () => {
    stop?.();
    status.say("Stopped.");
  };
  return { status, draft: editor.text, open, run };
}
