var<workgroup> partial: array<f32, THREADS>;

// Gives each of a row's threads the maximum or the sum of their values.
fn acrossLanes(local: u32, value: f32, largest: bool) -> f32 {
  let lane = laneOf(local);
  var sum = value;
  partial[local] = sum;
  workgroupBarrier();
  for (var half = (1u << given.laneBits) / 2u; half > 0u; half /= 2u) {
    if (lane < half) {
      sum = select(sum + partial[local + half], max(sum, partial[local + half]), largest);
      partial[local] = sum;
    }
    workgroupBarrier();
  }
  sum = partial[local - lane];
  workgroupBarrier();
  return sum;
}
