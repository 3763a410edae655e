// As scatter_float.wgsl, for so few slots that each workgroup has given.copies sets of its own. It takes given.span
// terms through all the phases, and stores each set as a row.

const WORDS = 4u * PRIVATE;

var<workgroup> state: array<atomic<u32>, WORDS>;

// Neighbouring slots are on different banks.
fn wordOf(slot: u32, word: u32) -> u32 { return word * PRIVATE + slot; }

fn work(group: vec3u, local: u32) {
  let end = min((group.x + 1u) * given.span, given.count);
  let copy = local % given.copies;
  for (var phase = 0u; phase < 2u; phase++) { // keep
    for (var first = group.x * given.span + local; first < end; first += 4u * THREADS) {
      var slots: array<u32, 4>;
      var terms: array<f32, 4>;
      for (var i = 0u; i < 4u; i++) { // unroll
        slots[i] = bitcast<u32>(loadSlot(0u, 0u, min(first + i * THREADS, end - 1u)));
        terms[i] = load(0u, 0u, min(first + i * THREADS, end - 1u));
      }
      for (var i = 0u; i < 4u; i++) { // unroll
        if ((slots[i] < given.slots) & (first + i * THREADS < end)) { gather(slots[i] * given.copies + copy, terms[i], phase); }
      }
    }
    workgroupBarrier();
  }
  for (var at = local; at < given.copies * given.slots; at += THREADS) {
    store(group.x, at / given.slots, at % given.slots, total(at % given.slots * given.copies + at / given.slots));
  }
}
