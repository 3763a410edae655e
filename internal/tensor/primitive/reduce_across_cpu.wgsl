// reduce.wgsl for the CPU device, where neighbouring threads take neighbouring results. A workgroup keeps
// the sums of given.share results, and so reads memory in long runs. With BY_ROWS they are of one outer place.

var<workgroup> sumsScratch: array<Sum, MOST_SUMS>;

fn takeFor(row: u32, at: u32, result: u32) -> Sum {
  if (BY_ROWS) { return take(row, at, result); }
  return take(result / given.inner, at, result % given.inner);
}

fn work(group: vec3u, local: u32) {
  let first = group.x * given.share;
  let count = min(select(given.outer * given.inner, given.inner, BY_ROWS) - first, given.share);
  let end = min((group.y + 1u) * given.span, given.length);
  for (var own = 0u; own < count; own += THREADS) { sumsScratch[own + local] = identity(); }

  var at = group.y * given.span;
  for (; at + ITEMS <= end; at += ITEMS) {
    for (var own = 0u; own < count; own += THREADS) {
      if (own + local < count) {
        var step = identity();
        for (var i = 0u; i < ITEMS; i++) { // unroll
          let next = takeFor(group.z, at + i, first + own + local);
          step = select(combine(step, next), next, i == 0u);
        }
        sumsScratch[own + local] = combine(sumsScratch[own + local], step);
      }
    }
  }
  for (var own = 0u; own < count; own += THREADS) {
    if (own + local < count) {
      let result = first + own + local;
      var sum = sumsScratch[own + local];
      for (var rest = at; rest < end; rest++) { sum = combine(sum, takeFor(group.z, rest, result)); }
      give(select(result / given.inner, group.z, BY_ROWS), group.y, select(result % given.inner, result, BY_ROWS), sum);
    }
  }
}
