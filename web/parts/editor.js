import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const keywords =
  /^(alias|break|case|const|const_assert|continue|continuing|default|else|enable|false|fn|for|if|let|loop|override|requires|return|struct|switch|true|var|while)$/;
const types = /^(array|atomic|bool|f16|f32|i32|u32|ptr|sampler\w*|texture_\w+|vec[234][fhiu]?|mat[234]x[234][fh]?)$/;

const wgsl = StreamLanguage.define({
  startState: () => ({ comments: 0 }),
  token(stream, state) {
    if (stream.match("/*")) state.comments++;
    else if (state.comments > 0 && stream.match("*/")) state.comments--;
    else if (state.comments > 0) stream.next();
    else if (!stream.match(/^\/\/.*/)) return tokenOfCode(stream);
    return "comment";
  },
});

function tokenOfCode(stream) {
  if (stream.match(/^@\w+/)) return "meta";
  if (stream.match(/^\.?\d[\w.]*/)) return "number";
  const [word] = stream.match(/^\w+/) ?? [stream.next()];
  if (keywords.test(word)) return "keyword";
  return types.test(word) ? "typeName" : null;
}

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: [tags.typeName, tags.meta], color: "var(--accent)" },
  { tag: tags.number, color: "var(--number)" },
  { tag: tags.comment, color: "var(--soft)", fontStyle: "italic" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", minHeight: "18rem" },
  ".cm-content": { caretColor: "var(--ink)", padding: "0.75rem 0" },
  ".cm-scroller": { font: "var(--mono)" },
  ".cm-gutters": { background: "none", border: "none", color: "var(--soft)" },
  ".cm-tooltip": { background: "var(--card)" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "-2px" },
});

/** @param {HTMLElement} parent @param {string} doc @param {{ onChange(): void, onRun(): void }} handlers */
export function createEditor(parent, doc, { onChange, onRun }) {
  const run = () => {
    onRun();
    return true;
  };
  const view = new EditorView({
    parent,
    doc,
    extensions: [
      [lineNumbers(), lintGutter(), history(), bracketMatching(), wgsl, syntaxHighlighting(colours), theme],
      keymap.of([{ key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "WGSL source", tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && onChange()),
    ],
  });
  return {
    text: () => view.state.doc.toString(),
    /** Marks a compile error at its line, or with nothing clears the mark. */
    mark(error) {
      const { doc } = view.state;
      const line = error?.line <= doc.lines ? doc.line(error.line) : undefined;
      const marks = line
        ? [
            {
              from: Math.min(line.from + error.column - 1, line.to),
              to: line.to,
              severity: "error",
              message: error.message,
            },
          ]
        : [];
      view.dispatch(setDiagnostics(view.state, marks));
    },
  };
}
