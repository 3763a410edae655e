// Gaussian elimination, which gives a determinant, an inverse, or the solution for a second input.
fn compute() {
  var a = fetch(0u, given.rows, given.rows, 1.0);
  var x = diagonalMatrix(1.0);
  if (INPUTS > 1u) { x = fetch(1u, given.rows, given.columns, 0.0); }
  var product = vec2f(1.0, 0.0);
  var regular = true;
  for (var j = 0u; j < 4u; j++) { // unroll
    for (var i = 0u; i < 4u; i++) { // unroll
      if (PIVOTS & (i > j)) {
        let exchanges = abs(a[i][j]) > abs(a[j][j]);
        let old = mat2x4f(a[j], x[j]);
        a[j] = select(a[j], a[i], exchanges);
        x[j] = select(x[j], x[i], exchanges);
        a[i] = select(a[i], old[0], exchanges);
        x[i] = select(x[i], old[1], exchanges);
        product.x = select(product.x, -product.x, exchanges);
      }
    }
    let pivot = a[j][j];
    regular &= isNormal(pivot);
    product = splitProduct(product, split(pivot));
    var factors = quotients(vec4f(a[0][j], a[1][j], a[2][j], a[3][j]), select(1.0, pivot, isNormal(pivot)));
    for (var i = 0u; i < 4u; i++) { // unroll
      if (i > j) {
        a[i] -= factors[i] * a[j];
        x[i] -= factors[i] * x[j];
      }
    }
  }
  if (DETERMINANT) {
    let forms = joined(product);
    if (firstMatrix + thread < given.count) {
      store(0u, firstMatrix + thread, forms.x);
      store(1u, firstMatrix + thread, forms.y);
      store(2u, firstMatrix + thread, forms.z);
    }
    return;
  }
  x[3] = quotients(x[3], a[3].w);
  x[2] = quotients(x[2] - a[2].w * x[3], a[2].z);
  x[1] = quotients(x[1] - a[1].w * x[3] - a[1].z * x[2], a[1].y);
  x[0] = quotients(x[0] - a[0].w * x[3] - a[0].z * x[2] - a[0].y * x[1], a[0].x);
  put(0u, given.rows, given.columns, x, regular);
}
