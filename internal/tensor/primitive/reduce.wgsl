// Reduces the middle axis of [outer, given.length, given.inner]. Each of given.results gets
// 2^given.laneBits threads, and workgroup y takes given.span places of the axis. A place may be
// a quad of elements.

var<workgroup> partial: array<Sum, THREADS>;

fn work(group: vec3u, local: u32) {
  let lanes = 1u << given.laneBits;
  let width = THREADS >> given.laneBits;
  // Neighbouring threads take neighbouring memory.
  let along = given.inner == 1u;
  let lane = select(local / width, local & (lanes - 1u), along);
  let result = group.x * width + select(local % width, local >> given.laneBits, along);
  let outer = min(result, given.results - 1u) / given.inner;
  let inner = min(result, given.results - 1u) % given.inner;

  let end = min((group.y + 1u) * given.span, given.length);
  var at = group.y * given.span + lane;
  var sum = identity();
  for (; at + (ITEMS - 1u) * lanes < end; at += ITEMS * lanes) {
    var step = identity();
    for (var i = 0u; i < ITEMS; i++) { // unroll
      let next = take(outer, at + i * lanes, inner);
      step = select(follow(step, next), next, i == 0u);
    }
    sum = follow(sum, step);
  }
  for (; at < end; at += lanes) {
    sum = follow(sum, take(outer, at, inner));
  }

  for (var live = lanes; live > 1u; live /= 4u) {
    let kept = max(live / 4u, 1u);
    if ((lane >= kept) & (lane < live)) { partial[local] = sum; }
    workgroupBarrier();
    for (var i = 0u; i < 3u; i++) { // unroll
      let ahead = (i + 1u) * kept;
      if ((lane < kept) & (ahead < live)) { sum = combine(sum, partial[local + ahead * select(width, 1u, along)]); }
    }
  }
  if ((lane == 0u) & (result < given.results)) { give(outer, group.y, inner, sum); }
}
