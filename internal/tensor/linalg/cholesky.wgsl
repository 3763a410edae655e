// Finds WIDTH columns of the factor from given.begin on, with a row to a thread, and stores them as rows.
// The first WIDTH threads of every workgroup have the block on the diagonal, so that none waits for another.

// Each step's column of that block, from the diagonal down.
var<workgroup> heads: array<array<f32, WIDTH>, WIDTH>;

fn work(group: vec3u, local: u32) {
  let row = given.begin + local + select(group.x * (THREADS - WIDTH), 0u, local < WIDTH);
  let stores = (row < given.size) & ((local >= WIDTH) | (group.x == 0u));
  var own: array<f32, WIDTH>;
  for (var c = 0u; c < WIDTH; c++) { // unroll
    own[c] = load(group.y, min(given.begin + c, given.size - 1u), min(row, given.size - 1u));
  }
  for (var j = 0u; j < min(WIDTH, given.size - given.begin); j++) {
    if ((local >= j) & (local < WIDTH)) { heads[j][local - j] = own[0]; }
    workgroupBarrier();
    // A NaN reaches every later pivot.
    let pivot = select(notANumber(), heads[j][0], isPositive(heads[j][0]));
    let weight = quotient(own[0], pivot);
    if (stores) { store(group.y, given.begin + j, row, quotient(own[0], sqrt(pivot))); }
    // The columns move up as they are updated, so that no index into the registers varies.
    for (var c = 0u; c < WIDTH; c++) { // unroll
      own[c] = fma(-weight, heads[j][(c + 1u) % WIDTH], own[(c + 1u) % WIDTH]);
    }
  }
}
