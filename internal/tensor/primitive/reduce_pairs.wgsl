// Reduces a function of the comparisons between all pairs of two sets of short vectors, as the search for the
// nearest centre does. A thread keeps the vectors of ROWS results in registers, padded with zeros to DEEP
// elements. The others pass through workgroup memory, and workgroup y takes given.span of them.

const STAGED = 64u;

var<workgroup> others: array<array<vec4f, QUADS>, STAGED>;

fn otherElement(batch: u32, vector: u32, at: u32) -> f32 {
  return select(0.0, loadOther(batch, vector, min(at, given.depth - 1u)), at < given.depth);
}

fn work(group: vec3u, local: u32) {
  let firstRow = group.x * ROWS * THREADS + local;
  var own: array<array<f32, DEEP>, ROWS>; // unroll
  var sums: array<Sum, ROWS>; // unroll
  for (var r = 0u; r < ROWS; r++) { // unroll
    sums[r] = identity();
    for (var i = 0u; i < DEEP; i++) { // unroll
      own[r][i] = select(0.0, loadOwn(group.z, min(firstRow + r * THREADS, given.rows - 1u), min(i, given.depth - 1u)), i < given.depth);
    }
  }

  let end = min((group.y + 1u) * given.span, given.length);
  for (var first = group.y * given.span; first < end; first += STAGED) {
    let count = min(end - first, STAGED);
    workgroupBarrier();
    for (var task = local; task < count * QUADS; task += THREADS) {
      var quad = vec4f();
      for (var i = 0u; i < 4u; i++) { // unroll
        quad[i] = otherElement(group.z, first + task / QUADS, task % QUADS * 4u + i);
      }
      others[task / QUADS][task % QUADS] = quad;
    }
    workgroupBarrier();
    for (var at = 0u; at < count; at++) {
      let other = others[at];
      for (var r = 0u; r < ROWS; r++) { // unroll
        var compared = 0.0;
        for (var i = 0u; i < DEEP; i++) { // unroll
          compared = compare(own[r][i], other[i / 4u][i % 4u], compared);
        }
        let place = placeOf(group.z, min(firstRow + r * THREADS, given.rows - 1u));
        sums[r] = follow(sums[r], lift(finish(place.x, first + at, place.y, compared), first + at));
      }
    }
  }

  for (var r = 0u; r < ROWS; r++) { // unroll
    let place = placeOf(group.z, firstRow + r * THREADS);
    if (firstRow + r * THREADS < given.rows) { give(place.x, group.y, place.y, sums[r]); }
  }
}
