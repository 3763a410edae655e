// Learns four lines by heart, with a checkpoint half way: ./build.sh run examples/llama/train.js
import { createModel } from "./model.js";
import { alphabet, decode, encode, text } from "./text.js";

// The same bits on every run need the same kernels.
const gpu = await weft.init({ autotune: false });
const sizes = { layers: 2, heads: 4, sharedHeads: 2, headWidth: 8, hidden: 64 };
const newModel = () => createModel(gpu, { ...sizes, vocabulary: alphabet.length, context: text.length - 1 });
const tokens = gpu.tensor([encode(text)], undefined, { dtype: "i32" });

async function train(model, from, to) {
  for (let step = from; step < to; step++) {
    const loss = model.step(tokens, 0.01 * (1 - step / 200));
    if (step % 25 === 0) console.log(`Step ${step}: a loss of ${(await gpu.readback(loss))[0].toFixed(4)}`);
    loss.dispose();
  }
}

const first = newModel();
await train(first, 0, 50);
const checkpoint = await first.save();

const resumed = newModel();
resumed.restore(checkpoint);
await train(resumed, 50, 100);

const recited = decode(await resumed.generate(encode("Shall"), text.length));
console.log(recited);
if (recited !== text) throw new Error("expected the lines that it was trained on");
