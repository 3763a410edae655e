import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: [tags.typeName, tags.meta, tags.function(tags.propertyName)], color: "var(--accent)" },
  { tag: tags.number, color: "var(--number)" },
  { tag: tags.string, color: "var(--string)" },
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

/** @param {HTMLElement} parent @param {{ language: object, label: string, onEdit(): void, onRun(): void }} options */
export function createEditor(parent, { language, label, onEdit, onRun }) {
  const run = () => {
    onRun();
    return true;
  };
  const extensions = [
    [lineNumbers(), lintGutter(), history(), bracketMatching(), language, syntaxHighlighting(colours), theme],
    keymap.of([{ key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorView.updateListener.of((update) => update.docChanged && onEdit()),
  ];
  const view = new EditorView({ parent, extensions });

  /** Marks the word at a column, or without a column the whole line. */
  function diagnosticFor({ line, column, message, severity = "error" }) {
    const { from, to, text } = view.state.doc.line(line);
    const start = column ? Math.min(column - 1, text.length) : Math.max(text.search(/\S/), 0);
    const end = column ? from + start + text.slice(start).match(/^(\w+|.?)/)[0].length : to;
    return { from: from + start, to: end, message, severity };
  }

  return {
    text: () => view.state.doc.toString(),
    /** Starts afresh with another text, which does not count as an edit. */
    replace: (doc) => view.setState(EditorState.create({ doc, extensions })),
    /** Marks each error or note that has a line, in place of earlier marks. */
    mark(errors) {
      const placed = errors.filter(({ line }) => Number.isInteger(line) && line >= 1 && line <= view.state.doc.lines);
      view.dispatch(setDiagnostics(view.state, placed.map(diagnosticFor)));
    },
  };
}
