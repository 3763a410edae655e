// Reduces the middle axis of [outer, given.length, given.inner]. Each of given.results gets
// 2^given.laneBits threads, and workgroup y takes given.span places of the axis. A place may be
// a quad of elements.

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
  let own = sumOfLane(outer, inner, group.y * given.span + lane, end, lanes, ITEMS * lanes);
  let sum = joinLanes(own, local, lane, lanes, select(width, 1u, along));
  if ((lane == 0u) & (result < given.results)) { give(outer, group.y, inner, sum); }
}
