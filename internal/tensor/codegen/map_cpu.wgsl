// map.wgsl for the CPU device. A workgroup takes given.height rows, and given.width places of each. Its threads
// are neighbours along a row, so what depends on the row alone is computed once.
fn work(group: vec3u, local: u32) {
  let end = min((group.x + 1u) * given.width, given.length);
  for (var row = group.y * given.height; row < min((group.y + 1u) * given.height, given.rows); row++) {
    for (var first = group.x * given.width; first < end; first += ITEMS * THREADS) {
      for (var i = 0u; i < ITEMS; i++) { // unroll
        let at = first + i * THREADS + local;
        if (at < end) { store(0u, row, at, load(0u, row, at)); }
      }
    }
  }
}
