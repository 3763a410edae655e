// Running sums along long rows. Workgroup x takes span elements, and starts from the totals of the spans
// before, which a reduction has worked out. No workgroup waits for another, which can hang some GPUs.

var<workgroup> tile: array<Sum, SKEWED_TILE>;

// The place in the row of a span's element. One past the end is the last.
fn placeOf(start: u32, present: u32, at: u32) -> u32 {
  let inside = min(at, present - 1u);
  return start + select(inside, present - 1u - inside, REVERSE);
}

fn work(group: vec3u, local: u32) {
  // Backwards, because the reduction has left the last spans in the cache.
  let span = given.spans - 1u - group.x;
  let start = span * given.span;
  let present = min(given.length - start, given.span);
  var next: array<Sum, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    next[i] = load(0u, group.y, placeOf(start, present, local + i * THREADS));
  }
  // The first tile is on its way while the totals are added.
  var earlier = Sum();
  for (var at = select(0u, span + 1u, REVERSE) + local; at < select(span, given.spans, REVERSE); at += THREADS) {
    earlier += loadTotal(0u, group.y, at);
  }
  var carry = scanThreads(local, earlier).total;

  for (var first = 0u; first < present; first += TILE) {
    for (var i = 0u; i < 8u; i++) { // unroll
      tile[skew(local + i * THREADS)] = next[i];
      if (first + TILE < present) { next[i] = load(0u, group.y, placeOf(start, present, first + TILE + local + i * THREADS)); }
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
      if (first + at < present) { store(0u, group.y, placeOf(start, present, first + at), tile[skew(at)]); }
    }
  }
}
