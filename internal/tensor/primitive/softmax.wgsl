// Softmax, or its LOGARITHM, along rows that fit the registers of 2^given.laneBits threads. Memory is
// read once and written once.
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
    let below = pinned(values[i] - top);
    let raised = exponential(below);
    values[i] = select(raised, below, LOGARITHM);
    sum += select(0.0, raised, lane + i * lanes < given.length);
  }
  sum = acrossLanes(local, sum, false);
  let scale = divide(1.0, sum);
  let shift = logarithm(sum);
  for (var i = 0u; i < ITEMS; i++) { // unroll
    let result = select(values[i] * scale, values[i] - shift, LOGARITHM);
    if ((row < given.rows) & (lane + i * lanes < given.length)) { store(0u, row, lane + i * lanes, result); }
  }
}
