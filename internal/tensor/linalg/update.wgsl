// Takes a product from a part of `rest`: its rows from given.top to given.bottom, and its columns from
// given.left on. The shared axis runs from given.begin to given.end. A workgroup of 128 threads has
// 64 × 64 elements, and a thread 8 × 4 of them, which lie apart so that its neighbours' lie beside them.
//
// If SYMMETRIC, the left operand is the transpose of what loadLeft gives, and tiles below the diagonal
// are left alone.

const DEPTH = 16u;
// One quad of padding keeps a store down a column off a single bank.
var<workgroup> tileLeft: array<array<vec4f, 17>, DEPTH>;
var<workgroup> tileRight: array<array<vec4f, 16>, DEPTH>;

fn leftElement(batch: u32, row: u32, k: u32) -> f32 {
  if (SYMMETRIC) { return loadLeft(batch, k, row); }
  return loadLeft(batch, row, k);
}

fn work(group: vec3u, local: u32) {
  if (SYMMETRIC & (group.y > group.x)) { return; }
  let batch = group.z;
  let top = given.top + 64u * group.y;
  let left = given.left + 64u * group.x;
  let x = local % 16u;
  let y = local / 16u;
  var sums: array<vec4f, 8>; // unroll
  for (var start = given.begin; start < given.end; start += DEPTH) {
    for (var turn = 0u; turn < 2u; turn++) { // unroll
      // The k and the quad to fetch, chosen so that neighbouring threads read neighbouring memory.
      let ofRight = vec2u(y + 8u * turn, x);
      let ofLeft = select(ofRight, ofRight.yx, LEFT_ALONG_K);
      var a: vec4f;
      var b: vec4f;
      for (var i = 0u; i < 4u; i++) { // unroll
        a[i] = leftElement(batch, min(top + ofLeft.y + 16u * i, given.bottom - 1u), min(start + ofLeft.x, given.end - 1u));
        b[i] = loadRight(batch, min(start + ofRight.x, given.end - 1u), min(left + x + 16u * i, given.columns - 1u));
      }
      tileLeft[ofLeft.x][ofLeft.y] = select(vec4f(), a, start + ofLeft.x < given.end);
      tileRight[ofRight.x][x] = select(vec4f(), b, start + ofRight.x < given.end);
    }
    workgroupBarrier();
    for (var k = 0u; k < DEPTH; k++) {
      let b = tileRight[k][x];
      var a = mat2x4f(tileLeft[k][y], tileLeft[k][y + 8u]);
      for (var i = 0u; i < 8u; i++) { // unroll
        sums[i] = fma(vec4f(a[i % 2u][i / 2u]), b, sums[i]);
      }
    }
    workgroupBarrier();
  }

  // All the loads come before the first store, so that they overlap. Those outside the part read a row that no
  // thread writes.
  let spare = vec4u((batch * given.rows + given.begin) * given.columns);
  let columns = left + x + vec4u(0u, 16u, 32u, 48u);
  for (var i = 0u; i < 8u; i++) { // unroll
    let row = top + y + 8u * i;
    let inside = vec4(row < given.bottom) & (columns < vec4u(given.columns));
    let at = select(spare, (batch * given.rows + row) * given.columns + columns, inside);
    sums[i] = vec4f(rest[at.x], rest[at.y], rest[at.z], rest[at.w]) - sums[i];
  }
  for (var i = 0u; i < 8u; i++) { // unroll
    let row = top + y + 8u * i;
    let values = sums[i];
    for (var j = 0u; j < 4u; j++) { // unroll
      if ((row < given.bottom) & (columns[j] < given.columns)) { rest[(batch * given.rows + row) * given.columns + columns[j]] = values[j]; }
    }
  }
}
