// The picture is made by examples/julia.html, which the page holds as it is shown. This only says how that went.
import { reporter } from "../parts/dom.js";

const status = reporter(document.getElementById("adapter"));
const where = (await weft.available()) ? "with WebGPU" : "on your CPU, because this browser has no WebGPU";
status.say(`This program runs here, ${where}. Drag the slider.`);
addEventListener("error", ({ message }) => status.fail(message));
addEventListener("unhandledrejection", ({ reason }) => status.fail(reason.message));
