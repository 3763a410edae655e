// Half-precision numbers as bits. Node 20 has neither Float16Array nor DataView's methods for them.

const signBit = 0x8000;
const infinity = 0x7c00;
const quietNaN = 0x7e00;
const smallestNormal = 2 ** -14;
/** From here on, a number is nearer to 65536 than to the largest half. */
const overflow = 65520;

/** The distance between neighbours, for each value of the exponent field. */
const spacings = Array.from({ length: 31 }, (_, exponent) => 2 ** (Math.max(exponent, 1) - 25));

function roundToEven(n: number): number {
  const rounded = Math.round(n);
  return rounded - n === 0.5 ? rounded - (rounded % 2) : rounded;
}

/** Rounds to the nearest half, with ties to even. */
export function toHalf(n: number): number {
  if (Number.isNaN(n)) return quietNaN;
  const sign = n < 0 || Object.is(n, -0) ? signBit : 0;
  const size = Math.abs(n);
  if (size >= overflow) return sign | infinity;
  const exponent = Math.max(32 - Math.clz32(size / smallestNormal), 1);
  // The leading bit of a normal number, or a rounding carry, lands in the exponent field.
  return sign | (((exponent - 1) << 10) + roundToEven(size / (spacings[exponent] as number)));
}

export function fromHalf(bits: number): number {
  const sign = bits & signBit ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  const spacing = spacings[exponent];
  if (spacing === undefined) return fraction === 0 ? sign * Number.POSITIVE_INFINITY : Number.NaN;
  return sign * spacing * (exponent === 0 ? fraction : 1024 + fraction);
}
