// Birds that steer by their neighbours. A grid of cells as wide as a bird sees finds those, so a frame
// takes time in proportion to the birds, and not to their pairs. The world is a unit square that wraps.
const source = `
  struct Bird { at: vec2f, speed: vec2f }
  @group(0) @binding(0) var<storage> before: array<Bird>;
  @group(0) @binding(1) var<storage, read_write> after: array<Bird>;
  // The birds by cell, and where in that order each cell starts.
  @group(0) @binding(2) var<storage> order: array<i32>;
  @group(0) @binding(3) var<storage> starts: array<i32>;
  override side: i32;

  @compute @workgroup_size(64)
  fn main(@builtin(global_invocation_id) id: vec3u) {
    // In this order, neighbouring threads read the same cells.
    let own = order[id.x];
    let bird = before[own];
    let home = min(vec2i(bird.at * f32(side)), vec2i(side - 1));
    var steer = vec2f();
    var weights = 1.0;
    for (var near = 0; near < 9; near++) {
      let cell = (home + vec2i(near % 3, near / 3) + side - 1) % side;
      let number = cell.y * side + cell.x;
      for (var i = starts[number]; i < starts[number + 1]; i++) {
        let other = before[order[i]];
        let across = other.at - bird.at;
        let gap = (across - round(across)) * f32(side);
        let weight = max(1 - length(gap), 0);
        // Match its speed, and move towards it unless it is too close.
        steer += weight * (other.speed - bird.speed + gap * (length(gap) - 0.5));
        weights += weight;
      }
    }
    let speed = normalize(bird.speed + 0.3 * steer / weights);
    after[own] = Bird(fract(bird.at + 0.1 * speed / f32(side)), speed);
  }`;

/**
 * @param {import("weft").Gpu} gpu
 * @param {{ at: number[], speed: number[] }[]} birds Each speed has a length of 1.
 * @param {number} side The cells along each edge: 3 or more.
 */
export async function createFlock(gpu, birds, side = 64) {
  const kernel = await gpu.compile(source, { constants: { side } });
  let present = await gpu.upload(birds, { type: kernel.types.Bird });
  let spare = await gpu.alloc({ type: kernel.types.Bird, length: birds.length });

  const fly = gpu.record((before, after) => {
    const place = before
      .field("at")
      .mul(side)
      .cast("i32")
      .minimum(side - 1);
    const cells = place.slice(null, 1).mul(side).add(place.slice(null, 0));
    const bits = Math.ceil(Math.log2(side * side));
    const { keys, values: order } = cells.sortKeyVal(gpu.arange(birds.length), 0, { bits });
    const starts = keys.searchsorted(gpu.arange(side * side + 1));
    gpu.dispatch(kernel, { before, after, order, starts }, { threads: birds.length });
  });

  /** Moves the birds, and returns their buffer. */
  return function frame() {
    fly(present, spare);
    [present, spare] = [spare, present];
    return present;
  };
}
