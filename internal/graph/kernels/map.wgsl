// Computes each element by itself. A thread loads all of its items before it stores one, so that the
// loads overlap.
struct Sizes { count: u32 }

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let first = group.x * (256u * ITEMS) + local;
  var values: array<Item, ITEMS>;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, 0u, min(first + i * 256u, sizes.count - 1u));
  }
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if (first + i * 256u < sizes.count) { store(0u, 0u, first + i * 256u, values[i]); }
  }
}
