// Jacobi's rotations. They turn the columns of V, which starts as the identity, and of W = A V, until
// a symmetric matrix of their products is diagonal: VᵀW for eigenvalues (SYMMETRIC), and otherwise WᵀW.
// A has been scaled so that its largest element is about 1.

// A coupling below the first is left alone. A sweep that meets none above the second is the last.
const NEGLIGIBLE = 0x1p-23f;
const SETTLED = 0x1p-19f;
// Columns shorter than this are parted only as well as one of this length, or rounding errors would be too.
const SHORT = 0x1p-8f;

// How far from diagonal the products of columns p and q are.
fn coupling(pp: f32, qq: f32, pq: f32) -> f32 {
  let longer = max(abs(pp), abs(qq));
  let overLengths = inverseSqrt(max(longer, 0x1p-80f)) * inverseSqrt(max(min(pp, qq), SHORT * SHORT));
  return abs(pq) * select(overLengths, 1.0 / max(longer, SHORT), SYMMETRIC);
}

// The sine of the angle that makes pq zero, and the tangent of half of it.
fn rotation(pp: f32, qq: f32, pq: f32) -> vec2f {
  let turns = coupling(pp, qq, pq) > NEGLIGIBLE;
  let cotangent = (qq - pp) / select(1.0, 2.0 * pq, turns);
  let slope = withSign(1.0 / (abs(cotangent) + sqrt(fma(cotangent, cotangent, 1.0))), cotangent);
  let cosine = inverseSqrt(fma(slope, slope, 1.0));
  return select(vec2f(), slope * cosine * vec2f(1.0, 1.0 / (1.0 + cosine)), turns);
}

// What p becomes; for q, swap them and negate the rotation. In this form a small angle's
// rounding errors are small too.
fn rotated(p: vec4f, q: vec4f, by: vec2f) -> vec4f { return p - by.x * (q + by.y * p); }
