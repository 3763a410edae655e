// One stable pass of a radix sort. A tile is put in order in workgroup memory, so that each digit's
// keys leave in one run.

alias Sum = u32;

// First the counts as [digit % 8, thread], with digits from 8 up in the high halves; then the keys.
var<workgroup> table: array<u32, SKEWED_TILE>;
// What to add to a place in the tile for its place in the row.
var<workgroup> shifts: array<u32, 16>;

fn digitOf(bits: u32) -> u32 { return (key(bitcast<Item>(bits)) >> given.shift) & 15u; }

fn countBefore(digit: u32, thread: u32, lowTotal: u32) -> u32 {
  let pair = table[skew(digit % 8u * THREADS + thread)];
  return select(pair & 0xffffu, (pair >> 16u) + lowTotal, digit >= 8u);
}

fn work(group: vec3u, local: u32) {
  let first = group.x * TILE;
  let present = min(given.length - first, TILE);
  var keys: array<u32, 8>;
  var digits: array<u32, 8>;
  var places: array<u32, 8>;
  // Four bits a digit are enough for a thread's eight keys.
  var counts = vec2u();
  for (var i = 0u; i < 8u; i++) { // unroll
    keys[i] = bitcast<u32>(load(0u, group.y, first + min(local + i * THREADS, present - 1u)));
  }
  // Read in order of memory, but ranked in runs of eight a thread.
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(local + i * THREADS)] = keys[i];
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    keys[i] = table[skew(local * 8u + i)];
  }
  let entry = min(local, 15u) * given.tiles + group.x;
  let earlier = select(loadTotal(0u, group.y, max(entry, 1u) - 1u), 0u, entry == 0u);
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    // What is past the end sorts last, and is never stored.
    digits[i] = select(15u, digitOf(keys[i]), local * 8u + i < present);
    let nibble = digits[i] % 8u * 4u;
    places[i] = (select(counts.x, counts.y, digits[i] >= 8u) >> nibble) & 15u;
    counts += select(vec2u(1u << nibble, 0u), vec2u(0u, 1u << nibble), digits[i] >= 8u);
  }
  for (var digit = 0u; digit < 8u; digit++) { // unroll
    table[skew(digit * THREADS + local)] = ((counts.x >> (4u * digit)) & 15u) | (((counts.y >> (4u * digit)) & 15u) << 16u);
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
    places[i] += countBefore(digits[i], local, sums.total & 0xffffu);
  }
  if (local < 16u) {
    shifts[local] = earlier - countBefore(local, 0u, sums.total & 0xffffu);
  }
  workgroupBarrier();

  // The keys move, and then with ORIGINS the places where they first stood.
  var targets: array<u32, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(places[i])] = keys[i];
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    let at = local + i * THREADS;
    let bits = table[skew(at)];
    targets[i] = shifts[digitOf(bits)] + at;
    if (at < present) { store(0u, group.y, targets[i], bitcast<Item>(bits)); }
  }
  if (!ORIGINS) { return; }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    table[skew(places[i])] = u32(loadOrigin(0u, group.y, first + min(local * 8u + i, present - 1u)));
  }
  workgroupBarrier();
  for (var i = 0u; i < 8u; i++) { // unroll
    let at = local + i * THREADS;
    if (at < present) { storeOrigin(0u, group.y, targets[i], i32(table[skew(at)])); }
  }
}
