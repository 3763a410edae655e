// One pass of a Fourier transform of given.whole points. It sees its input as [outer, LENGTH, REST, DONE,
// given.inner], transforms each column along the second axis, and exchanges that axis with the third. DONE is
// the product of the earlier passes' lengths, and REST that of the later ones'.
//
// A workgroup takes COLUMNS columns. The generated function stages transforms them, and place(k) is where it
// leaves frequency k. The inverse is the same transform between two conjugations, which the two signs make.
//
// By convolution, the passes have more points than given.whole, and the first pads its input with zeros. The one
// that CONVOLVES is the last pass of a transform, a product, and the first pass of a transform back.

const POINTS = COLUMNS * PITCH;

var<workgroup> points: array<vec2f, POINTS>;

// Neighbouring threads take neighbouring columns where those are neighbours in memory.
const STORES_ACROSS = (DONE > 1u) || HAS_INNER;
const LOADS_ACROSS = (REST > 1u) || STORES_ACROSS;

struct Column { outer: u32, rest: u32, done: u32, inner: u32 }

fn columnAt(index: u32) -> Column {
  // A size that the compiler knows costs no division.
  let inners = select(1u, given.inner, HAS_INNER);
  let line = index / inners;
  return Column(line / (REST * DONE), line / DONE % REST, line % DONE, index - line * inners);
}

// Where there is no room for padding, this keeps points that are a power of two apart out of one bank.
fn spot(at: u32) -> u32 { return select(at, at ^ (((at >> 4u) ^ (at >> 8u)) & 15u), SHUFFLES); }

fn times(a: vec2f, b: vec2f) -> vec2f { return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

fn conjugate(a: vec2f) -> vec2f { return vec2f(a.x, -a.y); }

fn overI(a: vec2f) -> vec2f { return vec2f(a.y, -a.x); }

// If PACKED, a real signal's even and odd samples are the parts of LENGTH complex numbers. This takes the terms
// k and LENGTH - k of either's spectrum to twice the other's term k.
fn repack(term: vec2f, image: vec2f, k: u32) -> vec2f {
  return term + conjugate(image) + times(overI(term - conjugate(image)), rootOfUnity(k, 2u * LENGTH));
}

fn loadPoint(column: Column, at: u32) -> vec2f {
  // The upper half of a real signal's spectrum mirrors the lower, so a term that is its own image is real.
  let mirrored = TAKES_HALF & (2u * at > given.whole);
  let isReal = TAKES_HALF & ((at == 0u) | (2u * at == given.whole));
  let point = load(column.outer, select(at, given.whole - at, mirrored), column.inner);
  return vec2f(point.x, select(point.y * select(given.inputSign, -given.inputSign, mirrored), 0.0, isReal));
}

fn fetch(column: Column, n: u32) -> vec2f {
  let at = (n * REST + column.rest) * DONE + column.done;
  if (CHIRPS_INPUT) {
    let inside = min(at, given.whole - 1u);
    return select(vec2f(), times(loadPoint(column, inside), conjugate(loadChirp(0u, 0u, inside))), at == inside);
  }
  let point = loadPoint(column, at);
  if (PACKED && TAKES_HALF) { return repack(point, loadPoint(column, LENGTH - n), n); }
  return point;
}

// Multiplies term k by the chirp's. Between two conjugations, the transform that follows is the inverse.
fn filtered(column: Column, k: u32, term: vec2f) -> vec2f {
  return conjugate(times(term, loadSpectrum(0u, 0u, k * DONE + column.done) * (1.0 / f32(LENGTH * DONE))));
}

fn put(column: Column, k: u32, term: vec2f) {
  let at = select((column.rest * LENGTH + k) * DONE + column.done, column.done * LENGTH + k, CONVOLVES);
  var point = term;
  if (CHIRPS_OUTPUT) { point = conjugate(times(term, loadChirp(0u, 0u, at))); }
  if ((!GIVES_HALF | (2u * at <= given.whole)) & (!CHIRPS_OUTPUT | (at < given.whole))) {
    store(column.outer, at, column.inner, vec2f(point.x, point.y * given.outputSign));
  }
}

fn work(group: vec3u, local: u32) {
  let first = group.x * COLUMNS;
  stages(first, local);
  if (PACKED && GIVES_HALF) {
    workgroupBarrier();
    let bins = LENGTH + 1u;
    for (var task = local; task < min(COLUMNS, given.columns - first) * bins; task += THREADS) {
      let slot = task / bins;
      let k = task % bins;
      // place wraps around at LENGTH.
      let term = points[spot(slot * PITCH + place(k))];
      let image = points[spot(slot * PITCH + place(LENGTH - k))];
      store(first + slot, k, 0u, 0.5 * repack(term, image, k));
    }
  }
}
