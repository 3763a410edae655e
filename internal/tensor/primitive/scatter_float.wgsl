// One PHASE of scatter_fixed.wgsl. The terms take turns among given.copies sets of the slots.

fn wordOf(slot: u32, word: u32) -> u32 { return 4u * slot + word; }

fn work(group: vec3u, local: u32) {
  let at = group.x * THREADS + local;
  if ((PHASE != CONVERT) & (at < given.count)) {
    let slot = bitcast<u32>(loadSlot(0u, 0u, at));
    let term = load(0u, 0u, at);
    if (slot < given.slots) { gather(at % given.copies * given.slots + slot, term, PHASE); }
  }
  if ((PHASE == CONVERT) & (at < given.copies * given.slots)) { store(0u, 0u, at, total(at)); }
}
