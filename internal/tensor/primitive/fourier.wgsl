// Fourier transforms of length 2^bits, in workgroup memory. A workgroup takes POINTS points, which
// may be several rows. The input is [row, point, 2], with the real part first.

var<workgroup> points: array<vec2f, POINTS>;

fn times(a: vec2f, b: vec2f) -> vec2f { return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// The root of unity at k / 2^bits of a turn.
fn root(k: u32, bits: u32) -> vec2f {
  let turn = k << (32u - bits);
  let quarters = (turn + 0x20000000u) >> 30u;
  return circle(f32(bitcast<i32>(turn << 2u)) * (0x1p-32f * 1.5707963268), quarters) * vec2f(1.0, given.direction);
}

// Swaps low bits by high ones, so that neither the bit-reversed stores nor the early stages share a bank.
fn spot(at: u32) -> u32 { return at ^ ((at >> 4u) & 15u) ^ ((at >> 8u) & 15u); }

fn work(group: vec3u, local: u32) {
  let first = group.x * POINTS;
  let mask = (1u << given.bits) - 1u;
  for (var at = local; at < POINTS; at += THREADS) {
    let point = min(first + at, given.count - 1u);
    points[spot((at & ~mask) | (reverseBits(at) >> (32u - given.bits)))] = vec2f(load(0u, point, 0u), load(0u, point, 1u));
  }
  workgroupBarrier();

  if (given.bits % 2u == 1u) {
    for (var at = 2u * local; at < POINTS; at += 2u * THREADS) {
      let a = points[spot(at)];
      let b = points[spot(at + 1u)];
      points[spot(at)] = a + b;
      points[spot(at + 1u)] = a - b;
    }
    workgroupBarrier();
  }
  // Two stages at a time.
  for (var stage = given.bits % 2u; stage < given.bits; stage += 2u) {
    let gap = 1u << stage;
    for (var i = local; i < POINTS / 4u; i += THREADS) {
      let k = i & (gap - 1u);
      let at = (i - k) * 4u + k;
      let outer = root(k, stage + 2u);
      let inner = times(outer, outer);
      let a = points[spot(at)];
      let b = times(points[spot(at + gap)], inner);
      let c = points[spot(at + 2u * gap)];
      let d = times(points[spot(at + 3u * gap)], inner);
      let even = times(c + d, outer);
      let odd = times(c - d, outer).yx * vec2f(-given.direction, given.direction);
      points[spot(at)] = a + b + even;
      points[spot(at + gap)] = a - b + odd;
      points[spot(at + 2u * gap)] = a + b - even;
      points[spot(at + 3u * gap)] = a - b - odd;
    }
    workgroupBarrier();
  }

  for (var at = local; (at < 2u * POINTS) & (first + at / 2u < given.count); at += THREADS) {
    let point = points[spot(at / 2u)];
    store(0u, first + at / 2u, at % 2u, select(point.x, point.y, at % 2u == 1u));
  }
}
