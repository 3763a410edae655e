// Softmax, or the centring and scaling of layer norm, along rows that fit the registers of
// 2^laneBits threads. Memory is read once and written once.
struct Sizes { rows: u32, length: u32, laneBits: u32, epsilon: f32 }

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let lanes = 1u << sizes.laneBits;
  let lane = local & (lanes - 1u);
  let row = group.x * (256u >> sizes.laneBits) + (local >> sizes.laneBits);
  let softmax = SOFTMAX == 1u;

  var values: array<f32, ITEMS>;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, min(row, sizes.rows - 1u), min(lane + i * lanes, sizes.length - 1u));
  }
  var centre = select(0.0, values[0], softmax);
  for (var i = 0u; i < ITEMS; i++) { // unroll
    centre = select(centre + select(0.0, values[i], lane + i * lanes < sizes.length), max(centre, values[i]), softmax);
  }
  centre = acrossLanes(local, centre, softmax) / select(f32(sizes.length), 1.0, softmax);

  var spread = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    let offset = values[i] - centre;
    values[i] = select(offset, exponential(offset), softmax);
    spread += select(0.0, select(offset * offset, values[i], softmax), lane + i * lanes < sizes.length);
  }
  spread = acrossLanes(local, spread, false);
  let scale = divide(1.0, select(squareRoot(spread / f32(sizes.length) + sizes.epsilon), spread, softmax));
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if (row < sizes.rows && lane + i * lanes < sizes.length) { store(0u, row, lane + i * lanes, values[i] * scale); }
  }
}
