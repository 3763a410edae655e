// Counts the values of one digit in each span of a row, as [row, value, span].
const MOST_DIGITS = 2u * THREADS;

var<workgroup> counts: array<atomic<u32>, MOST_DIGITS>;

fn work(group: vec3u, local: u32) {
  let end = min((group.x + 1u) * given.span, given.length);
  for (var first = group.x * given.span + local; first < end; first += 8u * THREADS) {
    var keys: array<u32, 8>;
    for (var i = 0u; i < 8u; i++) { // unroll
      keys[i] = key(load(0u, group.y, min(first + i * THREADS, end - 1u)));
    }
    for (var i = 0u; i < 8u; i++) { // unroll
      if (first + i * THREADS < end) { atomicAdd(&counts[(keys[i] >> given.shift) & (given.digits - 1u)], 1u); }
    }
  }
  workgroupBarrier();
  for (var digit = local; digit < given.digits; digit += THREADS) {
    store(group.y, digit, group.x, atomicLoad(&counts[digit]));
  }
}
