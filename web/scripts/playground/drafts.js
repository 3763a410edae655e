// Each entry of the browser's history keeps its own edits, so that a reload or Back finds them as they were.
const keyOf = (entry) => `weft-playground-1 ${entry}`;

function currentEntry() {
  if (!history.state) history.replaceState({ entry: Math.random().toString(36) }, "");
  return history.state.entry;
}

export function saveDraft(draft) {
  try {
    const text = JSON.stringify(draft);
    sessionStorage.setItem(keyOf(currentEntry()), text);
    sessionStorage.setItem(keyOf("latest"), text);
  } catch {
    // Storage may be full or forbidden. The playground works without it.
  }
}

/** This entry's edits, or on a new visit without a link, the latest ones. */
export function savedDraft() {
  try {
    const entry = history.state || location.hash ? currentEntry() : "latest";
    const draft = JSON.parse(sessionStorage.getItem(keyOf(entry)));
    if (draft) saveDraft(draft);
    else currentEntry();
    return draft ?? undefined;
  } catch {
    return undefined;
  }
}
