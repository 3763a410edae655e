import { element, reporter } from "../../parts/dom.js";
import { hashOfScript } from "../../parts/link.js";
import { doneMessage, runInSandbox } from "../../parts/sandbox.js";

/** An example's script, in which each line of the form "expression; // → value" prints its expression. */
function scriptOf(example) {
  let code = example.textContent;
  if (example.dataset.language === "html") {
    code = new DOMParser().parseFromString(code, "text/html").querySelector("script[type=module]").textContent;
  }
  return code.replace(/^( *)(?! |console\.log)(.*); \/\/ → /gm, "$1console.log($2); // → ");
}

// Each run has a device of its own, so only the last is kept.
let stopLast;

/** Gives a block of code a button that runs it, and a link that opens it in the playground. */
export function makeRunnable(example) {
  const script = scriptOf(example);
  const line = element("span", { role: "status" });
  const status = reporter(line);
  const output = element("div", { className: "output" });

  function run() {
    stopLast?.();
    let isRunning = true;
    const end = (show, text) => {
      isRunning = false;
      show(text);
    };
    status.say("Running…");
    const stop = runInSandbox(script, output, {
      onDone: (backend) => end(status.say, doneMessage(backend)),
      onError: ({ message }) => end(status.fail, message),
    });
    stopLast = () => {
      stop();
      if (isRunning) status.say("Stopped.");
    };
  }

  const button = element("button", { type: "button", onclick: run }, "Run");
  const link = element("a", { href: `../playground.html${hashOfScript(script)}` }, "Edit in the playground");
  example.append(element("div", { className: "row" }, button, link, line), output);
}
