// LU and QR take one step for each column, and each step takes from the columns after it the product of
// a column of weights and a row of factors. A workgroup keeps a strip of WIDTH columns in its registers,
// with ROWS rows to a thread. In one dispatch every strip takes the steps from given.behind to
// given.begin, and the first strip goes on to find its own, for the next dispatch.
//
// The matrix is in `columns`, and each step's weights in `steps`. Both are stored by columns.

var<private> strip: array<array<f32, WIDTH>, ROWS>;
var<private> weights: array<f32, ROWS>;
var<private> factors: array<f32, WIDTH>;
// The weights of the next step, which are on their way during this one.
var<private> coming: array<f32, ROWS>;
var<private> thread: u32;
var<private> batch: u32;
// A step's own row. There are two, so that one can be written while the other is still read.
var<workgroup> heads: array<array<f32, WIDTH>, 2>;

fn rowOf(r: u32) -> u32 { return thread + r * THREADS; }

fn exists(r: u32) -> bool { return rowOf(r) < given.rows; }

fn place(column: u32, r: u32) -> u32 {
  return (batch * given.columns + min(column, given.columns - 1u)) * given.rows + min(rowOf(r), given.rows - 1u);
}

fn loadStrip(left: u32) {
  for (var r = 0u; r < ROWS; r++) { // unroll
    if (exists(r)) {
      for (var c = 0u; c < WIDTH; c++) { // unroll
        strip[r][c] = columns[place(left + c, r)];
      }
    }
  }
}

// Stores the first column, and moves the others up: so a loop over columns needs no index into the strip.
fn retire(column: u32) {
  for (var r = 0u; r < ROWS; r++) { // unroll
    if (exists(r)) { columns[place(column, r)] = strip[r][0]; }
    for (var c = 0u; c < WIDTH; c++) { // unroll
      strip[r][c] = strip[r][(c + 1u) % WIDTH];
    }
  }
}

fn storeStrip(left: u32) {
  for (var column = left; column < min(left + WIDTH, given.columns); column++) { retire(column); }
}

fn advanceWeights(next: u32) {
  for (var r = 0u; r < ROWS; r++) { // unroll
    weights[r] = select(0.0, coming[r], exists(r));
    coming[r] = steps[place(next, r)];
  }
}

fn storeWeights(k: u32) {
  for (var r = 0u; r < ROWS; r++) { // unroll
    if (exists(r)) { steps[place(k, r)] = weights[r]; }
  }
}

fn publish(row: u32, side: u32) {
  for (var r = 0u; r < ROWS; r++) { // unroll
    if (rowOf(r) == row) { heads[side] = strip[r]; }
  }
}

fn subtractProduct() {
  for (var r = 0u; r < ROWS; r++) { // unroll
    for (var c = 0u; c < WIDTH; c++) { // unroll
      strip[r][c] = fma(-weights[r], factors[c], strip[r][c]);
    }
  }
}
