// As scatter.wgsl with PRIVATE slots, where all the terms are one number. So a workgroup only counts, and
// GPUs have quick ways to add 1 for many threads at once.

var<workgroup> own: array<Counter, PRIVATE>;

fn work(group: vec3u, local: u32) {
  let end = min((group.x + 1u) * given.span, given.count);
  for (var first = group.x * given.span + 4u * local; first < end; first += 4u * THREADS) {
    let slots = bitcast<vec4u>(loadSlots(0u, 0u, first / 4u));
    for (var i = 0u; i < 4u; i++) { // unroll
      if ((slots[i] < given.slots) & (first + i < end)) { foldInto(slots[i], Item(1)); }
    }
  }
  workgroupBarrier();
  for (var at = local; at < given.slots; at += THREADS) {
    store(0u, group.x, at, atomicLoad(&own[at]) * load(0u, 0u, 0u));
  }
}
