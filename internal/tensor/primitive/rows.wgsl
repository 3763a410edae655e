// Works on rows that fit the registers of 2^given.laneBits threads, so that memory is read once and written
// once. Another template defines normalizeRow, which changes a thread's elements. Past the end of a row, those
// repeat its last.
alias Row = array<f32, ITEMS>;

fn laneOf(local: u32) -> u32 { return local & ((1u << given.laneBits) - 1u); }

fn placeOf(local: u32, item: u32) -> u32 { return laneOf(local) + (item << given.laneBits); }

// What an element adds to a sum over its row.
fn counted(local: u32, item: u32, term: f32) -> f32 { return select(0.0, term, placeOf(local, item) < given.length); }

fn work(group: vec3u, local: u32) {
  let row = group.x * (THREADS >> given.laneBits) + (local >> given.laneBits);
  var values: Row;
  for (var i = 0u; i < ITEMS; i++) { // unroll
    values[i] = load(0u, min(row, given.rows - 1u), min(placeOf(local, i), given.length - 1u));
  }
  normalizeRow(&values, local);
  for (var i = 0u; i < ITEMS; i++) { // unroll
    if ((row < given.rows) & (placeOf(local, i) < given.length)) { store(0u, row, placeOf(local, i), values[i]); }
  }
}
