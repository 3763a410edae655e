// Reduces the middle axis of [outer, length, inner]. Each result gets 2^laneBits threads, and
// workgroup y takes span elements of the axis.
struct Sizes { results: u32, length: u32, inner: u32, laneBits: u32, span: u32 }

var<workgroup> partial: array<Sum, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  let lanes = 1u << sizes.laneBits;
  let width = 256u >> sizes.laneBits;
  // Neighbouring threads take neighbouring memory.
  let along = sizes.inner == 1u;
  let lane = select(local / width, local & (lanes - 1u), along);
  let result = group.x * width + select(local % width, local >> sizes.laneBits, along);
  let outer = min(result, sizes.results - 1u) / sizes.inner;
  let inner = min(result, sizes.results - 1u) % sizes.inner;

  let end = min((group.y + 1u) * sizes.span, sizes.length);
  var at = group.y * sizes.span + lane;
  var sum = identity();
  for (; at + (ITEMS - 1u) * lanes < end; at += ITEMS * lanes) {
    var step = identity();
    for (var i = 0u; i < ITEMS; i++) { // unroll
      step = combine(step, lift(load(outer, at + i * lanes, inner), at + i * lanes));
    }
    sum = combine(sum, step);
  }
  for (; at < end; at += lanes) {
    sum = combine(sum, lift(load(outer, at, inner), at));
  }

  for (var half = lanes / 2u; half > 0u; half /= 2u) {
    if (lane >= half && lane < 2u * half) { partial[local] = sum; }
    workgroupBarrier();
    if (lane < half) { sum = combine(sum, partial[local + half * select(width, 1u, along)]); }
  }
  if (lane == 0u && result < sizes.results) { store(outer, group.y, inner, lower(sum)); }
}
