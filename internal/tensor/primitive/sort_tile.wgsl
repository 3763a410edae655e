// Sorts runs of 2^given.runBits elements in workgroup memory: several short rows, or tile y of a long one.
// Each thread sorts eight elements, and then neighbouring runs are merged until they are long enough.
const TILE = 8u * THREADS;

// Pairs of a key and its first place in the row.
var<workgroup> pairs: array<vec2u, TILE>;

// Spreads the threads' runs of eight over the banks of workgroup memory, which has no room for gaps.
fn shuffled(at: u32) -> u32 { return (at ^ ((at >> 4u) & 7u)) % TILE; }

fn rowAndPlace(group: vec3u, at: u32) -> vec2u {
  return vec2u(group.x * (TILE >> given.runBits) + (at >> given.runBits), group.y * TILE + (at & ((1u << given.runBits) - 1u)));
}

// How many of a merge's first few elements come from the left run. The right one starts at middle.
fn countFromLeft(middle: u32, run: u32, few: u32) -> u32 {
  var low = max(few, run) - run;
  var high = min(few, run);
  while (low < high) {
    let guess = (low + high) / 2u;
    let more = pairs[shuffled(middle - run + guess)].x <= pairs[shuffled(middle + few - 1u - guess)].x;
    low = select(low, guess + 1u, more);
    high = select(guess, high, more);
  }
  return low;
}

fn work(group: vec3u, local: u32) {
  var own: array<vec2u, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    // What is past the row's end stays there, since the sort is stable.
    let at = rowAndPlace(group, local + i * THREADS);
    let value = load(0u, min(at.x, given.rows - 1u), min(at.y, given.length - 1u));
    own[i] = vec2u(select(0xffffffffu, key(value), at.y < given.length), at.y);
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    pairs[shuffled(local + i * THREADS)] = own[i];
  }
  workgroupBarrier();

  let first = local * 8u;
  for (var i = 0u; i < 8u; i++) { // unroll
    own[i] = pairs[shuffled(first + i)];
  }
  var ranks: array<u32, 8>; // unroll
  for (var i = 0u; i < 8u; i++) { // unroll
    for (var j = 0u; j < i; j++) { // unroll
      let inOrder = u32(own[j].x <= own[i].x);
      ranks[i] += inOrder;
      ranks[j] += 1u - inOrder;
    }
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    pairs[shuffled(first + ranks[i])] = own[i];
  }
  workgroupBarrier();

  for (var run = 8u; run < (1u << given.runBits); run *= 2u) {
    let few = first & (2u * run - 1u);
    let middle = first - few + run;
    let fromLeft = countFromLeft(middle, run, few);
    var leftAt = middle - run + fromLeft;
    var rightAt = middle + few - fromLeft;
    var left = pairs[shuffled(leftAt)];
    var right = pairs[shuffled(rightAt)];
    for (var i = 0u; i < 8u; i++) { // unroll
      let takesLeft = (rightAt == middle + run) | ((leftAt < middle) & (left.x <= right.x));
      own[i] = select(right, left, takesLeft);
      leftAt += u32(takesLeft);
      rightAt += u32(!takesLeft);
      let following = pairs[shuffled(select(rightAt, leftAt, takesLeft))];
      left = select(left, following, takesLeft);
      right = select(following, right, takesLeft);
    }
    workgroupBarrier();
    for (var i = 0u; i < 8u; i++) { // unroll
      pairs[shuffled(first + i)] = own[i];
    }
    workgroupBarrier();
  }

  for (var i = 0u; i < 8u; i++) { // unroll
    let at = rowAndPlace(group, local + i * THREADS);
    if ((at.x < given.rows) & (at.y < given.length)) { put(0u, at.x, at.y, pairs[shuffled(local + i * THREADS)]); }
  }
}
