// A thread has a matrix of at most 4 × 4 in its registers, as a mat4x4f whose vectors are the rows.
// Matrices come and go through workgroup memory, so that neighbouring threads touch neighbouring elements.
// The next template defines compute, which calls fetch and put.

const LANES = vec4u(0u, 1u, 2u, 3u);
const ROOM = 17u * THREADS;
var<workgroup> staged: array<f32, ROOM>;
var<private> thread: u32;
var<private> firstMatrix: u32;

// A gap after every 32 elements keeps the threads' matrices off a single bank.
fn slots(at: vec4u) -> vec4u { return at + (at >> vec4u(5u)); }

fn diagonalMatrix(x: f32) -> mat4x4f {
  return mat4x4f(vec4f(x, 0.0, 0.0, 0.0), vec4f(0.0, x, 0.0, 0.0), vec4f(0.0, 0.0, x, 0.0), vec4f(0.0, 0.0, 0.0, x));
}

// The rest of the 4 × 4 is zero, with padding on its diagonal.
fn fetch(input: u32, rows: u32, columns: u32, padding: f32) -> mat4x4f {
  let size = rows * columns;
  let last = min(firstMatrix + THREADS, given.count) * size - 1u;
  workgroupBarrier();
  for (var turn = 0u; turn < size; turn += 4u) {
    let at = (turn + LANES) * THREADS + thread;
    let sources = min(firstMatrix * size + at, vec4u(last));
    let values = vec4f(load(input, sources.x), load(input, sources.y), load(input, sources.z), load(input, sources.w));
    let places = slots(at);
    for (var i = 0u; i < 4u; i++) { // unroll
      staged[places[i]] = values[i];
    }
  }
  workgroupBarrier();
  var m = diagonalMatrix(padding);
  for (var i = 0u; i < 4u; i++) { // unroll
    let at = slots(thread * size + i * columns + LANES);
    let row = vec4f(staged[at.x], staged[at.y], staged[at.z], staged[at.w]);
    m[i] = select(m[i], row, LANES < vec4u(select(0u, columns, i < rows)));
  }
  return m;
}

// Unless it is valid, the result is all NaN.
fn put(result: u32, rows: u32, columns: u32, values: mat4x4f, valid: bool) {
  let size = rows * columns;
  var m = values;
  workgroupBarrier();
  // Going backwards, what lies outside the matrix is overwritten by its last row or column, with no branch.
  for (var turn = 0u; turn < 4u; turn++) { // unroll
    let at = slots(thread * size + min(3u - turn, rows - 1u) * columns + min(LANES, vec4u(columns - 1u)));
    let row = select(vec4f(notANumber()), m[3u - turn], valid);
    staged[at.w] = row.w;
    staged[at.z] = row.z;
    staged[at.y] = row.y;
    staged[at.x] = row.x;
  }
  workgroupBarrier();
  let total = min(THREADS, given.count - firstMatrix) * size;
  for (var at = thread; at < total; at += THREADS) { store(result, firstMatrix * size + at, staged[slots(vec4u(at)).x]); }
}

// The greatest magnitude, or NaN if there is one.
fn largestOf(m: mat4x4f) -> f32 {
  let mask = vec4u(0x7fffffffu);
  let bits = max(max(bitcast<vec4u>(m[0]) & mask, bitcast<vec4u>(m[1]) & mask), max(bitcast<vec4u>(m[2]) & mask, bitcast<vec4u>(m[3]) & mask));
  return fromBits(max(max(bits.x, bits.y), max(bits.z, bits.w)));
}

fn symmetricPart(m: mat4x4f) -> mat4x4f { return m * 0.5 + transpose(m) * 0.5; }

fn work(group: vec3u, local: u32) {
  thread = local;
  firstMatrix = group.x * THREADS;
  compute();
}
