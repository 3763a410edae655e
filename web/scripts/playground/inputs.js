import { element } from "../../parts/dom.js";
import { defaultText, labelOf } from "./bindings.js";

/** The text fields of a kernel's bindings. A text outlives its field, in case the binding comes back. */
export function createInputs(parent) {
  let texts = new Map();
  let names = [];
  let shownLabels;

  function show(labels) {
    // Making the fields again would take the focus from one that is being typed in.
    if (labels.join("\n") === shownLabels) return;
    shownLabels = labels.join("\n");
    const fields = names.map((name, i) => {
      const input = element("input", { value: texts.get(name), spellcheck: false, autocomplete: "off" });
      input.oninput = () => texts.set(name, input.value);
      return element("label", {}, labels[i], input);
    });
    parent.replaceChildren(...fields);
  }

  return {
    text: (name) => texts.get(name),
    entries: () => names.map((name) => [name, texts.get(name)]),
    replace(entries) {
      texts = new Map(entries);
      names = [...texts.keys()];
      shownLabels = undefined;
      show(names);
    },
    /** Gives each of the bindings a field. A new array starts with `length` elements. */
    follow(kernel, bindings, length) {
      names = bindings.map(({ name }) => name);
      for (const binding of bindings) {
        if (!texts.has(binding.name)) texts.set(binding.name, defaultText(kernel, binding, length));
      }
      show(bindings.map(labelOf));
    },
  };
}
