// Resamples the two middle axes of [outer, rows, columns, given.inner], by the generated bands down and across.
// A thread takes one column of ROWS results. It sums along each row of the source that they need, and adds
// that sum to all of them. A workgroup's threads have the same rows, so they share those rows' weights.

// See band in resample.go.
struct Band { sources: i32, results: i32, sourceStep: i32, resultStep: i32, offset: i32, low: i32, high: i32, width: i32 }

// The weights of HELD rows of the source, in each of the ROWS results.
const HELD = 128u;
var<workgroup> rowWeights: array<array<f32, ROWS>, HELD>;

// The first source that has a weight in a result. The products may wrap around, but their difference is small.
fn firstSource(band: Band, result: i32) -> i32 {
  let guess = i32(f32(result) * (f32(band.resultStep) / f32(band.sourceStep)));
  let left = result * band.resultStep + band.offset + band.low - guess * band.sourceStep;
  let steps = left / band.sourceStep;
  return max(guess + steps + i32(steps * band.sourceStep < left), 0);
}

fn weightOf(band: Band, source: i32, result: i32) -> f32 {
  let gap = source * band.sourceStep - result * band.resultStep - band.offset;
  let counts = (gap >= band.low) & (gap <= band.high) & (source < band.sources);
  return select(0.0, profile(f32(abs(gap)) / f32(band.width)), counts);
}

// A value without weight adds nothing, even if it is NaN.
fn addWeighted(sum: Item, value: Item, weight: f32) -> Item { return select(sum + value * Item(weight), sum, weight == 0.0); }

fn work(group: vec3u, local: u32) {
  let down = rowBand();
  let across = columnBand();
  let line = min(group.x * THREADS + local, given.lines - 1u);
  let lineLength = u32(across.results) * given.inner;
  let outer = line / lineLength;
  let place = line - outer * lineLength;
  let column = place / given.inner;
  let inner = place - column * given.inner;
  let top = group.y * ROWS;
  let firstRow = u32(firstSource(down, i32(top)));
  let firstColumn = u32(firstSource(across, i32(column)));

  var sums: array<Item, ROWS>; // unroll
  var rowTotals: array<f32, ROWS>; // unroll
  var columnTotal = 0.0;
  for (var rowsDone = 0u; rowsDone < given.rowTaps; rowsDone += HELD) {
    workgroupBarrier();
    if (local < min(given.rowTaps + ROWS_A_TURN - rowsDone, HELD)) {
      for (var r = 0u; r < ROWS; r++) { // unroll
        rowWeights[local][r] = weightOf(down, i32(firstRow + rowsDone + local), i32(top + r));
      }
    }
    workgroupBarrier();

    columnTotal = 0.0;
    for (var columnsDone = 0u; columnsDone < given.columnTaps; columnsDone += TAPS) {
      var weights: array<f32, TAPS>; // unroll
      var places: array<u32, TAPS>; // unroll
      for (var t = 0u; t < TAPS; t++) { // unroll
        let source = i32(firstColumn + columnsDone + t);
        weights[t] = weightOf(across, source, i32(column));
        places[t] = u32(min(source, across.sources - 1)) * given.inner + inner;
        columnTotal += weights[t];
      }
      for (var turn = 0u; turn < min(given.rowTaps - rowsDone, HELD); turn += ROWS_A_TURN) {
        for (var i = 0u; i < ROWS_A_TURN; i++) { // unroll
          let row = min(firstRow + rowsDone + turn + i, u32(down.sources - 1));
          var alongRow = Item();
          for (var t = 0u; t < TAPS; t++) { // unroll
            alongRow = addWeighted(alongRow, load(outer, row, places[t]), weights[t]);
          }
          for (var r = 0u; r < ROWS; r++) { // unroll
            let weight = rowWeights[turn + i][r];
            sums[r] = addWeighted(sums[r], alongRow, weight);
            rowTotals[r] += weight;
          }
        }
      }
    }
  }

  // Each turn along the columns has counted the rows' weights again.
  let scale = f32((given.columnTaps + TAPS - 1u) / TAPS) / columnTotal;
  for (var r = 0u; r < ROWS; r++) { // unroll
    if ((group.x * THREADS + local < given.lines) & (top + r < u32(down.results))) {
      store(outer, top + r, place, sums[r] * Item(select(1.0, scale / rowTotals[r], AVERAGES)));
    }
  }
}
