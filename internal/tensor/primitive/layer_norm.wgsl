// Centres and scales rows that fit the registers of 2^given.laneBits threads. Memory is read once and
// written once.
var<workgroup> firstOfRow: array<f32, THREADS>;

fn work(group: vec3u, local: u32) {
  let lanes = 1u << given.laneBits;
  let lane = local & (lanes - 1u);
  let row = group.x * (THREADS >> given.laneBits) + (local >> given.laneBits);

  var values: array<f32, ITEMS>;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, min(row, given.rows - 1u), min(lane + i * lanes, given.length - 1u));
  }
  // Measured from the row's first value, a large offset leaves no rounding error in the mean.
  firstOfRow[local] = values[0];
  workgroupBarrier();
  let first = firstOfRow[local - lane];
  var sum = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = pinned(values[i] - first);
    sum += select(0.0, values[i], lane + i * lanes < given.length);
  }
  let mean = acrossLanes(local, sum, false) / f32(given.length);

  var squares = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = pinned(values[i] - mean);
    squares += select(0.0, values[i] * values[i], lane + i * lanes < given.length);
  }
  let variance = acrossLanes(local, squares, false) / f32(given.length);
  let scale = divide(1.0, squareRoot(variance + given.epsilon));
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if ((row < given.rows) & (lane + i * lanes < given.length)) { store(0u, row, lane + i * lanes, values[i] * scale); }
  }
}
