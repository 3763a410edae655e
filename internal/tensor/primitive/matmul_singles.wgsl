// For rows of any length: a quad's columns lie a quarter of a tile apart, as its rows do.
fn fetchB(batch: u32, left: u32, quad: u32, k: u32) -> vec4f {
  let n = min(left + quad + vec4u(0u, 1u, 2u, 3u) * (TILE_N / 4u), vec4u(given.columns - 1u));
  return vec4f(loadB(batch, k, n.x), loadB(batch, k, n.y), loadB(batch, k, n.z), loadB(batch, k, n.w));
}

fn storeQuad(batch: u32, row: u32, left: u32, quad: u32, values: vec4f) {
  for (var i = 0u; i < 4u; i++) { // unroll
    let column = left + quad + i * (TILE_N / 4u);
    if ((row < given.rows) & (column < given.columns)) { store(batch, row, column, values[i]); }
  }
}
