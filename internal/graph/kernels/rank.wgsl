// Sorts short rows: each element counts those that come before it.
struct Sizes { count: u32, length: u32 }

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (id.x >= sizes.count) { return; }
  let row = id.x / sizes.length;
  let own = id.x % sizes.length;
  let value = load(0u, row, own);
  var rank = 0u;
  for (var at = 0u; at < sizes.length; at++) {
    let other = key(load(0u, row, at));
    rank += u32(other < key(value) || (other == key(value) && at < own));
  }
  store(0u, row, rank, outcome(value, own));
}
