// Running sums along the middle axis of [outer, given.length, given.inner], in one pass. A workgroup goes down a
// band of WIDTH neighbouring lines. At each turn, each of a line's LANES threads takes ITEMS of its elements.

var<workgroup> laneSums: array<Sum, THREADS>;

// The place in the line of an element. One past the end is the last.
fn placeOf(at: u32) -> u32 {
  let inside = min(at, given.length - 1u);
  return select(inside, given.length - 1u - inside, REVERSE);
}

fn work(group: vec3u, local: u32) {
  let line = group.x * WIDTH + local % WIDTH;
  let outer = min(line, given.lines - 1u) / given.inner;
  let inner = min(line, given.lines - 1u) % given.inner;
  let lane = local / WIDTH;
  var next: array<Sum, ITEMS>; // unroll
  for (var i = 0u; i < ITEMS; i++) { // unroll
    next[i] = load(outer, placeOf(lane * ITEMS + i), inner);
  }
  var carry = Sum();
  for (var top = 0u; top < given.length; top += LANES * ITEMS) {
    let first = top + lane * ITEMS;
    var running: array<Sum, ITEMS>; // unroll
    var sum = Sum();
    for (var i = 0u; i < ITEMS; i++) { // unroll
      let withOwn = sum + next[i];
      running[i] = select(withOwn, sum, EXCLUSIVE);
      sum = withOwn;
      next[i] = load(outer, placeOf(first + LANES * ITEMS + i), inner);
    }
    laneSums[local] = sum;
    workgroupBarrier();
    var before = Sum();
    var total = Sum();
    for (var other = 0u; other < LANES; other++) { // unroll
      before = select(before, total, other == lane);
      total += laneSums[other * WIDTH + local % WIDTH];
    }
    workgroupBarrier();
    for (var i = 0u; i < ITEMS; i++) { // unroll
      if ((first + i < given.length) & (line < given.lines)) { store(outer, placeOf(first + i), inner, carry + (before + running[i])); }
    }
    carry += total;
  }
}
