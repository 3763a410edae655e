// Running sums along rows. Workgroup x takes span elements, and starts from the totals of the spans
// before, which a reduction has worked out. No workgroup waits for another, which can hang some GPUs.
struct Sizes { length: u32, span: u32, spans: u32 }

var<workgroup> tile: array<Sum, 2112>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  // Backwards, because the reduction has left the last spans in the cache.
  let span = sizes.spans - 1u - group.x;
  let end = min((span + 1u) * sizes.span, sizes.length);
  var next: array<Sum, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    next[i] = load(0u, group.y, min(span * sizes.span + local + i * 256u, end - 1u));
  }
  // The first tile is on its way while the totals are added.
  var earlier = Sum();
  for (var at = local; at < span; at += 256u) {
    earlier += loadTotal(0u, group.y, at);
  }
  var carry = scanThreads(local, earlier).total;

  for (var first = span * sizes.span; first < end; first += 2048u) {
    for (var i = 0u; i < 8u; i++) { // unroll
      tile[skew(local + i * 256u)] = next[i];
      if (first + 2048u < end) { next[i] = load(0u, group.y, min(first + 2048u + local + i * 256u, end - 1u)); }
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
      let at = local + i * 256u;
      if (first + at < end) { store(0u, group.y, first + at, tile[skew(at)]); }
    }
  }
}
