// Running sums along rows. A workgroup takes a whole one, a tile at a time.

var<workgroup> tile: array<Sum, SKEWED_TILE>;

// The place in the row of an element. One past the end is the last.
fn placeOf(at: u32) -> u32 {
  let inside = min(at, given.length - 1u);
  return select(inside, given.length - 1u - inside, REVERSE);
}

fn work(group: vec3u, local: u32) {
  var next: array<Sum, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    next[i] = load(0u, group.x, placeOf(local + i * THREADS));
  }
  var carry = Sum();
  for (var first = 0u; first < given.length; first += TILE) {
    for (var i = 0u; i < 8u; i++) { // unroll
      tile[skew(local + i * THREADS)] = next[i];
      if (first + TILE < given.length) { next[i] = load(0u, group.x, placeOf(first + TILE + local + i * THREADS)); }
    }
    workgroupBarrier();
    var running: array<Sum, 8>;
    var sum = Sum();
    for (var i = 0u; i < 8u; i++) { // unroll
      let withOwn = sum + tile[skew(local * 8u + i)];
      running[i] = select(withOwn, sum, EXCLUSIVE);
      sum = withOwn;
    }
    let sums = scanThreads(local, sum);
    for (var i = 0u; i < 8u; i++) { // unroll
      tile[skew(local * 8u + i)] = carry + (sums.before + running[i]);
    }
    carry += sums.total;
    workgroupBarrier();
    for (var i = 0u; i < 8u; i++) { // unroll
      let at = local + i * THREADS;
      if (first + at < given.length) { store(0u, group.x, placeOf(first + at), tile[skew(at)]); }
    }
  }
}
