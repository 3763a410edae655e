import { equal, ofWebGpu, pageTest, shownOn } from "./kit.js";

/** Runs the manual's recipe as a module, on a canvas of its own. */
async function runRecipe() {
  const manual = await (await fetch("/docs/recipes.md")).text();
  const library = new URL("/node_modules/three/build/three.webgpu.js", location.href);
  const recipe = manual.match(/```javascript\n(import \* as THREE.*?)```/s)[1].replace("three/webgpu", library);
  const source = `const canvas = new OffscreenCanvas(16, 16); ${recipe} export { canvas, gpu, renderer, frame };`;
  return import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
}

ofWebGpu(pageTest)("three.js renders the buffer that a kernel wrote", async () => {
  const { canvas, gpu, renderer, frame } = await runRecipe();
  renderer.setAnimationLoop(null);
  const greenAtTheSides = async (angle) => {
    frame(1000 * angle);
    const pixels = await shownOn(canvas);
    return [2, 13].map((x) => pixels[4 * (8 * 16 + x) + 1]);
  };
  equal(await greenAtTheSides(0), [0, 255]);
  equal(await greenAtTheSides(Math.PI), [255, 0]);
  await gpu.synchronize();
  renderer.dispose();
  await gpu.dispose();
});
