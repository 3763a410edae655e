struct Factors { q: mat4x4f, r: mat4x4f }

// QR by Givens rotations, each of which is scaled by itself. No element of r's diagonal is negative.
fn factorised(a: mat4x4f) -> Factors {
  var r = a;
  var turned = diagonalMatrix(1.0);
  for (var j = 0u; j < 3u; j++) { // unroll
    for (var i = 0u; i < 4u; i++) { // unroll
      if (i > j) {
        let size = max(abs(r[j][j]), abs(r[i][j]));
        let direction = select(vec2f(1.0, 0.0), normalize(quotients(vec4f(r[j][j], r[i][j], 0.0, 0.0), size).xy), isNormal(size));
        let across = vec2f(-direction.y, direction.x);
        let pair = mat2x4f(r[j], r[i]);
        r[j] = pair * direction;
        r[i] = pair * across;
        r[i][j] = 0.0;
        let turnedPair = mat2x4f(turned[j], turned[i]);
        turned[j] = turnedPair * direction;
        turned[i] = turnedPair * across;
      }
    }
  }
  turned[3] *= select(1.0, -1.0, r[3].w < 0.0);
  r[3].w = abs(r[3].w);
  return Factors(transpose(turned), r);
}
