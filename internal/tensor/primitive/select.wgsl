// Stores, in order, the places of the given.k least keys in each span of a row. Of equal keys the earlier
// ones count as less. It first finds the greatest key that it takes, a byte at a time from the highest.

alias Sum = u32;

// The greatest key, as far as it is known, and how many to take of those that match it so far.
struct Limit { key: u32, ties: u32 }

const COUNTS = 2u * THREADS;

var<workgroup> counts: array<atomic<u32>, COUNTS>;
var<workgroup> narrowed: Limit;

fn narrow(limit: Limit, shift: u32, row: u32, start: u32, end: u32, local: u32) -> Limit {
  for (var first = start + local; first < end; first += TILE) {
    var bytes: array<u32, 8>;
    for (var i = 0u; i < 8u; i++) { // unroll
      bytes[i] = (key(load(0u, row, min(first + i * THREADS, end - 1u))) ^ limit.key) >> shift;
    }
    for (var i = 0u; i < 8u; i++) { // unroll
      if ((bytes[i] < 256u) & (first + i * THREADS < end)) { atomicAdd(&counts[bytes[i]], 1u); }
    }
  }
  workgroupBarrier();
  let even = atomicExchange(&counts[2u * local], 0u);
  let odd = atomicExchange(&counts[2u * local + 1u], 0u);
  let lower = scanThreads(local, even + odd).before;
  if ((lower < limit.ties) & (limit.ties <= lower + even + odd)) {
    let isOdd = limit.ties > lower + even;
    narrowed = Limit(limit.key | ((2u * local + u32(isOdd)) << shift), limit.ties - lower - select(0u, even, isOdd));
  }
  workgroupBarrier();
  return narrowed;
}

fn work(group: vec3u, local: u32) {
  let start = group.x * given.span;
  let end = min(start + given.span, given.length);
  var limit = Limit(0u, min(given.k, end - start));
  for (var byte = 0u; byte < 4u; byte++) { // keep
    limit = narrow(limit, 24u - 8u * byte, group.y, start, end, local);
  }

  // The keys so far that are less than the limit, and those that equal it.
  var seen = vec2u();
  for (var first = start; first < end; first += TILE) {
    var kinds: array<vec2u, 8>;
    var own = vec2u();
    for (var i = 0u; i < 8u; i++) { // unroll
      let at = first + local * 8u + i;
      let found = key(load(0u, group.y, min(at, end - 1u)));
      kinds[i] = select(vec2u(), vec2u(u32(found < limit.key), u32(found == limit.key)), at < end);
      own += kinds[i];
    }
    let sums = scanThreads(local, own.x | (own.y << 16u));
    var before = seen + vec2u(sums.before & 0xffffu, sums.before >> 16u);
    seen += vec2u(sums.total & 0xffffu, sums.total >> 16u);
    for (var i = 0u; i < 8u; i++) { // unroll
      if ((kinds[i].x == 1u) | ((kinds[i].y == 1u) & (before.y < limit.ties))) {
        store(0u, group.y, group.x * given.k + before.x + min(before.y, limit.ties), i32(first + local * 8u + i));
      }
      before += kinds[i];
    }
    workgroupBarrier();
  }
}
