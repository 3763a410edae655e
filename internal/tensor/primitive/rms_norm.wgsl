// Scales rows that fit the registers of 2^given.laneBits threads. Memory is read once and written once.
fn work(group: vec3u, local: u32) {
  let lanes = 1u << given.laneBits;
  let lane = local & (lanes - 1u);
  let row = group.x * (THREADS >> given.laneBits) + (local >> given.laneBits);

  var values: array<f32, ITEMS>;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, min(row, given.rows - 1u), min(lane + i * lanes, given.length - 1u));
  }
  var unit = given.rootOfEpsilon;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    unit = max(unit, abs(values[i]));
  }
  // Any unit near the greatest size will do, and the reciprocal of a huge one would be lost.
  let perUnit = divide(1.0, min(acrossLanes(local, unit, true), 0x1p120f));

  var squares = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = pinned(values[i] * perUnit);
    squares += select(0.0, values[i] * values[i], lane + i * lanes < given.length);
  }
  let root = pinned(given.rootOfEpsilon * perUnit);
  let scale = divide(1.0, squareRoot(acrossLanes(local, squares, false) / f32(given.length) + root * root));
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if ((row < given.rows) & (lane + i * lanes < given.length)) { store(0u, row, lane + i * lanes, values[i] * scale); }
  }
}
