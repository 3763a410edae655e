// Renders the manual's Markdown, which is written to be read in the repository too.
import MarkdownIt from "markdown-it";
import anchor from "markdown-it-anchor";
import { highlight } from "./highlight.js";

/** A heading's anchor as GitHub makes it, so that one link works in both places. */
const slugify = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

export const markdown = new MarkdownIt({ html: true }).use(anchor, { slugify, tabIndex: false });

/** The path from the repository's root that a link of the manual leads to, if it leaves docs/. */
export const sourcePathOf = (href) => href.match(/^\.\.\/([^#]*?)\/?(#.*)?$/)?.[1];

function siteLinkFor(href) {
  if (/^\w+:/.test(href)) return href;
  const path = sourcePathOf(href);
  if (path === "NOTICES.md") return "../notices.html";
  return path ? `../source/${path}.html` : href.replace(/\.md(?=#|$)/, ".html");
}

const { rules } = markdown.renderer;

rules.link_open = (tokens, i, options, _, renderer) => {
  tokens[i].attrSet("href", siteLinkFor(tokens[i].attrGet("href")));
  return renderer.renderToken(tokens, i, options);
};

// Tests run these blocks, so a reader can too.
const isRunnable = (code, language) =>
  language === "js" || (language === "html" && code.includes('<script type="module">'));

rules.fence = (tokens, i) => {
  const { content, info } = tokens[i];
  const block = highlight(content, info);
  return isRunnable(content, info) ? `<div class="example" data-language="${info}">${block}</div>\n` : `${block}\n`;
};

// A wide table scrolls by itself, and a keyboard must be able to reach it for that.
rules.table_open = () => '<div class="scrolls" tabindex="0"><table>\n';
rules.table_close = () => "</table></div>\n";
