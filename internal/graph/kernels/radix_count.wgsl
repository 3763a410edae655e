// Counts the four-bit digits in each tile of 2048 keys, as [row, digit, tile].
struct Sizes { length: u32, shift: u32 }

// Sixteen copies, so that threads seldom meet.
var<workgroup> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  var keys: array<u32, 8>;
  for (var i = 0u; i < 8u; i++) { // unroll
    keys[i] = key(load(0u, group.y, min(group.x * 2048u + local + i * 256u, sizes.length - 1u)));
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    let inside = group.x * 2048u + local + i * 256u < sizes.length;
    atomicAdd(&counts[((keys[i] >> sizes.shift) & 15u) * 16u + local % 16u], u32(inside));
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
