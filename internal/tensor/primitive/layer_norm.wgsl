// Centres and scales a row, for rows.wgsl.
var<workgroup> firstOfRow: array<f32, THREADS>;

fn normalizeRow(values: ptr<function, Row>, local: u32) {
  // Measured from the row's first value, a large offset leaves no rounding error in the mean.
  firstOfRow[local] = (*values)[0];
  workgroupBarrier();
  let first = firstOfRow[local - laneOf(local)];
  var sum = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    (*values)[i] = pinned((*values)[i] - first);
    sum += counted(local, i, (*values)[i]);
  }
  let mean = acrossLanes(local, sum, false) / f32(given.length);

  var squares = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    (*values)[i] = pinned((*values)[i] - mean);
    squares += counted(local, i, (*values)[i] * (*values)[i]);
  }
  let variance = acrossLanes(local, squares, false) / f32(given.length);
  let scale = divide(1.0, squareRoot(variance + given.epsilon));
  for (var i = 0u; i < ITEMS; i++) { // unroll
    (*values)[i] *= scale;
  }
}
