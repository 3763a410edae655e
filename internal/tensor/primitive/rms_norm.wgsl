// Scales a row by the root of its mean square, for rows.wgsl.
fn normalizeRow(values: ptr<function, Row>, local: u32) {
  var unit = given.rootOfEpsilon;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    unit = max(unit, abs((*values)[i]));
  }
  // Any unit near the greatest size will do, and the reciprocal of a huge one would be lost.
  let perUnit = divide(1.0, min(acrossLanes(local, unit, true), 0x1p120f));

  var squares = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    (*values)[i] = pinned((*values)[i] * perUnit);
    squares += counted(local, i, (*values)[i] * (*values)[i]);
  }
  let root = pinned(given.rootOfEpsilon * perUnit);
  let scale = divide(1.0, squareRoot(acrossLanes(local, squares, false) / f32(given.length) + root * root));
  for (var i = 0u; i < ITEMS; i++) { // unroll
    (*values)[i] *= scale;
  }
}
