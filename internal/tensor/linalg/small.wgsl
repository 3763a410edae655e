// A thread has a matrix of at most 4 × 4 in its registers, as a mat4x4f whose vectors are the rows.
// Matrices come and go through workgroup memory, so that neighbouring threads touch neighbouring elements.
// The next template defines compute, which calls fetch and put.

const ROOM = 17u * THREADS;
var<workgroup> staged: array<f32, ROOM>;
var<private> thread: u32;
var<private> firstMatrix: u32;

// A gap after every 32 elements keeps the threads' matrices off a single bank.
fn slot(at: u32) -> u32 { return at + at / 32u; }

fn diagonalMatrix(x: f32) -> mat4x4f {
  return mat4x4f(vec4f(x, 0.0, 0.0, 0.0), vec4f(0.0, x, 0.0, 0.0), vec4f(0.0, 0.0, x, 0.0), vec4f(0.0, 0.0, 0.0, x));
}

// The rest of the 4 × 4 is zero, with padding on its diagonal.
fn fetch(input: u32, rows: u32, columns: u32, padding: f32) -> mat4x4f {
  let size = rows * columns;
  let last = min(firstMatrix + THREADS, given.count) * size - 1u;
  workgroupBarrier();
  for (var turn = 0u; turn < size; turn += 4u) {
    let start = turn * THREADS + thread;
    var values: vec4f;
    for (var i = 0u; i < 4u; i++) { // unroll
      values[i] = load(input, min(firstMatrix * size + start + i * THREADS, last));
    }
    for (var i = 0u; i < 4u; i++) { // unroll
      staged[slot(start + i * THREADS)] = values[i];
    }
  }
  workgroupBarrier();
  var m = diagonalMatrix(padding);
  for (var i = 0u; i < 4u; i++) { // unroll
    let at = thread * size + i * columns;
    let row = vec4f(staged[slot(at)], staged[slot(at + 1u)], staged[slot(at + 2u)], staged[slot(at + 3u)]);
    m[i] = select(m[i], row, vec4u(0u, 1u, 2u, 3u) < vec4u(select(0u, columns, i < rows)));
  }
  return m;
}

// Unless it is valid, the result is all NaN.
fn put(result: u32, rows: u32, columns: u32, values: mat4x4f, valid: bool) {
  let size = rows * columns;
  var m = values;
  workgroupBarrier();
  for (var i = 0u; i < 4u; i++) { // unroll
    for (var j = 0u; j < 4u; j++) { // unroll
      if ((i < rows) & (j < columns)) { staged[slot(thread * size + i * columns + j)] = select(notANumber(), m[i][j], valid); }
    }
  }
  workgroupBarrier();
  let total = min(THREADS, given.count - firstMatrix) * size;
  for (var at = thread; at < total; at += THREADS) { store(result, firstMatrix * size + at, staged[slot(at)]); }
}

// The greatest magnitude, or NaN if there is one.
fn largestOf(m: mat4x4f) -> f32 {
  let mask = vec4u(0x7fffffffu);
  let bits = max(max(bitcast<vec4u>(m[0]) & mask, bitcast<vec4u>(m[1]) & mask), max(bitcast<vec4u>(m[2]) & mask, bitcast<vec4u>(m[3]) & mask));
  return fromBits(max(max(bits.x, bits.y), max(bits.z, bits.w)));
}

fn symmetricPart(m: mat4x4f) -> mat4x4f { return m * 0.5 + transpose(m) * 0.5; }

// Exchanges two rows, if told to.
fn exchanged(m: mat4x4f, i: u32, j: u32, exchanges: bool) -> mat4x4f {
  var rows = m;
  let other = rows[j];
  rows[j] = select(other, rows[i], exchanges);
  rows[i] = select(rows[i], other, exchanges);
  return rows;
}

fn work(group: vec3u, local: u32) {
  thread = local;
  firstMatrix = group.x * THREADS;
  compute();
}
