import { equal, rejects, test, throws } from "./kit.js";

test("a tree is saved by dotted names, and comes back", async (gpu) => {
  const [a, b] = [gpu.tensor([1, 2]), gpu.tensor([3])];
  const file = await gpu.saveSafetensors({ layers: [{ w: a }, null, { w: b }], step: b });
  equal(Object.keys(gpu.loadSafetensors(file)).sort(), ["layers.0.w", "layers.2.w", "step"]);
  const { layers, step } = gpu.loadSafetensors(file, { tree: true });
  equal([await gpu.readback(layers[0].w), layers[1], layers.length, await gpu.readback(step)], [[1, 2], null, 3, [3]]);

  await rejects(gpu.saveSafetensors({ "a.b": a, a: { b } }), "argument", "two tensors", "a.b");
  const noTree = await gpu.saveSafetensors({ a, "a.b": b });
  throws(() => gpu.loadSafetensors(noTree, { tree: true }), "argument", "no tree");
});
