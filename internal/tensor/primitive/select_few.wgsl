// Stores the places of the given.k least keys in each span of a row, least first. Of equal keys the earlier
// ones count as less. A span has 2^given.laneBits threads, at least twice k, which keep ITEMS elements each.
//
// The k-th least of the threads' own least elements is a limit that k elements or more are within, and seldom
// many more. Only those are compared with each other. At worst they are all the elements of k threads.

const ROOM = ITEMS * THREADS / 2u;
const LEADING_QUADS = THREADS / 4u;

// An element is a key and a place. These are first each thread's least, and then those within the limit.
var<workgroup> elements: array<vec2u, ROOM>;
// Most of the time goes on ranking the threads' least elements, and so that looks at their keys alone if it can.
var<workgroup> leadingKeys: array<vec4u, LEADING_QUADS>;

struct Tally { limit: vec2u, atLastRank: atomic<u32>, within: atomic<u32> }

// There is one for each span, which has four threads or more.
var<workgroup> tallies: array<Tally, LEADING_QUADS>;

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

// Sets the limit of each span, given each thread's least element.
fn findLimit(local: u32, least: vec2u) {
  let lanes = 1u << given.laneBits;
  let slot = local >> given.laneBits;
  elements[local] = least;
  workgroupBarrier();
  if (local < LEADING_QUADS) {
    leadingKeys[local] = vec4u(elements[4u * local].x, elements[4u * local + 1u].x, elements[4u * local + 2u].x, elements[4u * local + 3u].x);
  }
  workgroupBarrier();
  var lesser = vec4u();
  for (var at = slot * lanes / 4u; at < (slot + 1u) * lanes / 4u; at++) { lesser += vec4u(leadingKeys[at] < vec4u(least.x)); }
  var rank = lesser.x + lesser.y + lesser.z + lesser.w;
  // If just one key has k - 1 lesser ones, no tie matters.
  if (rank == given.k - 1u) { atomicAdd(&tallies[slot].atLastRank, 1u); }
  workgroupBarrier();
  if ((atomicLoad(&tallies[slot].atLastRank) != 1u) & (rank < given.k)) { rank = rankAmong(slot * lanes, lanes, least); }
  if (rank == given.k - 1u) { tallies[slot].limit = least; }
  workgroupBarrier();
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
  findLimit(local, least);

  let limit = tallies[slot].limit;
  let first = slot * lanes * ITEMS / 2u;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    let element = vec2u(keys[i], start + i * lanes);
    if (!precedes(limit, element) & (element.y < end)) { elements[first + atomicAdd(&tallies[slot].within, 1u)] = element; }
  }
  workgroupBarrier();

  let count = atomicLoad(&tallies[slot].within);
  for (var at = lane; at < count; at += lanes) {
    let element = elements[first + at];
    let rank = rankAmong(first, count, element);
    if ((rank < given.k) & (row < given.rows)) { store(0u, row, group.y * given.k + rank, i32(element.y)); }
  }
}
