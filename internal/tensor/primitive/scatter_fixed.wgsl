// Adds floats to slots, with a result that does not depend on the order of the threads. The first phase
// finds each slot's largest term, the second sums in 64-bit fixed point at that scale, and the third converts.
const MEASURE = 0u;
const CONVERT = 2u;

// The kernel has state, with these four words for each slot, and says by wordOf where they are.
const EXPONENT = 0u;
const LOW = 1u;
const HIGH = 2u;
const SPECIALS = 3u;

const PLUS_INFINITY = 1u;
const MINUS_INFINITY = 2u;

fn gather(slot: u32, term: f32, phase: u32) {
  let exponent = magnitudeBits(term) >> 23u;
  if (exponent == 0u) { return; }
  if (exponent == 255u) {
    atomicOr(&state[wordOf(slot, SPECIALS)], select(select(PLUS_INFINITY, MINUS_INFINITY, term < 0.0), PLUS_INFINITY | MINUS_INFINITY, isNaN(term)));
  } else if (phase == MEASURE) {
    atomicMax(&state[wordOf(slot, EXPONENT)], exponent);
  } else {
    let gap = atomicLoad(&state[wordOf(slot, EXPONENT)]) - exponent;
    let doubled = ((magnitudeBits(term) << 8u) | 0x80000000u) >> gap;
    let size = select((doubled + 1u) / 2u, 0u, gap > 31u);
    let low = select(size, 0u - size, term < 0.0);
    let carry = u32(atomicAdd(&state[wordOf(slot, LOW)], low) > ~low);
    let high = carry - u32((term < 0.0) & (size > 0u));
    if (high != 0u) { atomicAdd(&state[wordOf(slot, HIGH)], high); }
  }
}

fn total(slot: u32) -> f32 {
  let specials = atomicLoad(&state[wordOf(slot, SPECIALS)]);
  if (specials != 0u) {
    return select(select(notANumber(), infinity(), specials == PLUS_INFINITY), negate(infinity()), specials == MINUS_INFINITY);
  }
  var low = atomicLoad(&state[wordOf(slot, LOW)]);
  var high = atomicLoad(&state[wordOf(slot, HIGH)]);
  let negative = high >= 0x80000000u;
  if (negative) {
    high = ~high + u32(low == 0u);
    low = 0u - low;
  }
  let size = (f32(high) * 4.0 + f32(low) * 0x1p-30f) * fromBits(atomicLoad(&state[wordOf(slot, EXPONENT)]) << 23u);
  return select(size, -size, negative);
}
