// Running sums along the middle axis of [given.outer, given.length, given.inner]. A thread takes given.span
// elements of one line, and its neighbours take the lines beside it.

fn placeOf(start: u32, present: u32, at: u32) -> u32 { return start + select(at, present - 1u - at, REVERSE); }

fn work(group: vec3u, local: u32) {
  let thread = group.x * THREADS + local;
  let inner = thread % given.inner;
  let span = thread / given.inner % given.spans;
  let outer = thread / given.inner / given.spans;
  if (outer >= given.outer) { return; }

  let before = loadBefore(outer, span, inner);
  let start = span * given.span;
  let present = min(given.length - start, given.span);
  var sum = Sum();
  for (var first = 0u; first < present; first += 8u) {
    var values: array<Sum, 8>;
    for (var i = 0u; i < 8u; i++) { // unroll
      values[i] = load(outer, placeOf(start, present, min(first + i, present - 1u)), inner);
    }
    for (var i = 0u; i < 8u; i++) { // unroll
      let next = sum + select(Sum(), values[i], first + i < present);
      if (first + i < present) { store(outer, placeOf(start, present, first + i), inner, before + select(next, sum, EXCLUSIVE)); }
      sum = next;
    }
  }
  storeTotal(outer, span, inner, sum);
}
