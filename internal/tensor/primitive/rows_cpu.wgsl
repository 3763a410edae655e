// rows.wgsl and lanes.wgsl for the CPU device. A workgroup takes given.share rows one after another, and each
// thread holds given.items of a row's elements.
alias Row = array<f32, ITEMS>;

var<workgroup> partial: array<f32, THREADS>;

fn laneOf(local: u32) -> u32 { return local; }

fn placeOf(local: u32, item: u32) -> u32 { return item * THREADS + local; }

fn counted(local: u32, item: u32, term: f32) -> f32 { return select(0.0, term, placeOf(local, item) < given.length); }

fn acrossLanes(local: u32, value: f32, largest: bool) -> f32 {
  partial[local] = value;
  workgroupBarrier();
  let all = vec4f(partial[0], partial[1], partial[2], partial[3]);
  workgroupBarrier();
  return select((all.x + all.y) + (all.z + all.w), max(max(all.x, all.y), max(all.z, all.w)), largest);
}

fn work(group: vec3u, local: u32) {
  var values: Row;
  let last = given.items - 1u;
  for (var row = group.x * given.share; row < min((group.x + 1u) * given.share, given.rows); row++) {
    for (var i = 0u; i < last; i++) { values[i] = load(0u, row, placeOf(local, i)); }
    values[last] = load(0u, row, min(placeOf(local, last), given.length - 1u));
    normalizeRow(&values, local);
    for (var i = 0u; i < given.items; i++) {
      if (placeOf(local, i) < given.length) { store(0u, row, placeOf(local, i), values[i]); }
    }
  }
}
