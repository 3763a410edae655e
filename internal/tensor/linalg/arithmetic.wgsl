// What several of these kernels compute with.

// x / divisor, corrected once, so that a quotient which f32 can hold is exact: equal rows then cancel.
fn quotients(x: vec4f, divisor: f32) -> vec4f {
  // The reciprocal of a huge divisor is too small to hold.
  let shrink = select(1.0, 0.0625, abs(divisor) > 0x1p120f);
  let shrunk = pinned(divisor * shrink);
  let reciprocal = 1.0 / shrunk;
  let guess = x * reciprocal;
  return fma(fma(-guess, vec4f(shrunk), x), vec4f(reciprocal), guess) * shrink;
}

fn quotient(x: f32, divisor: f32) -> f32 { return quotients(vec4f(x), divisor).x; }

fn isNormal(x: f32) -> bool { return isFinite32(x) & (magnitudeBits(x) >= 0x800000u); }

fn isPositive(x: f32) -> bool { return isNormal(x) & (x > 0.0); }

// For an exponent from -126 to 127.
fn twoToThe(exponent: f32) -> f32 { return fromBits(u32(exponent + 127.0) << 23u); }

// A long product is kept as a mantissa and an exponent, so that it cannot overflow on the way.
fn split(x: f32) -> vec2f {
  let mantissa = fromBits((bitcast<u32>(x) & 0x807fffffu) | 0x3f800000u);
  return select(vec2f(select(x, 0.0, isFinite32(x)), 0.0), vec2f(mantissa, f32(magnitudeBits(x) >> 23u) - 127.0), isNormal(x));
}

fn splitProduct(a: vec2f, b: vec2f) -> vec2f { return split(a.x * b.x) + vec2f(0.0, a.y + b.y); }

// A product's value, its sign, and the logarithm of its magnitude.
fn joined(product: vec2f) -> vec3f {
  let exponent = clamp(product.y, -250.0, 250.0);
  let half = floor(0.5 * exponent);
  let value = pinned(product.x * twoToThe(half)) * twoToThe(exponent - half);
  return vec3f(value, keepNaN(product.x, sign(product.x)), logarithm(abs(product.x)) + product.y * 0.6931471806);
}
