// Running sums along rows. Workgroup x takes span elements, and starts from the totals of the spans
// before, which a reduction has worked out. No workgroup waits for another, which can hang some GPUs.

var<workgroup> tile: array<Sum, SKEWED_TILE>;

fn work(group: vec3u, local: u32) {
  // Backwards, because the reduction has left the last spans in the cache.
  let span = given.spans - 1u - group.x;
  let end = min((span + 1u) * given.span, given.length);
  var next: array<Sum, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    next[i] = load(0u, group.y, min(span * given.span + local + i * THREADS, end - 1u));
  }
  // The first tile is on its way while the totals are added.
  var earlier = Sum();
  for (var at = local; at < span; at += THREADS) {
    earlier += loadTotal(0u, group.y, at);
  }
  var carry = scanThreads(local, earlier).total;

  for (var first = span * given.span; first < end; first += TILE) {
    for (var i = 0u; i < 8u; i++) { // unroll
      tile[skew(local + i * THREADS)] = next[i];
      if (first + TILE < end) { next[i] = load(0u, group.y, min(first + TILE + local + i * THREADS, end - 1u)); }
    }
    workgroupBarrier();
    var running: array<Sum, 8>;
    var sum = Sum();
    for (var i = 0u; i < 8u; i++) { // unroll
      sum += tile[skew(local * 8u + i)];
      running[i] = sum;
    }
    let sums = scanThreads(local, sum);
    for (var i = 0u; i < 8u; i++) { // unroll
      tile[skew(local * 8u + i)] = carry + (sums.before + running[i]);
    }
    carry += sums.total;
    workgroupBarrier();
    for (var i = 0u; i < 8u; i++) { // unroll
      let at = local + i * THREADS;
      if (first + at < end) { store(0u, group.y, first + at, tile[skew(at)]); }
    }
  }
}
