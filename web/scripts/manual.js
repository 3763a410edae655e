import { makeRunnable } from "./manual/examples.js";
import { setUpSearch } from "./manual/search.js";

for (const example of document.querySelectorAll(".example")) makeRunnable(example);
setUpSearch(document.querySelector("search"));

// On a phone the list of pages would push the page itself off the screen.
const narrow = matchMedia("(max-width: 50rem)");
narrow.onchange = () => document.querySelector(".sidebar details").toggleAttribute("open", !narrow.matches);
narrow.onchange();
