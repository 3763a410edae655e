var<workgroup> partial: array<f32, THREADS>;

// As in lanes.wgsl, for a row that has the whole workgroup. It assumes nothing of how large a
// subgroup is, or of which threads it has.
fn acrossLanes(local: u32, value: f32, largest: bool) -> f32 {
  let own = select(subgroupAdd(value), subgroupMax(value), largest);
  let rank = subgroupExclusiveAdd(1u);
  let members = subgroupAdd(1u);
  partial[local] = select(0.0, own, largest | (rank == 0u));
  workgroupBarrier();
  var sum = select(0.0, own, largest);
  for (var at = rank; at < THREADS; at += members) {
    sum = select(sum + partial[at], max(sum, partial[at]), largest);
  }
  workgroupBarrier();
  return select(subgroupAdd(sum), subgroupMax(sum), largest);
}
