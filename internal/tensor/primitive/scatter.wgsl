// Adds integers to slots, or with GREATEST keeps the greatest, and drops those whose slot does not exist.
// Unless PRIVATE is 1, each workgroup has slots of its own, and stores them as a row.

var<workgroup> own: array<Counter, PRIVATE>;

fn add(slot: u32, amount: Item) {
  if (slot < given.slots) { foldInto(slot, amount); }
}

fn work(group: vec3u, local: u32) {
  let end = min((group.x + 1u) * given.span, given.count);
  // A run for one slot is added once, so that equal inputs do not queue for it.
  var slot = 0xffffffffu;
  var run = Item();
  for (var first = group.x * given.span + local; first < end; first += 4u * THREADS) {
    var slots: array<u32, 4>;
    var amounts: array<Item, 4>;
    for (var i = 0u; i < 4u; i++) { // unroll
      let at = min(first + i * THREADS, end - 1u);
      slots[i] = bitcast<u32>(loadSlot(0u, 0u, at));
      amounts[i] = select(Item(), load(0u, 0u, at), first + i * THREADS < end);
    }
    for (var i = 0u; i < 4u; i++) { // unroll
      if (slots[i] != slot) {
        add(slot, run);
        slot = slots[i];
        run = Item();
      }
      run = select(run + amounts[i], max(run, amounts[i]), GREATEST);
    }
  }
  add(slot, run);
  if (PRIVATE == 1u) { return; }
  workgroupBarrier();
  for (var at = local; at < given.slots; at += THREADS) {
    store(0u, group.x, at, atomicLoad(&own[at]));
  }
}
