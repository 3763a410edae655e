// Elimination with partial pivoting, on strips. Rows stay where they are: `order` has the row that was
// the pivot of each step, and `ranks` the step of each row. `summary` has the determinant so far as a
// mantissa and an exponent, and then in its three forms.

var<workgroup> bids: array<atomic<u32>, WIDTH>;
var<workgroup> pivotRow: u32;
var<workgroup> inversions: atomic<u32>;

fn catchUp(rowsBefore: u32) {
  advanceWeights(given.behind);
  var row = u32(order[rowsBefore + given.behind]);
  for (var k = given.behind; k < given.begin; k++) {
    publish(row, k % 2u);
    let next = min(k + 1u, given.begin - 1u);
    advanceWeights(next);
    row = u32(order[rowsBefore + next]);
    workgroupBarrier();
    factors = heads[k % 2u];
    subtractProduct();
  }
}

fn eliminate(rowsBefore: u32) {
  // A row is free until it has been a pivot.
  var free: array<bool, ROWS>;
  for (var r = 0u; r < ROWS; r++) { // unroll
    free[r] = exists(r) && ((given.begin == 0u) | (ranks[rowsBefore + rowOf(r)] < 0));
    if (free[r]) { ranks[rowsBefore + rowOf(r)] = -1; }
  }
  var product = vec2f(1.0, 0.0);
  var passed = 0u;
  for (var k = given.begin; k < min(given.begin + WIDTH, given.columns); k++) {
    // The thread's number takes the place of a magnitude's last bits, so that one bid is the greatest.
    var bid = 0u;
    var candidate = 0u;
    for (var r = 0u; r < ROWS; r++) { // unroll
      let own = select(0u, (magnitudeBits(strip[r][0]) | 0xffu) + 256u - thread, free[r]);
      candidate = select(candidate, rowOf(r), own > bid);
      bid = max(bid, own);
    }
    atomicMax(&bids[k - given.begin], bid);
    workgroupBarrier();
    if (atomicLoad(&bids[k - given.begin]) == bid) {
      publish(candidate, 0u);
      pivotRow = candidate;
      order[rowsBefore + k] = i32(candidate);
      ranks[rowsBefore + candidate] = i32(k);
    }
    workgroupBarrier();
    factors = heads[0];
    let pivot = factors[0];
    product = splitProduct(product, split(pivot));
    factors[0] = 0.0;
    for (var r = 0u; r < ROWS; r++) { // unroll
      free[r] &= rowOf(r) != pivotRow;
      passed += u32(free[r] & (rowOf(r) < pivotRow));
      weights[r] = select(0.0, quotient(strip[r][0], pivot), free[r] & isNormal(pivot));
      strip[r][0] = select(strip[r][0], weights[r], free[r]);
    }
    storeWeights(k);
    subtractProduct();
    retire(k);
  }
  atomicAdd(&inversions, passed);
  workgroupBarrier();
  storageBarrier();
  if (thread == 0u) { summarise(product * vec2f(select(1.0, -1.0, atomicLoad(&inversions) % 2u == 1u), 1.0)); }
}

fn summarise(ofStrip: vec2f) {
  let at = 5u * batch;
  let product = splitProduct(ofStrip, select(vec2f(summary[at], summary[at + 1u]), vec2f(1.0, 0.0), given.begin == 0u));
  let forms = joined(product);
  summary[at] = product.x;
  summary[at + 1u] = product.y;
  summary[at + 2u] = forms.x;
  summary[at + 3u] = forms.y;
  summary[at + 4u] = forms.z;
  // From the last pivot of a singular matrix, NaN reaches all of a solution.
  if ((given.begin + WIDTH >= given.columns) & !isNormal(product.x)) {
    columns[place(given.columns - 1u, 0u) + pivotRow] = notANumber();
  }
}

fn work(group: vec3u, local: u32) {
  thread = local;
  batch = group.y;
  let left = given.begin + group.x * WIDTH;
  loadStrip(left);
  if (given.begin > 0u) { catchUp(batch * given.rows); }
  if (group.x == 0u) { eliminate(batch * given.rows); } else { storeStrip(left); }
}
