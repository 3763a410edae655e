// Runs the tests of one file, each on a device of its own.
import { tests } from "./kit.js";

const query = new URL(import.meta.url).searchParams;
await import(`./${query.get("file")}.test.js`);

for (const { name, body } of tests.splice(0).filter(({ name }) => name.includes(query.get("only")))) {
  const start = performance.now();
  let error;
  const gpu = await weft.init();
  try {
    await body(gpu);
  } catch (thrown) {
    error = `${thrown}\n${thrown?.stack}`;
  }
  await gpu.dispose();
  await harness.report({ name, error, milliseconds: Math.round(performance.now() - start) });
}
