// One stable pass of a radix sort, on a span of a row. Each tile is put in order in workgroup memory, so
// that the keys with one digit leave in one run. What is put in order is tags: a key's digit in the high
// half, and its place in the tile in the low one.

alias Sum = u32;

const MOST_DIGITS = 2u * THREADS;

var<workgroup> table: array<u32, SKEWED_TILE>;
// For each digit, where in the row its next key goes. While a tile leaves, that is less the place in the
// tile of its first key with the digit.
var<workgroup> cursors: array<u32, MOST_DIGITS>;

fn countBefore(nibble: u32, thread: u32, lowTotal: u32) -> u32 {
  let pair = table[skew(nibble % 8u * THREADS + thread)];
  return select(pair & 0xffffu, (pair >> 16u) + lowTotal, nibble >= 8u);
}

// Sorts the tags in the table by four of their bits. In between, the table has counts as [nibble % 8, thread],
// with the nibbles from 8 up in the high halves.
fn sortByNibble(local: u32, shift: u32) {
  var tags: array<u32, 8>;
  var places: array<u32, 8>;
  // Four bits a count are enough for a thread's eight tags.
  var counts = vec2u();
  for (var i = 0u; i < 8u; i++) { // unroll
    tags[i] = table[skew(local * 8u + i)];
    let nibble = (tags[i] >> shift) & 15u;
    let bit = nibble % 8u * 4u;
    places[i] = (select(counts.x, counts.y, nibble >= 8u) >> bit) & 15u;
    counts += select(vec2u(1u << bit, 0u), vec2u(0u, 1u << bit), nibble >= 8u);
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(i * THREADS + local)] = ((counts.x >> (4u * i)) & 15u) | (((counts.y >> (4u * i)) & 15u) << 16u);
  }
  workgroupBarrier();

  var running: array<u32, 8>;
  var sum = 0u;
  for (var i = 0u; i < 8u; i++) { // unroll
    running[i] = sum;
    sum += table[skew(local * 8u + i)];
  }
  let sums = scanThreads(local, sum);
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(local * 8u + i)] = sums.before + running[i];
  }
  workgroupBarrier();

  for (var i = 0u; i < 8u; i++) { // unroll
    places[i] += countBefore((tags[i] >> shift) & 15u, local, sums.total & 0xffffu);
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(places[i])] = tags[i];
  }
  workgroupBarrier();
}

// A digit's keys follow those with lower digits, and its own from the spans before.
fn setCursors(group: vec3u, local: u32) {
  var totals = vec2u();
  var earlier = vec2u();
  for (var i = 0u; i < 2u; i++) { // unroll
    let digit = min(2u * local + i, given.digits - 1u);
    totals[i] = loadTotal(group.y, digit, given.spans - 1u);
    earlier[i] = select(loadTotal(group.y, digit, max(group.x, 1u) - 1u), 0u, group.x == 0u);
  }
  let lower = scanThreads(local, totals.x + totals.y).before;
  cursors[2u * local] = lower + earlier.x;
  cursors[2u * local + 1u] = lower + totals.x + earlier.y;
}

fn moveTile(row: u32, first: u32, present: u32, local: u32) {
  var values: array<Item, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    values[i] = load(0u, row, first + min(local + i * THREADS, present - 1u));
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    // What is past the end sorts last, and is never stored.
    let at = local + i * THREADS;
    let digit = select(0xffffffffu, key(values[i]) >> given.shift, at < present) & (given.digits - 1u);
    table[skew(at)] = (digit << 16u) | at;
  }
  workgroupBarrier();
  for (var shift = 0u; (1u << shift) < given.digits; shift += 4u) {
    sortByNibble(local, 16u + shift);
  }

  var origins: array<i32, 8>;
  var tags: array<u32, 8>;
  var endsRun: array<bool, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    let at = local + i * THREADS;
    origins[i] = loadOrigin(0u, row, first + min(at, present - 1u));
    tags[i] = table[skew(at)];
    endsRun[i] = (at == TILE - 1u) | ((table[skew((at + 1u) % TILE)] ^ tags[i]) > 0xffffu);
    if ((at == 0u) | ((table[skew((at - 1u) % TILE)] ^ tags[i]) > 0xffffu)) { cursors[tags[i] >> 16u] -= at; }
  }
  workgroupBarrier();

  // The keys move, and then with ORIGINS the places where they first stood.
  var targets: array<u32, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    targets[i] = cursors[tags[i] >> 16u] + local + i * THREADS;
    table[skew(local + i * THREADS)] = bitcast<u32>(values[i]);
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    if (endsRun[i]) { cursors[tags[i] >> 16u] = targets[i] + 1u; }
    if (local + i * THREADS < present) { store(0u, row, targets[i], bitcast<Item>(table[skew(tags[i] % TILE)])); }
  }
  if (!ORIGINS) { return; }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(local + i * THREADS)] = u32(origins[i]);
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    if (local + i * THREADS < present) { storeOrigin(0u, row, targets[i], i32(table[skew(tags[i] % TILE)])); }
  }
}

fn work(group: vec3u, local: u32) {
  setCursors(group, local);
  let end = min((group.x + 1u) * given.span, given.length);
  for (var first = group.x * given.span; first < end; first += TILE) {
    moveTile(group.y, first, min(end - first, TILE), local);
  }
}
