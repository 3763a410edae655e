// Adds up slices of terms, whose order lists them by the place that they go to. A thread gives four
// neighbouring sums of [given.outer, given.length, 4 * given.quads].
//
// So that no thread has a long way to go, a first run with OF_CHUNKS sums each chunk of that order whose
// terms all go to one place. Its bounds are the sorted places. Those of the second are where each place starts.

// Sums count terms of the order from start on, but leaps over some when it gets to gap.
fn sumOfTerms(outer: u32, quad: u32, start: u32, count: u32, gap: u32, leap: u32) -> vec4f {
  var sum = vec4f();
  for (var first = 0u; first < count; first += 4u) {
    var step = vec4f();
    for (var i = 0u; i < 4u; i++) { // unroll
      let at = start + min(first + i, count - 1u);
      let term = load(outer, u32(loadOrder(0u, 0u, at + select(0u, leap, at >= gap))), quad);
      step += select(vec4f(), term, first + i < count);
    }
    sum += step;
  }
  return sum;
}

fn work(group: vec3u, local: u32) {
  let thread = group.x * THREADS + local;
  let quad = thread % given.quads;
  let place = thread / given.quads % given.length;
  let outer = thread / given.quads / given.length;
  if (outer >= given.outer) { return; }

  if (OF_CHUNKS) {
    let start = place * given.chunk;
    if (loadBound(0u, 0u, start) != loadBound(0u, 0u, start + given.chunk - 1u)) { return; }
    store(outer, place, quad, sumOfTerms(outer, quad, start, given.chunk, 0u, 0u));
  } else {
    let start = u32(loadBound(0u, 0u, place));
    let end = u32(loadBound(0u, 0u, place + 1u));
    let firstChunk = (start + given.chunk - 1u) / given.chunk;
    let endChunk = max(end / given.chunk, firstChunk);
    let leap = (endChunk - firstChunk) * given.chunk;
    var sum = sumOfTerms(outer, quad, start, end - start - leap, firstChunk * given.chunk, leap);
    for (var chunk = firstChunk; chunk < endChunk; chunk++) {
      sum += loadChunk(outer, chunk, quad);
    }
    store(outer, place, quad, sum);
  }
}
