// One stage of fourier.wgsl, whose blanks fourier_stages.go fills in. It works in place: before and after
// are the products of the earlier and the later radices.
fn stage$0(first: u32, local: u32) {
  let butterflies = LENGTH / $1;
  let before = $2;
  let after = $3;
  for (var task = local; task < COLUMNS * butterflies; task += THREADS) {
    let slot = select(task / butterflies, task % COLUMNS, $4);
    let butterfly = select(task % butterflies, task / COLUMNS, $4);
    if (first + slot < given.columns) {
      let column = columnAt(first + slot);
      // The digits of the frequency that are settled, and the place among the points that are still to be combined.
      let low = butterfly % before;
      let n = butterfly / before;
      let start = slot * PITCH + place(low) + n;
      let step = select(after, FIRST_STEP, before == 1u);
      var x: array<vec2f, $1>;
      for (var m = 0u; m < $1; m++) { // unroll
        let at = start + m * step;
        x[m] = $5;
      }
      $7
      for (var m = 0u; m < $1; m++) { // unroll
        let at = start + m * step;
        $6;
      }
    }
  }
}
