// Reads the manual: every Markdown file of docs/, in the order of the README's tables.
import { readdirSync, readFileSync } from "node:fs";
import { markdown } from "./markdown.js";

const textOf = (token) => (token.children ? token.children.map((child) => child.content).join("") : token.content);

/** Cuts a page at its headings. */
function sectionsOf(tokens) {
  const sections = [];
  for (const [i, token] of tokens.entries()) {
    if (token.type === "heading_open") {
      sections.push({ tag: token.tag, id: token.attrGet("id"), heading: textOf(tokens[i + 1]), text: "" });
    } else if (token.content && tokens[i - 1].type !== "heading_open") {
      sections.at(-1).text += `${textOf(token)} `;
    }
  }
  return sections;
}

function readPage(file) {
  const text = readFileSync(`docs/${file}`, "utf8");
  if (!text.startsWith("# ")) throw new Error(`docs/${file} must start with its title, as "# Title"`);
  const tokens = markdown.parse(text, {});
  const sections = sectionsOf(tokens);
  return {
    name: file.replace(/\.md$/, ""),
    title: sections[0].heading,
    text,
    sections,
    headings: sections.filter(({ tag }) => tag === "h2").map(({ id, heading }) => ({ id, heading })),
    links: tokens.flatMap((token) => token.children ?? []).flatMap((child) => child.attrGet("href") ?? []),
  };
}

export const pages = readdirSync("docs")
  .filter((file) => file.endsWith(".md"))
  .map(readPage);

/** Each of the README's tables of pages is a group, which its first column names. Pages that it lacks come last. */
function readNavigation() {
  const groups = [];
  let header;
  for (const line of readFileSync("README.md", "utf8").split("\n")) {
    const [, title, name, topic] = line.match(/^\| \[(.*?)\]\(docs\/([\w-]+)\.md\) \| (.*) \|$/) ?? [];
    if (name) {
      if (groups.at(-1)?.title !== header) groups.push({ title: header, pages: [] });
      groups.at(-1).pages.push({ name, title, topic: markdown.renderInline(topic) });
    } else if (line.startsWith("| ")) {
      header = line.split("|")[1].trim();
    }
  }
  const listed = new Set(groups.flatMap((group) => group.pages).map(({ name }) => name));
  const others = pages.filter(({ name }) => !listed.has(name)).map(({ name, title }) => ({ name, title }));
  return others.length > 0 ? [...groups, { title: "More", pages: others }] : groups;
}

export const navigation = readNavigation();

export const searchSections = pages.flatMap(({ name, title, sections }) =>
  sections.map(({ id, heading, text }) => ({ id: `${name}.html#${id}`, page: title, heading, text })),
);
