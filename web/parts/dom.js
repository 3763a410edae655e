/** Makes an element. Children that are strings stay text. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Returns the ways to write to a status line. @param {HTMLElement} line */
export function reporter(line) {
  function say(text) {
    line.textContent = text;
    line.classList.remove("wrong");
  }
  /** What follows a message's first line is source code, with a caret under the mistake. */
  function fail(text) {
    const [sentence, ...quoted] = text.split("\n");
    line.replaceChildren(sentence);
    if (quoted.length > 0) line.append(element("span", { className: "quote", tabIndex: 0 }, quoted.join("\n")));
    line.classList.add("wrong");
  }
  /** Wraps an event handler so that its failure is shown. */
  const guard =
    (handler) =>
    async (...args) => {
      try {
        await handler(...args);
      } catch (error) {
        fail(error.message);
      }
    };
  return { say, fail, guard };
}

export const statusOf = (section) => reporter(section.querySelector("[role=status]"));

/** Enables a button that runs a long task, one at a time. Disabling it meanwhile would drop the keyboard's focus. */
export function runOnClick(button, task) {
  button.disabled = false;
  button.onclick = async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    await task();
    button.ariaDisabled = null;
  };
}

/** Returns a function that runs tasks in turn, and marks the section as busy until the last has ended. */
export function busyQueue(section) {
  let last = Promise.resolve();
  return (task) => {
    section.ariaBusy = "true";
    const turn = last.then(task).finally(() => {
      if (last === turn) section.ariaBusy = null;
    });
    last = turn;
  };
}
