// Solves the rows from given.begin to given.end of a triangular system, forwards or if given.upper
// backwards. A team of threads has four of the right side's columns, with a row to a thread.

var<workgroup> solved: array<vec4f, THREADS>;

// The row that is solved at some turn.
fn rowAt(turn: u32) -> u32 {
  let within = min(turn, given.end - given.begin - 1u);
  return select(given.begin + within, given.end - 1u - within, given.upper == 1u);
}

fn work(group: vec3u, local: u32) {
  let turns = given.end - given.begin;
  let member = local % given.team;
  let job = group.x * (THREADS / given.team) + local / given.team;
  let quads = (given.columns + 3u) / 4u;
  let batch = min(job / quads, given.count - 1u);
  let left = job % quads * 4u;
  let row = rowAt(member);
  var x: vec4f;
  for (var i = 0u; i < 4u; i++) { // unroll
    x[i] = loadSide(batch, row, min(left + i, given.columns - 1u));
  }
  let diagonal = select(loadTriangle(batch, row, row), 1.0, given.unit == 1u);

  for (var start = 0u; start < turns; start += 8u) {
    // Eight loads overlap, where each would otherwise hold up its turn.
    var coefficients: array<f32, 8>; // unroll
    for (var i = 0u; i < 8u; i++) { // unroll
      coefficients[i] = loadTriangle(batch, row, rowAt(start + i));
    }
    for (var i = 0u; i < 8u; i++) { // unroll
      if (member == start + i) { solved[local] = quotients(x, diagonal); }
      workgroupBarrier();
      if (member > start + i) { x -= coefficients[i] * solved[local - member + start + i]; }
    }
  }
  x = solved[local];
  for (var i = 0u; i < 4u; i++) { // unroll
    if ((member < turns) & (job / quads < given.count) & (left + i < given.columns)) { store(batch, row, left + i, x[i]); }
  }
}
