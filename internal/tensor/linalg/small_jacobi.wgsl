// Gives values and vectors if SYMMETRIC, and otherwise s, u and vh. Here w and v hold columns.
fn compute() {
  var w = fetch(0u, given.rows, given.columns, 0.0);
  if (SYMMETRIC) { w = symmetricPart(w); }
  let largest = largestOf(w);
  let exponent = clamp(split(largest).y, -126.0, 126.0);
  w = transpose(w) * twoToThe(-exponent);
  var v = diagonalMatrix(1.0);
  for (var sweep = 0u; sweep < 16u; sweep++) {
    var worst = 0.0;
    for (var p = 0u; p < 3u; p++) { // unroll
      for (var q = 0u; q < 4u; q++) { // unroll
        if (q > p) {
          let left = select(w[p], v[p], SYMMETRIC);
          let right = select(w[q], v[q], SYMMETRIC);
          let products = vec3f(dot(left, w[p]), dot(right, w[q]), 0.5 * (dot(left, w[q]) + dot(right, w[p])));
          worst = max(worst, coupling(products.x, products.y, products.z));
          let by = rotation(products.x, products.y, products.z);
          let old = mat2x4f(w[p], v[p]);
          w[p] = rotated(w[p], w[q], by);
          v[p] = rotated(v[p], v[q], by);
          w[q] = rotated(w[q], old[0], -by);
          v[q] = rotated(v[q], old[1], -by);
        }
      }
    }
    if (worst < SETTLED) { break; }
  }

  // Keys ascend, and those of the padding come last.
  var keys: vec4f;
  for (var i = 0u; i < 4u; i++) { // unroll
    let key = select(-length(w[i]) / length(v[i]), dot(v[i], w[i]) / dot(v[i], v[i]), SYMMETRIC);
    keys[i] = select(64.0, key, i < given.columns);
  }
  for (var p = 0u; p < 3u; p++) { // unroll
    for (var q = 0u; q < 4u; q++) { // unroll
      let exchanges = (q > p) & (keys[q] < keys[p]);
      w = exchanged(w, p, q, exchanges);
      v = exchanged(v, p, q, exchanges);
      let key = keys[p];
      keys[p] = select(key, keys[q], exchanges);
      keys[q] = select(keys[q], key, exchanges);
    }
  }
  let finite = isFinite32(largest);
  let values = select(abs(keys), keys, SYMMETRIC) * twoToThe(exponent);
  put(0u, 1u, given.columns, mat4x4f(values, values, values, values), finite);
  if (SYMMETRIC) {
    put(1u, given.rows, given.columns, transpose(v), finite);
  } else {
    // Unlike a division by the values, this gives orthonormal columns where some are zero too.
    put(1u, given.rows, given.columns, factorised(transpose(w)).q, finite);
    put(2u, given.columns, given.columns, v, finite);
  }
}
