fn compute() {
  var a = symmetricPart(fetch(0u, given.rows, given.rows, 1.0));
  var definite = true;
  for (var j = 0u; j < 4u; j++) { // unroll
    let pivot = a[j][j];
    definite &= isPositive(pivot);
    var factors = quotients(a[j], pivot);
    for (var i = 0u; i < 4u; i++) { // unroll
      if (i > j) { a[i] -= factors[i] * a[j]; }
    }
    a[j] = select(vec4f(), quotients(a[j], sqrt(pivot)), LANES >= vec4u(j));
  }
  put(0u, given.rows, given.rows, transpose(a), definite);
}
