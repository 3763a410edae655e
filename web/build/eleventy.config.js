// Eleventy makes the site's HTML. internal/cmd/site runs it from the repository root, and adds the scripts and files.
import { readFileSync } from "node:fs";
import { headlineFigures } from "./figures.js";
import { highlight } from "./highlight.js";
import { navigation, pages, searchSections } from "./manual.js";
import { markdown } from "./markdown.js";
import { linkedSources } from "./sources.js";

const read = (path) => readFileSync(path, "utf8");

export default function configure(eleventy) {
  eleventy.setLibrary("md", markdown);
  for (const { name, title, text, headings } of pages) {
    eleventy.addTemplate(`docs/${name}.md`, text, { layout: "manual.njk", title, headings });
  }
  eleventy.addTemplate("notices.md", read("NOTICES.md"), { layout: "page.njk", title: "Notices", kind: "prose" });

  // Plain file names and relative links let the site live in any folder of any static host.
  eleventy.addGlobalData("permalink", () => (data) => `${data.page.filePathStem}.html`);
  eleventy.addFilter("rootOf", (url) => "../".repeat(url.split("/").length - 2) || "./");

  eleventy.addGlobalData("figures", headlineFigures);
  eleventy.addGlobalData("navigation", navigation);
  eleventy.addGlobalData("searchSections", searchSections);
  eleventy.addGlobalData("sources", linkedSources(pages));
  eleventy.addFilter("read", read);
  eleventy.addFilter("listing", (path) => highlight(read(path), path.split(".").at(-1)));
  return { dir: { input: "web/pages", includes: "../layouts", output: "site" }, markdownTemplateEngine: false };
}
