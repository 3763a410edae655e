// Gives values and vectors if SYMMETRIC, and otherwise s, u and vh. Here w and v hold columns.
fn compute() {
  var w = fetch(0u, given.rows, given.columns, 0.0);
  if (SYMMETRIC) { w = symmetricPart(w); }
  let largest = largestOf(w);
  let exponent = clamp(split(largest).y, -126.0, 126.0);
  w = transpose(w) * twoToThe(-exponent);
  var v = diagonalMatrix(1.0);
  // A round turns columns 0 and 1, and 2 and 3. The last three then move on, and are back after a sweep.
  var worst = 0.0;
  for (var round = 1u; round <= 48u; round++) {
    for (var pair = 0u; pair < 2u; pair++) { // unroll
      let ofW = mat2x4f(w[2u * pair], w[2u * pair + 1u]);
      let ofV = mat2x4f(v[2u * pair], v[2u * pair + 1u]);
      let products = vec4f(select(ofW[0], ofV[0], SYMMETRIC) * ofW, select(ofW[1], ofV[1], SYMMETRIC) * ofW);
      let both = 0.5 * (products.y + products.z);
      worst = max(worst, coupling(products.x, products.w, both));
      let by = rotation(products.x, products.w, both);
      w[2u * pair] = rotated(ofW[0], ofW[1], by);
      v[2u * pair] = rotated(ofV[0], ofV[1], by);
      w[2u * pair + 1u] = rotated(ofW[1], ofW[0], -by);
      v[2u * pair + 1u] = rotated(ofV[1], ofV[0], -by);
    }
    w = mat4x4f(w[0], w[2], w[3], w[1]);
    v = mat4x4f(v[0], v[2], v[3], v[1]);
    if (round % 3u == 0u) {
      if (worst < SETTLED) { break; }
      worst = 0.0;
    }
  }

  // Keys ascend, and those of the padding come last.
  var keys: vec4f;
  for (var i = 0u; i < 4u; i++) { // unroll
    let key = select(-length(w[i]) / length(v[i]), dot(v[i], w[i]) / dot(v[i], v[i]), SYMMETRIC);
    keys[i] = select(64.0, key, i < given.columns);
  }
  // A column's rank is the number of those that come before it.
  var ranks = vec4u();
  for (var i = 0u; i < 4u; i++) { // unroll
    ranks += vec4u(select(vec4f(keys[i]) < keys, vec4f(keys[i]) <= keys, vec4u(i) < LANES));
  }
  let sorting = mat4x4f(vec4f(ranks == vec4u(0u)), vec4f(ranks == vec4u(1u)), vec4f(ranks == vec4u(2u)), vec4f(ranks == vec4u(3u)));
  w = w * sorting;
  v = v * sorting;
  keys = keys * sorting;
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
