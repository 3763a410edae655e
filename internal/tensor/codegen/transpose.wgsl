// As map.wgsl, for matrices of given.rows × given.columns whose source is contiguous down the
// columns: it is read that way into a tile, and written along the rows.
const TILE_ROWS = THREADS / 4u;

var<workgroup> tile: array<array<Item, 33>, TILE_ROWS>;

fn work(group: vec3u, local: u32) {
  let top = group.y * TILE_ROWS;
  let left = group.x * 32u;
  let down = local % TILE_ROWS;
  let across = local / TILE_ROWS;
  var values: array<Item, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    values[i] = load(group.z, min(top + down, given.rows - 1u), min(left + across + 4u * i, given.columns - 1u));
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    tile[down][across + 4u * i] = values[i];
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    let row = local / 32u + THREADS / 32u * i;
    if ((top + row < given.rows) & (left + local % 32u < given.columns)) {
      store(group.z, top + row, left + local % 32u, tile[row][local % 32u]);
    }
  }
}
