// Running sums along the middle axis of blocks of [given.span, given.inner]. A tile has some whole blocks,
// or else it is span x of row y, and may be cut short. Memory is read and written in order. In between,
// each line along the axis has given.lanes threads, which take eight of its elements each.

var<workgroup> tile: array<Sum, SKEWED_TILE>;

fn work(group: vec3u, local: u32) {
  let first = group.x * given.tile;
  let present = min(given.count - first, given.tile);
  var values: array<Sum, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    values[i] = load(0u, group.y, first + min(local + i * THREADS, present - 1u));
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    tile[skew(local + i * THREADS)] = values[i];
  }
  workgroupBarrier();

  let line = local / given.lanes;
  let lane = local % given.lanes;
  let column = line % given.inner;
  let start = (line - column) * given.span + column;
  let span = min(given.span, present / given.inner);
  // How many elements of the line are left, from this thread's first on.
  let own = select(0u, span - lane * 8u, (start < present) & (lane * 8u < span));
  var places: array<u32, 8>;
  var sum = Sum();
  for (var i = 0u; i < 8u; i++) { // unroll
    let along = select(lane * 8u + i, own - 1u - i, REVERSE);
    places[i] = skew(select(0u, start + along * given.inner, i < own));
    let next = sum + select(Sum(), tile[places[i]], i < own);
    values[i] = select(next, sum, EXCLUSIVE);
    sum = next;
  }

  // Each step doubles the lanes that a thread's sum covers.
  threadSums[local] = sum;
  workgroupBarrier();
  for (var gap = 1u; gap < given.lanes; gap *= 2u) {
    sum += select(Sum(), threadSums[local - min(gap, lane)], lane >= gap);
    workgroupBarrier();
    threadSums[local] = sum;
    workgroupBarrier();
  }
  if ((lane == given.lanes - 1u) & (start < present)) { storeTotal(group.y, group.x, column, sum); }
  let before = loadBefore(group.y, group.x, column) + select(Sum(), threadSums[local - min(1u, lane)], lane > 0u);
  for (var i = 0u; i < 8u; i++) { // unroll
    if (i < own) { tile[places[i]] = before + values[i]; }
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    let at = local + i * THREADS;
    if (at < present) { store(0u, group.y, first + at, tile[skew(at)]); }
  }
}
