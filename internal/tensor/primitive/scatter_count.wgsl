// As scatter.wgsl with PRIVATE slots, where all the terms are one number. So a workgroup only counts, and
// GPUs have quick ways to add 1 for many threads at once.

var<workgroup> own: array<Counter, PRIVATE>;

fn work(group: vec3u, local: u32) {
  let end = min((group.x + 1u) * given.span, given.count);
  for (var first = group.x * given.span + 4u * local; first < end; first += 8u * THREADS) {
    var slots: array<vec4u, 2>;
    for (var quad = 0u; quad < 2u; quad++) { // unroll
      slots[quad] = bitcast<vec4u>(loadSlots(0u, 0u, min(first + 4u * quad * THREADS, end - 1u) / 4u));
    }
    for (var quad = 0u; quad < 2u; quad++) { // unroll
      for (var i = 0u; i < 4u; i++) { // unroll
        if ((slots[quad][i] < given.slots) & (first + 4u * quad * THREADS + i < end)) { foldInto(slots[quad][i], Item(1)); }
      }
    }
  }
  workgroupBarrier();
  for (var at = local; at < given.slots; at += THREADS) {
    store(0u, group.x, at, atomicLoad(&own[at]) * load(0u, 0u, 0u));
  }
}
