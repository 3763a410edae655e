import { createFlock } from "../../examples/flocking.js";
import { assert, close, equal, range, readAll, test, throws } from "./kit.js";

const typesOf = async (gpu, structs) =>
  (await gpu.compile(`${structs} @compute @workgroup_size(1) fn main() {}`)).types;

test("a field is a member as a tensor, also in a recording", async (gpu) => {
  const { Item } = await typesOf(gpu, "struct Part { at: vec3f } struct Item { id: u32, parts: array<Part, 2> }");
  const items = (first) =>
    range(2, (i) => ({ id: first + i, parts: range(2, (j) => ({ at: range(3, (k) => first + 6 * i + 3 * j + k) })) }));
  const [one, other] = await Promise.all([0, 100].map((first) => gpu.upload(items(first), { type: Item })));
  const at = one.field("parts.at");
  equal([at.dtype, at.shape, await gpu.readback(at)], ["f32", [2, 2, 3], range(12)]);

  const recorded = gpu.record((buffer) => [buffer.field("id"), one.field("parts.at").max()]);
  equal(await readAll(gpu, recorded(one)), [[0, 1], [11]]);
  gpu.write(one, items(10));
  equal(await readAll(gpu, recorded(other)), [[100, 101], [21]]);

  throws(() => one.field("name"), "argument", "it has id, parts");
  throws(() => one.field(0), "argument", "a string");
  throws(() => one.field("id", {}), "argument", "one argument");
  equal((await gpu.alloc({ type: Item, length: 0 })).field("parts.at").shape, [0, 2, 3]);
  one.dispose();
  throws(() => one.field("id"), "disposed");
});

test("a field may be an array without a length, or f16", async (gpu) => {
  const { List } = await typesOf(gpu, "struct List { count: i32, items: array<vec3f> }");
  const list = await gpu.upload({ count: -2, items: range(2, (i) => range(3, (j) => 3 * i + j)) }, { type: List });
  equal(list.field("items").shape, [1, 2, 3]);
  equal(await readAll(gpu, [list.field("count"), list.field("items")]), [[-2], range(6)]);
  if (!gpu.info.features.includes("shader-f16")) return;

  const { Mixed } = await typesOf(gpu, "enable f16; struct Mixed { a: f16, b: f16, c: u32, d: vec3h }");
  const mixed = await gpu.upload([{ a: 1, b: 2, c: 3, d: [4, 5, 6] }], { type: Mixed });
  const [b, d] = ["b", "d"].map((name) => mixed.field(name));
  equal(await readAll(gpu, [b.cast("f32"), mixed.field("c"), d.cast("f32")]), [[2], [3], [4, 5, 6]]);
  equal(await gpu.readback(b.broadcastTo([2]).bitcast("u32").bitcast("f16").cast("f32")), [2, 2]);
});

test("a recording's numbers can be shifts, bounds, seeds and values to search for", async (gpu) => {
  const x = gpu.arange(5);
  const work = (n) => [x.roll(n), x.searchsorted(n), gpu.random.randint(9, 0, n, { seed: n })];
  const recorded = gpu.record(work);
  for (const n of [2, 4, 13]) equal(await readAll(gpu, recorded(n)), await readAll(gpu, work(n)));
  throws(() => gpu.record((n) => gpu.random.permutation(n))(3), "argument", "no argument of a recording");
});

/** A frame of examples/flocking.js, in which every bird looks at every other. */
function flyByAllPairs(birds, side) {
  return birds.map(({ at, speed }) => {
    const steer = [0, 0];
    let weights = 1;
    for (const other of birds) {
      const gap = at.map((own, axis) => other.at[axis] - own).map((across) => (across - Math.round(across)) * side);
      const distance = Math.hypot(...gap);
      const weight = Math.max(1 - distance, 0);
      for (const axis of [0, 1])
        steer[axis] += weight * (other.speed[axis] - speed[axis] + gap[axis] * (distance - 0.5));
      weights += weight;
    }
    const turned = speed.map((own, axis) => own + (0.3 * steer[axis]) / weights);
    return turned.map((part) => part / Math.hypot(...turned));
  });
}

test("flocking on a grid agrees with all pairs, in few dispatches", async (gpu) => {
  const side = 12;
  const birds = range(700, (i) => ({ at: [(i * i * 0.618) % 1, (i * 0.7549) % 1], speed: [Math.cos(i), Math.sin(i)] }));
  const frame = await createFlock(gpu, birds, side);
  let before = await gpu.readback(frame());
  for (let i = 0; i < 2; i++) {
    const earlier = gpu.stats().dispatches;
    const after = await gpu.readback(frame());
    const dispatches = gpu.stats().dispatches - earlier;
    assert(dispatches <= 5, `a frame took ${dispatches} dispatches`);
    close(
      after.flatMap(({ speed }) => Array.from(speed)),
      flyByAllPairs(before, side).flat(),
      1e-4,
    );
    before = after;
  }
});
