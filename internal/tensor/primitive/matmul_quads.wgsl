// For rows of whole quads: four neighbouring columns are loaded and stored as one vec4.
fn fetchB(batch: u32, left: u32, quad: u32, k: u32) -> vec4f {
  let n = min(left / 4u + quad, given.columns / 4u - 1u);
  return vec4f(loadB(batch, k, n, 0u), loadB(batch, k, n, 1u), loadB(batch, k, n, 2u), loadB(batch, k, n, 3u));
}

// Stored as they are, the sums would be tied to four aligned registers, whose banks clash with those
// of the quads that they are multiplied with. A factor that the compiler cannot see through frees them.
fn storeQuad(batch: u32, row: u32, left: u32, quad: u32, values: vec4f) {
  let n = left / 4u + quad;
  if ((row < given.rows) & (n < given.columns / 4u)) { store(batch, row, n, values * given.one); }
}
