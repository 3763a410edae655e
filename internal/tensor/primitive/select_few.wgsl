// Stores the places of the given.k least keys in each span of a row, least first. Of equal keys the earlier
// ones count as less. A span has 2^given.laneBits threads, at least twice k, which keep ITEMS elements each.
//
// The k-th least of the threads' own least elements is a limit that k elements or more are within, and seldom
// many more. Only those are compared with each other. At worst they are all the elements of k threads.

const ROOM = ITEMS * THREADS / 2u;
const MOST_SPANS = THREADS / 4u;

// An element is a key and a place. These are first each thread's least, and then those within the limit.
var<workgroup> elements: array<vec2u, ROOM>;
var<workgroup> limits: array<vec2u, MOST_SPANS>;
var<workgroup> counts: array<atomic<u32>, MOST_SPANS>;

fn precedes(a: vec2u, b: vec2u) -> bool { return (a.x < b.x) | ((a.x == b.x) & (a.y < b.y)); }

// How many of some elements precede this one.
fn rankAmong(first: u32, count: u32, element: vec2u) -> u32 {
  var rank = 0u;
  var at = first;
  for (; at + 4u <= first + count; at += 4u) {
    for (var i = 0u; i < 4u; i++) { // unroll
      rank += u32(precedes(elements[at + i], element));
    }
  }
  for (; at < first + count; at++) { rank += u32(precedes(elements[at], element)); }
  return rank;
}

fn work(group: vec3u, local: u32) {
  let lanes = 1u << given.laneBits;
  let lane = local & (lanes - 1u);
  let slot = local >> given.laneBits;
  let row = group.x * (THREADS >> given.laneBits) + slot;
  let start = group.y * given.span + lane;
  let end = min((group.y + 1u) * given.span, given.length);

  // What is past the end comes after all that is not.
  var keys: array<u32, ITEMS>; // unroll
  for (var i = 0u; i < ITEMS; i++) { // unroll
    keys[i] = select(0xffffffffu, key(load(0u, min(row, given.rows - 1u), min(start + i * lanes, end - 1u))), start + i * lanes < end);
  }
  var least = vec2u(0xffffffffu, start);
  for (var i = 0u; i < ITEMS; i++) { // unroll
    least = select(least, vec2u(keys[i], start + i * lanes), keys[i] < least.x);
  }
  elements[local] = least;
  workgroupBarrier();
  if (rankAmong(slot * lanes, lanes, least) == given.k - 1u) { limits[slot] = least; }
  workgroupBarrier();

  let limit = limits[slot];
  let first = slot * lanes * ITEMS / 2u;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    let element = vec2u(keys[i], start + i * lanes);
    if (!precedes(limit, element) & (element.y < end)) { elements[first + atomicAdd(&counts[slot], 1u)] = element; }
  }
  workgroupBarrier();

  let count = atomicLoad(&counts[slot]);
  for (var at = lane; at < count; at += lanes) {
    let element = elements[first + at];
    let rank = rankAmong(first, count, element);
    if ((rank < given.k) & (row < given.rows)) { store(0u, row, group.y * given.k + rank, i32(element.y)); }
  }
}
