import Prism from "prismjs";
import loadLanguages from "prismjs/components/index.js";

loadLanguages(["bash", "go", "json", "typescript", "wgsl"]);
Prism.languages.mjs = Prism.languages.js;

// A kernel inside a script is coloured as WGSL, and not as one long string.
Prism.languages.insertBefore("javascript", "comment", {
  kernel: { pattern: /(?<=(?:\(|= ))`[^`]*@compute[^`]*`/, greedy: true, inside: Prism.languages.wgsl },
});
// Inserting makes a new grammar, which HTML's scripts must use too.
Prism.languages.html.tag.addInlined("script", "javascript");

/** Returns code as a coloured block of HTML. An unknown language is left plain. */
export function highlight(code, language) {
  const html = Prism.highlight(code.trimEnd(), Prism.languages[language] ?? Prism.languages.plain, language);
  return `<pre tabindex="0"><code>${html}</code></pre>`;
}
