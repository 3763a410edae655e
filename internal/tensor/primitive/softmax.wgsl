// Softmax, or its LOGARITHM, for rows.wgsl.
fn normalizeRow(values: ptr<function, Row>, local: u32) {
  var top = (*values)[0];
  for (var i = 0u; i < ITEMS; i++) { // unroll
    top = max(top, (*values)[i]);
  }
  top = acrossLanes(local, top, true);

  var sum = 0.0;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    let below = pinned((*values)[i] - top);
    let raised = exponential(below);
    (*values)[i] = select(raised, below, LOGARITHM);
    sum += counted(local, i, raised);
  }
  sum = acrossLanes(local, sum, false);
  let scale = divide(1.0, sum);
  let shift = logarithm(sum);
  for (var i = 0u; i < ITEMS; i++) { // unroll
    (*values)[i] = select((*values)[i] * scale, (*values)[i] - shift, LOGARITHM);
  }
}
