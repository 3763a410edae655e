// Computes each of given.count elements by itself. A thread loads all of its ITEMS before it stores
// one, so that the loads overlap.
fn work(group: vec3u, local: u32) {
  let first = group.x * (THREADS * ITEMS) + local;
  var values: array<Item, ITEMS>;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, 0u, min(first + i * THREADS, given.count - 1u));
  }
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if (first + i * THREADS < given.count) { store(0u, 0u, first + i * THREADS, values[i]); }
  }
}
