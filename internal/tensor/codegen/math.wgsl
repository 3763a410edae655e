// The functions that generated code calls. A kernel gets only those that it needs, so each stands
// alone between blank lines.
//
// WGSL lets a compiler assume that there are no NaNs or infinities, and leaves its built-ins undefined
// outside a narrow range. So special values are found and made by their bits.
//
// Conditions are joined with & and |, and choices are made with select. A function is inlined many
// times, and SwiftShader's time to compile grows steeply with the branches, which && and || are too.

fn fromBits(bits: u32) -> f32 { return bitcast<f32>(bits); }

// x, in a form that a compiler cannot see through. WGSL lets it reassociate, and so undo a subtraction
// that was made first for the sake of accuracy.
fn pinned(x: f32) -> f32 { return fromBits(bitcast<u32>(x) ^ given.zero); }

fn magnitudeBits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }

fn notANumber() -> f32 { return fromBits(0x7fc00000u); }

fn infinity() -> f32 { return fromBits(0x7f800000u); }

fn isNaN(x: f32) -> bool { return magnitudeBits(x) > 0x7f800000u; }

fn isInfinite(x: f32) -> bool { return magnitudeBits(x) == 0x7f800000u; }

fn isFinite32(x: f32) -> bool { return magnitudeBits(x) < 0x7f800000u; }

fn areOrdered(a: f32, b: f32) -> bool { return max(magnitudeBits(a), magnitudeBits(b)) <= 0x7f800000u; }

fn withSign(x: f32, like: f32) -> f32 { return fromBits(magnitudeBits(x) | (bitcast<u32>(like) & 0x80000000u)); }

fn negate(x: f32) -> f32 { return fromBits(bitcast<u32>(x) ^ 0x80000000u); }

fn keepNaN(x: f32, otherwise: f32) -> f32 { return select(otherwise, x, isNaN(x)); }

fn greatest(a: f32, b: f32) -> f32 { return select(b, a, isNaN(a) | ((a > b) & !isNaN(b))); }

fn least(a: f32, b: f32) -> f32 { return select(b, a, isNaN(a) | ((a < b) & !isNaN(b))); }

// Keys order as their values do, with both zeros equal and NaN above all.
fn floatKey(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let isNegativeNumber = bitcast<i32>(x) <= -0x800000;
  return min(select(bits | 0x80000000u, 0u - bits, isNegativeNumber), 0xff800001u);
}

fn floatOfKey(key: u32) -> f32 {
  return fromBits(select(select(0u - key, key - 0x80000000u, key >= 0x80000000u), 0x7fffffffu, key > 0xff800000u));
}

// Rounds to the nearest f16, with ties to even. The conversion itself may round either way.
fn toHalf(x: f32) -> f32 {
  let bits = magnitudeBits(x);
  let normal = fromBits((bits + 0xfffu + ((bits >> 13u) & 1u)) & 0xffffe000u);
  let rounded = select(normal, round(abs(x) * 0x1p24f) * 0x1p-24f, bits < 0x38800000u);
  return keepNaN(x, withSign(select(rounded, infinity(), bits >= 0x477ff000u), x));
}

// The value of the f16 in a word's low half. unpack2x16float need not keep infinities, NaN or subnormals.
fn halfWithBits(word: u32) -> f32 {
  let magnitude = word & 0x7fffu;
  let normal = fromBits((magnitude << 13u) + select(0x38000000u, 0x70000000u, magnitude >= 0x7c00u));
  return withSign(select(normal, f32(magnitude) * 0x1p-24f, magnitude < 0x400u), fromBits(word << 16u));
}

// Undoes halfWithBits.
fn bitsOfHalf(x: f32) -> u32 {
  let bits = magnitudeBits(x);
  let normal = (bits - select(0x38000000u, 0x70000000u, bits >= 0x7f800000u)) >> 13u;
  return select(normal, u32(min(abs(x), 1.0) * 0x1p24f), bits < 0x38800000u) | ((bitcast<u32>(x) >> 31u) << 15u);
}

fn toSigned(x: f32) -> i32 { return select(select(i32(clamp(x, -0x1p31f, 0x1.fffffep30f)), 2147483647, x >= 0x1p31f), 0, isNaN(x)); }

fn toUnsigned(x: f32) -> u32 { return select(select(u32(clamp(x, 0.0, 0x1.fffffep31f)), 0xffffffffu, x >= 0x1p32f), 0u, isNaN(x)); }

fn divide(a: f32, b: f32) -> f32 {
  // A GPU multiplies by the reciprocal, which for a huge divisor is too small to hold.
  let scale = select(1.0, 0.25, abs(b) > 0x1p125f);
  return select((a * scale) / pinned(b * scale), a * withSign(infinity(), b), magnitudeBits(b) == 0u);
}

// A gradient of 0 stays 0, whatever the slope: a value that was masked out may well be NaN.
fn unlessMasked(gradient: f32, product: f32) -> f32 { return select(product, 0.0, magnitudeBits(gradient) == 0u); }

fn floatRemainder(a: f32, b: f32) -> f32 {
  let undefined = !isFinite32(a) | isNaN(b) | (magnitudeBits(b) < 0x800000u);
  // Long division of the mantissas, eight bits at a time, is exact.
  let divisor = (magnitudeBits(b) & 0x7fffffu) | 0x800000u;
  let exponent = i32(magnitudeBits(b) >> 23u);
  var left = ((magnitudeBits(a) & 0x7fffffu) | 0x800000u) % divisor;
  for (var gap = i32(magnitudeBits(a) >> 23u) - exponent; gap > 0; gap -= 8) {
    left = (left << u32(min(gap, 8))) % divisor;
  }
  let rest = select(abs(a), pinned(f32(left) * 0x1p-23f) * fromBits(u32(exponent) << 23u), abs(a) >= abs(b));
  let remainder = select(withSign(rest, b), b + withSign(rest, a), (rest != 0.0) & ((a < 0.0) != (b < 0.0)));
  return select(remainder, notANumber(), undefined);
}

fn floatFloorDivide(a: f32, b: f32) -> f32 {
  let usual = round(divide(a - floatRemainder(a, b), b));
  let overInfinity = select(0.0, -1.0, (a != 0.0) & ((a < 0.0) != (b < 0.0)));
  return select(select(usual, overInfinity, isInfinite(b) & isFinite32(a)), divide(a, b), magnitudeBits(b) == 0u);
}

// Through u32, because some GPUs leave the remainder of a negative number undefined.
fn signedFloorDivide(a: i32, b: i32) -> i32 {
  let n = bitcast<u32>(abs(a));
  let d = bitcast<u32>(abs(b));
  let quotient = bitcast<i32>(n / d);
  return select(select(quotient, -quotient - i32(n % d != 0u), (a < 0) != (b < 0)), 0, b == 0);
}

fn unsignedPower(base: u32, exponent: u32) -> u32 {
  var result = 1u;
  var square = base;
  for (var rest = exponent; rest > 0u; rest >>= 1u) {
    result *= select(1u, square, (rest & 1u) == 1u);
    square *= square;
  }
  return result;
}

fn signedPower(base: i32, exponent: i32) -> i32 {
  return select(bitcast<i32>(unsignedPower(bitcast<u32>(base), bitcast<u32>(exponent))), 0, (exponent < 0) & (abs(base) != 1));
}

fn squareRoot(x: f32) -> f32 { return select(select(sqrt(x), x, (x == 0.0) | !isFinite32(x)), notANumber(), x < 0.0); }

fn powerOfTwo(x: f32) -> f32 { return keepNaN(x, select(select(exp2(x), 0.0, x < -150.0), infinity(), x >= 128.0)); }

fn exponential(x: f32) -> f32 { return powerOfTwo(x * 1.4426950409); }

fn exponentialLessOne(x: f32) -> f32 {
  let series = x + x * x * (0.5 + x * (0.16666667 + x * (0.04166667 + x * (0.008333333 + x * (0.0013888889 + x * 0.0001984127)))));
  return select(exponential(x) - 1.0, series, abs(x) < 0.35);
}

// The natural logarithm of (1 + s) / (1 - s), for small s.
fn logSeries(s: f32) -> f32 {
  let q = s * s;
  return 2.0 * s * (1.0 + q * (0.33333333 + q * (0.2 + q * (0.14285714 + q * 0.11111111))));
}

fn binaryLog(x: f32) -> f32 {
  // The built-in's error is absolute, which near 1 is all of the result.
  let usual = select(log2(x), logSeries(pinned(x - 1.0) / (x + 1.0)) * 1.4426950409, abs(x - 1.05) < 0.35);
  return select(select(select(usual, x, !isFinite32(x)), negate(infinity()), x == 0.0), notANumber(), x < 0.0);
}

fn logarithm(x: f32) -> f32 { return binaryLog(x) * 0.6931471806; }

fn logOfOnePlus(x: f32) -> f32 { return select(logarithm(1.0 + x), logSeries(x / (2.0 + x)), abs(x) < 0.3); }

fn floatPower(base: f32, exponent: f32) -> f32 {
  let whole = (floor(exponent) == exponent) | isInfinite(exponent);
  let general = select(powerOfTwo(exponent * binaryLog(abs(base))), 1.0, abs(base) == 1.0);
  // Small whole powers are exact where they can be.
  let count = u32(min(abs(exponent), 32.0));
  var square = select(abs(base), divide(1.0, abs(base)), exponent < 0.0);
  var exact = 1.0;
  for (var bit = 0u; bit < 6u; bit++) { // unroll
    exact *= select(1.0, square, ((count >> bit) & 1u) == 1u);
    square *= square;
  }
  let size = select(general, exact, whole & (abs(exponent) <= 32.0));
  let power = select(size, withSign(size, base), (abs(exponent) < 0x1p24f) & (fract(exponent * 0.5) == 0.5));
  let undefined = !areOrdered(base, exponent) | ((base < 0.0) & !whole & !isInfinite(base));
  return select(select(power, notANumber(), undefined), 1.0, (magnitudeBits(exponent) == 0u) | (bitcast<u32>(base) == 0x3f800000u));
}

fn highProduct(a: u32, b: u32) -> u32 {
  let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (((middle & 0xffffu) + (a & 0xffffu) * (b >> 16u)) >> 16u);
}

// The cosine and sine of r plus some quarter turns, for r within an eighth of a turn.
fn circle(r: f32, quarters: u32) -> vec2f {
  let q = r * r;
  let s = r + r * q * (-0.16666667 + q * (0.008333333 + q * (-0.0001984127 + q * 2.7557319e-6)));
  let c = 1.0 + q * (-0.5 + q * (0.041666667 + q * (-0.0013888889 + q * 2.4801587e-5)));
  return select(vec2f(c, s), vec2f(-s, c), (quarters & 1u) == 1u) * select(1.0, -1.0, (quarters & 2u) == 2u);
}

// exp(-2πi k / n), for k up to n, and n up to 2²⁹. Whole quarter turns are taken off in integers, so the angle keeps its digits.
fn rootOfUnity(k: u32, n: u32) -> vec2f {
  let quarters = (4u * k + n / 2u) / n;
  return circle(f32(bitcast<i32>(quarters * n - 4u * k)) * (1.5707963268 / f32(n)), 4u - quarters);
}

// exp(-2πi k² / n), for k ≤ n ≤ 2²⁹. The square is reduced bit by bit, since it may not fit 32 bits.
fn chirp(k: u32, n: u32) -> vec2f {
  var square = 0u;
  for (var bit = 1u << firstLeadingBit(k | 1u); bit > 0u; bit >>= 1u) {
    // What is less than n wraps around when that is taken off.
    square = min(2u * square, 2u * square - n) + select(0u, k, (k & bit) != 0u);
    square = min(square, square - n);
  }
  return rootOfUnity(square, n);
}

// Payne and Hanek's reduction: only 96 bits of 2/π matter for a given exponent.
fn cosineAndSine(x: f32) -> vec2f {
  var digits = array<u32, 8>(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
  let first = clamp(magnitudeBits(x) >> 23u, 120u, 254u) - 120u;
  let word = first / 32u;
  let shift = first % 32u;
  let upper = vec3u(digits[word], digits[word + 1u], digits[word + 2u]);
  let lower = vec3u(upper.yz, digits[word + 3u]);
  let window = (upper << vec3u(shift)) | ((lower >> vec3u(1u)) >> vec3u(31u - shift));
  let mantissa = (magnitudeBits(x) & 0x7fffffu) | 0x800000u;
  let carried = highProduct(mantissa, window.z);
  let low = mantissa * window.y + carried;
  let high = mantissa * window.x + highProduct(mantissa, window.y) + u32(low < carried);
  let quarters = (high + 0x20000000u) >> 30u;
  let fraction = f32(bitcast<i32>((high << 2u) | (low >> 30u))) + f32(low << 2u) * 0x1p-32f;
  let small = abs(x) < 0.785;
  let point = circle(select(fraction * (0x1p-32f * 1.5707963268), x, small), select(quarters, 0u, small));
  return select(vec2f(notANumber()), point * vec2f(1.0, select(sign(x), 1.0, small)), isFinite32(x));
}

fn tangent(x: f32) -> f32 {
  let point = cosineAndSine(x);
  return point.y / point.x;
}

fn angle(y: f32, x: f32) -> f32 {
  let large = max(abs(x), abs(y));
  var t = select(select(divide(min(abs(x), abs(y)), large), 0.0, large == 0.0), 1.0, isInfinite(x) & isInfinite(y));
  let past = t > 0.41421356;
  t = select(t, (t - 1.0) / (t + 1.0), past);
  let q = t * t;
  var a = t + t * q * (-0.33333333 + q * (0.2 + q * (-0.14285714 + q * (0.11111111 + q * (-0.09090909 + q * 0.0672)))));
  a += select(0.0, 0.7853981634, past);
  a = select(a, 1.5707963268 - a, abs(y) > abs(x));
  return select(notANumber(), withSign(select(a, 3.1415926536 - a, bitcast<i32>(x) < 0), y), areOrdered(x, y));
}

// The side of a right triangle whose other side is x, and whose hypotenuse is 1.
fn otherSide(x: f32) -> f32 { return squareRoot(pinned(1.0 - x) * pinned(1.0 + x)); }

fn halfExponential(x: f32) -> f32 { return powerOfTwo(x * 1.4426950409 - 1.0); }

fn hyperbolicSine(x: f32) -> f32 {
  let e = exponentialLessOne(abs(x));
  return withSign(select(0.5 * (e + e / (e + 1.0)), halfExponential(abs(x)), abs(x) > 20.0), x);
}

fn hyperbolicTangent(x: f32) -> f32 {
  let e = exponentialLessOne(2.0 * min(abs(x), 10.0));
  return keepNaN(x, withSign(select(e / (e + 2.0), 1.0, abs(x) > 9.1), x));
}

fn inverseHyperbolicSine(x: f32) -> f32 {
  let a = abs(x);
  return withSign(select(logOfOnePlus(a + a * a / (1.0 + sqrt(1.0 + a * a))), logarithm(a) + 0.6931471806, a > 1e4), x);
}

fn inverseHyperbolicCosine(x: f32) -> f32 {
  let near = logOfOnePlus(pinned(x - 1.0) + squareRoot(pinned(x - 1.0) * (x + 1.0)));
  return select(select(near, logarithm(x) + 0.6931471806, x > 1e4), notANumber(), x < 1.0);
}

fn logistic(x: f32) -> f32 {
  let e = exponential(negate(abs(x)));
  return select(1.0, e, x < 0.0) / (1.0 + e);
}

// The complementary error function for x ≥ 0: Abramowitz and Stegun 7.1.26, within 1.5e-7.
fn errorTail(x: f32) -> f32 {
  let t = 1.0 / (1.0 + 0.3275911 * min(x, 20.0));
  return t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429)))) * exponential(negate(x * x));
}

fn errorFunction(x: f32) -> f32 {
  let q = x * x;
  let series = x * (1.1283791671 + q * (-0.376126389 + q * (0.1128379167 + q * (-0.0268661706 + q * 0.0052239776))));
  return select(withSign(1.0 - errorTail(abs(x)), x), series, abs(x) < 0.4);
}

fn normalCDF(x: f32) -> f32 {
  let tail = 0.5 * errorTail(abs(x) * 0.7071067812);
  return select(1.0 - tail, tail, x < 0.0);
}

// The histogram bin of x, or -1. As in NumPy, the edges settle what the division leaves in doubt.
fn binOf(x: f32, low: f32, high: f32, bins: f32) -> i32 {
  let width = (high - low) / bins;
  let guess = min(floor(pinned(x - low) * (bins / (high - low))), bins - 1.0);
  let bin = guess - f32(x < fma(guess, width, low)) + f32((x >= fma(guess + 1.0, width, low)) & (guess < bins - 1.0));
  return select(-1, i32(bin), (x >= low) & (x <= high) & !isNaN(x));
}

fn threefryRounds(state: vec2u, turns: vec4u) -> vec2u {
  var x = state;
  for (var i = 0u; i < 4u; i++) { // unroll
    x.x += x.y;
    x.y = ((x.y << turns[i]) | (x.y >> (32u - turns[i]))) ^ x.x;
  }
  return x;
}

// The first word of Threefry-2x32 with 20 rounds (Salmon and others, 2011).
fn threefry(counter: u32, key0: u32, key1: u32) -> u32 {
  let key2 = key0 ^ key1 ^ 0x1bd11bdau;
  let odd = vec4u(13u, 15u, 26u, 6u);
  let even = vec4u(17u, 29u, 16u, 24u);
  var x = threefryRounds(vec2u(counter + key0, key1), odd) + vec2u(key1, key2 + 1u);
  x = threefryRounds(x, even) + vec2u(key2, key0 + 2u);
  x = threefryRounds(x, odd) + vec2u(key0, key1 + 3u);
  x = threefryRounds(x, even) + vec2u(key1, key2 + 4u);
  return threefryRounds(x, odd).x + key2;
}

// Sees two words as a fraction of 64 bits, and gives that much of last + 1, rounded down. So no result is
// likelier than another by more than a part in 2^32.
fn scaleWords(high: u32, low: u32, last: u32) -> u32 {
  let count = last + 1u;
  let carry = u32(high * count > ~highProduct(low, count));
  return select(highProduct(high, count) + carry, high, count == 0u);
}

// Of two pairs of key and index, the one with the greater key, or else the earlier.
fn firstGreatest(a: vec2u, b: vec2u) -> vec2u { return select(a, b, (b.x > a.x) | ((b.x == a.x) & (b.y < a.y))); }

// A sum of exponentials is a finite top, in x, and in y the sum as it is with that taken off each exponent.
fn oneExponential(x: f32) -> vec4f {
  let isLowest = bitcast<u32>(x) == 0xff800000u;
  let top = select(select(0x1.fffffep127f, -0x1.fffffep127f, isLowest), x, isFinite32(x));
  return vec4f(top, select(select(x, 0.0, isLowest), 1.0, isFinite32(x)), 0.0, 0.0);
}

fn joinExponentials(a: vec4f, b: vec4f) -> vec4f {
  let scale = exp2(max(-1.4426950409 * abs(a.x - b.x), -200.0));
  return select(vec4f(b.x, b.y + a.y * scale, 0.0, 0.0), vec4f(a.x, a.y + b.y * scale, 0.0, 0.0), a.x >= b.x);
}

// Moments are a mean, the sum of the squared deviations from it, and a count. They are joined as Chan did.
fn joinMoments(a: vec4f, b: vec4f) -> vec4f {
  let gap = b.x - a.x;
  let moved = gap * select(b.z / max(a.z + b.z, 1.0), 1.0, a.z == 0.0);
  return vec4f(a.x + moved, a.y + b.y + moved * a.z * gap, a.z + b.z, 0.0);
}

// The top byte of a word, as a float with 4 bits of exponent and 3 of mantissa. It has no infinity, and one
// NaN of each sign. Most of the steps are on floats, since a GPU has more units for those.
fn fromE4M3(word: u32) -> f32 {
  // This is 256 times the number, if that is normal.
  let scaled = fromBits((bitcast<u32>(bitcast<i32>(word) >> 4u) & 0x87f00000u) | 0x40000000u);
  // A subnormal one lies between 2 and 4 here, and must be spread from 0 to 4.
  let size = fma(saturate(fma(abs(scaled), -0.5, 2.0)), -0x1p-7f, abs(scaled) * 0x1p-8f);
  return withSign(select(size, notANumber(), size > 448.0), scaled);
}
