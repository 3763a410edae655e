// Adds floats to slots, with a result that does not depend on the order of the threads. The first phase
// finds each slot's largest term, the second sums in 64-bit fixed point at that scale, and the third
// converts. The terms take turns among given.copies sets of the slots.
//
// state has four words a slot: the largest exponent, the sum's low and high words, and the specials seen.
const MEASURE = 0u;
const CONVERT = 2u;

const PLUS_INFINITY = 1u;
const MINUS_INFINITY = 2u;

fn gather(slot: u32, term: f32) {
  let exponent = magnitudeBits(term) >> 23u;
  if (exponent == 0u) { return; }
  if (exponent == 255u) {
    atomicOr(&state[4u * slot + 3u], select(select(PLUS_INFINITY, MINUS_INFINITY, term < 0.0), PLUS_INFINITY | MINUS_INFINITY, isNaN(term)));
  } else if (PHASE == MEASURE) {
    atomicMax(&state[4u * slot], exponent);
  } else {
    let gap = atomicLoad(&state[4u * slot]) - exponent;
    let doubled = ((magnitudeBits(term) << 8u) | 0x80000000u) >> gap;
    let size = select((doubled + 1u) / 2u, 0u, gap > 31u);
    let low = select(size, 0u - size, term < 0.0);
    let carry = u32(atomicAdd(&state[4u * slot + 1u], low) > ~low);
    let high = carry - u32((term < 0.0) & (size > 0u));
    if (high != 0u) { atomicAdd(&state[4u * slot + 2u], high); }
  }
}

fn total(slot: u32) -> f32 {
  let specials = atomicLoad(&state[4u * slot + 3u]);
  if (specials != 0u) {
    return select(select(notANumber(), infinity(), specials == PLUS_INFINITY), negate(infinity()), specials == MINUS_INFINITY);
  }
  var low = atomicLoad(&state[4u * slot + 1u]);
  var high = atomicLoad(&state[4u * slot + 2u]);
  let negative = high >= 0x80000000u;
  if (negative) {
    high = ~high + u32(low == 0u);
    low = 0u - low;
  }
  let size = (f32(high) * 4.0 + f32(low) * 0x1p-30f) * fromBits(atomicLoad(&state[4u * slot]) << 23u);
  return select(size, -size, negative);
}

fn work(group: vec3u, local: u32) {
  let at = group.x * THREADS + local;
  if ((PHASE != CONVERT) & (at < given.count)) {
    let slot = bitcast<u32>(loadSlot(0u, 0u, at));
    let term = load(0u, 0u, at);
    if (slot < given.slots) { gather(at % given.copies * given.slots + slot, term); }
  }
  if ((PHASE == CONVERT) & (at < given.copies * given.slots)) { store(0u, 0u, at, total(at)); }
}
