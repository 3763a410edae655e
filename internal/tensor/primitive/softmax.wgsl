// Softmax along rows that fit the registers of 2^given.laneBits threads. Memory is read once and
// written once.
fn work(group: vec3u, local: u32) {
  let lanes = 1u << given.laneBits;
  let lane = local & (lanes - 1u);
  let row = group.x * (THREADS >> given.laneBits) + (local >> given.laneBits);

  var values: array<f32, ITEMS>;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, min(row, given.rows - 1u), min(lane + i * lanes, given.length - 1u));
  }
  var top = values[0];
  for (var i = 0u; i < ITEMS; i++) { // unroll
    top = max(top, values[i]);
  }
  top = acrossLanes(local, top, true);

  var sum = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = exponential(pinned(values[i] - top));
    sum += select(0.0, values[i], lane + i * lanes < given.length);
  }
  let scale = divide(1.0, acrossLanes(local, sum, false));
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if ((row < given.rows) & (lane + i * lanes < given.length)) { store(0u, row, lane + i * lanes, values[i] * scale); }
  }
}
