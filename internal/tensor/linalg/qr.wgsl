// Householder's reflections, on strips. A step's weights v have a squared length of 2, or are zero, so
// that its reflection is I - v vᵀ. Each column has been scaled so that its largest element is about 1.
// With given.formsQ, a strip is of the identity instead, and takes the steps backwards.

// One element of padding keeps the columns off a single bank.
const PITCH = THREADS + 1u;
var<workgroup> partial: array<array<f32, PITCH>, WIDTH>;
var<workgroup> gathered: array<f32, THREADS>;
var<workgroup> sums: array<f32, WIDTH>;

// Sets the factors to the products of the weights with the strip's columns.
fn multiply() {
  for (var c = 0u; c < WIDTH; c++) { // unroll
    var sum = 0.0;
    for (var r = 0u; r < ROWS; r++) { // unroll
      sum = fma(weights[r], strip[r][c], sum);
    }
    partial[c][thread] = sum;
  }
  workgroupBarrier();
  var ofPart = 0.0;
  for (var i = 0u; i < WIDTH; i++) { // unroll
    ofPart += partial[thread % WIDTH][thread / WIDTH * WIDTH + i];
  }
  gathered[thread] = ofPart;
  workgroupBarrier();
  if (thread < WIDTH) {
    var total = 0.0;
    for (var at = 0u; at < THREADS; at += WIDTH) { total += gathered[at + thread]; }
    sums[thread] = total;
  }
  workgroupBarrier();
  factors = sums;
}

fn reflectOwnColumn(k: u32) {
  for (var r = 0u; r < ROWS; r++) { // unroll
    weights[r] = select(0.0, strip[r][0], rowOf(r) > k);
  }
  publish(k, k % 2u);
  multiply();
  let top = heads[k % 2u][0];
  let below = factors[0];
  let norm = sqrt(fma(top, top, below));
  // This is top - norm, without its cancellation. It leaves a diagonal that is never negative.
  let lead = select(top - norm, -below / (top + norm), top > 0x1p-60f);
  let squared = fma(lead, lead, below);
  let scale = select(0.0, inverseSqrt(0.5 * squared), squared > 0x1p-90f);
  for (var c = 0u; c < WIDTH; c++) { // unroll
    factors[c] = fma(lead, heads[k % 2u][c], factors[c]) * scale;
  }
  factors[0] = 0.0;
  for (var r = 0u; r < ROWS; r++) { // unroll
    weights[r] = select(weights[r], lead, rowOf(r) == k) * scale;
    strip[r][0] = select(select(0.0, norm, rowOf(r) == k), strip[r][0], rowOf(r) < k);
  }
  storeWeights(k);
  subtractProduct();
  retire(k);
}

fn work(group: vec3u, local: u32) {
  thread = local;
  batch = group.y;
  let left = given.begin + group.x * WIDTH;
  let end = min(left + WIDTH, given.columns);
  var count = given.begin - given.behind;
  var next = given.behind;
  if (given.formsQ == 1u) {
    for (var r = 0u; r < ROWS; r++) { // unroll
      for (var c = 0u; c < WIDTH; c++) { // unroll
        strip[r][c] = f32(rowOf(r) == left + c);
      }
    }
    count = end;
    next = end - 1u;
  } else {
    loadStrip(left);
  }
  if (count > 0u) { advanceWeights(next); }
  for (; count > 0u; count--) {
    if (count > 1u) { next = select(next + 1u, next - 1u, given.formsQ == 1u); }
    advanceWeights(next);
    multiply();
    subtractProduct();
  }
  if ((group.x > 0u) | (given.formsQ == 1u)) {
    storeStrip(left);
    return;
  }
  for (var k = left; k < end; k++) { reflectOwnColumn(k); }
}
