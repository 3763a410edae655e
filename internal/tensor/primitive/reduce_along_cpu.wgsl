// reduce.wgsl for the CPU device, where the axis is the last. A workgroup takes given.share results one after
// another, and its threads are neighbours along the axis.

var<workgroup> partial: array<Sum, THREADS>;

fn work(group: vec3u, local: u32) {
  let end = min((group.y + 1u) * given.span, given.length);
  for (var result = group.x * given.share; result < min((group.x + 1u) * given.share, given.outer); result++) {
    var at = group.y * given.span;
    var sum = identity();
    while (at + ITEMS * THREADS <= end) {
      // Short runs keep a float sum accurate.
      var run = identity();
      for (let runEnd = min(at + 512u, end); at + ITEMS * THREADS <= runEnd; at += ITEMS * THREADS) {
        var step = identity();
        for (var i = 0u; i < ITEMS; i++) { // unroll
          let next = take(result, at + i * THREADS + local, 0u);
          step = select(combine(step, next), next, i == 0u);
        }
        run = combine(run, step);
      }
      sum = combine(sum, run);
    }
    for (; at < end; at += THREADS) {
      if (at + local < end) { sum = combine(sum, take(result, at + local, 0u)); }
    }
    partial[local] = sum;
    workgroupBarrier();
    let total = combine(combine(partial[0], partial[1]), combine(partial[2], partial[3]));
    workgroupBarrier();
    if (local == 0u) { give(result, group.y, 0u, total); }
  }
}
