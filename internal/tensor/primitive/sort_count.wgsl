// Counts the four-bit digits in each tile of eight keys a thread, as [row, digit, tile].
const TILE = 8u * THREADS;

// Sixteen copies, so that threads seldom meet.
var<workgroup> counts: array<atomic<u32>, 256>;

fn work(group: vec3u, local: u32) {
  var keys: array<u32, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    keys[i] = key(load(0u, group.y, min(group.x * TILE + local + i * THREADS, given.length - 1u)));
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    let inside = group.x * TILE + local + i * THREADS < given.length;
    atomicAdd(&counts[((keys[i] >> given.shift) & 15u) * 16u + local % 16u], u32(inside));
  }
  workgroupBarrier();
  if (local < 16u) {
    var sum = 0u;
    for (var i = 0u; i < 16u; i++) { // unroll
      sum += atomicLoad(&counts[local * 16u + (local + i) % 16u]);
    }
    store(group.y, local, group.x, sum);
  }
}
