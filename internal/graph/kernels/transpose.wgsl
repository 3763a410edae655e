// As map.wgsl, for a source that is contiguous down the columns: it is read that way into a tile, and
// written along the rows.
struct Sizes { rows: u32, columns: u32 }

var<workgroup> tile: array<array<Item, 33>, 64>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let top = group.y * 64u;
  let left = group.x * 32u;
  var values: array<Item, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    values[i] = load(group.z, min(top + local % 64u, sizes.rows - 1u), min(left + local / 64u + 4u * i, sizes.columns - 1u));
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    tile[local % 64u][local / 64u + 4u * i] = values[i];
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    let row = local / 32u + 8u * i;
    if (top + row < sizes.rows && left + local % 32u < sizes.columns) {
      store(group.z, top + row, left + local % 32u, tile[row][local % 32u]);
    }
  }
}
