import MiniSearch from "minisearch";
import { element, statusOf } from "../../parts/dom.js";

const mostResults = 8;

async function loadIndex() {
  const response = await fetch("search.json");
  if (!response.ok) throw new Error(`The index could not be fetched: the server answered ${response.status}.`);
  const fields = ["page", "heading", "text"];
  const index = new MiniSearch({
    fields,
    storeFields: fields,
    tokenize: (text) => text.split(/[^\p{L}\p{N}]+/u),
    searchOptions: { prefix: true, fuzzy: 0.1, combineWith: "AND", boost: { heading: 4, page: 2 } },
  });
  index.addAll(await response.json());
  return index;
}

function resultFor({ id, page, heading, text, terms }) {
  const start = Math.max(text.toLowerCase().indexOf(terms[0]) - 30, 0);
  const title = element("strong", {}, heading === page ? page : `${page}: ${heading}`);
  const excerpt = element("small", {}, `${start > 0 ? "…" : ""}${text.slice(start, start + 100)}…`);
  return element("li", {}, element("a", { href: id }, title, excerpt));
}

/** @param {HTMLElement} box */
export function setUpSearch(box) {
  const [input, list, status] = [box.querySelector("input"), box.querySelector("ol"), statusOf(box)];
  let loading;

  input.oninput = status.guard(async () => {
    loading ??= loadIndex().catch((error) => {
      loading = undefined;
      throw error;
    });
    const index = await loading;
    const query = input.value.trim();
    const found = index.search(query).slice(0, mostResults);
    list.replaceChildren(...found.map(resultFor));
    status.say(query && found.length === 0 ? `No page mentions “${query}”.` : "");
  });
  input.onkeydown = ({ key }) => {
    if (key === "Enter") list.querySelector("a")?.click();
  };
}
