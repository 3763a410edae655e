// Merges each sorted run of 2^given.runBits pairs with the OTHERS beside it, whose number is one less than
// a power of two. A thread finds its pair's place by searching all of them at once.

fn work(group: vec3u, local: u32) {
  let at = group.x * THREADS + local;
  if (at >= given.length) { return; }
  let pair = loadPair(0u, group.y, at);
  let run = 1u << given.runBits;
  let own = at >> given.runBits;

  var counts: array<u32, OTHERS>; // unroll
  for (var stride = run; stride > 0u; stride /= 2u) {
    for (var i = 0u; i < OTHERS; i++) { // unroll
      let other = own ^ (i + 1u);
      let further = counts[i] + stride;
      let last = other * run + min(further, run) - 1u;
      let found = loadPair(0u, group.y, min(last, given.length - 1u)).x;
      let precedes = (found < pair.x) | ((found == pair.x) & (other < own));
      counts[i] = select(counts[i], further, precedes & (further <= run) & (last < given.length));
    }
  }
  var place = at - (own & OTHERS) * run;
  for (var i = 0u; i < OTHERS; i++) { // unroll
    place += counts[i];
  }
  put(0u, group.y, place, pair);
}
