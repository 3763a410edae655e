// What the reductions share. Some threads, its lanes, work on one result: each folds some places of the axis,
// and then they join their sums.

var<workgroup> partial: array<Sum, THREADS>;

// Folds a lane's places from first up to end. A step takes ITEMS of them, lanes apart, and the next is stride later.
fn sumOfLane(outer: u32, inner: u32, first: u32, end: u32, lanes: u32, stride: u32) -> Sum {
  var sum = identity();
  var at = first;
  for (; at + (ITEMS - 1u) * lanes < end; at += stride) {
    var step = identity();
    for (var i = 0u; i < ITEMS; i++) { // unroll
      let next = take(outer, at + i * lanes, inner);
      step = select(follow(step, next), next, i == 0u);
    }
    sum = follow(sum, step);
  }
  for (; at < end; at += lanes) {
    sum = follow(sum, take(outer, at, inner));
  }
  return sum;
}

// Gives the first lane the sum of all. Neighbouring lanes are pitch threads apart.
fn joinLanes(own: Sum, local: u32, lane: u32, lanes: u32, pitch: u32) -> Sum {
  var sum = own;
  for (var live = lanes; live > 1u; live /= 4u) {
    let kept = max(live / 4u, 1u);
    if ((lane >= kept) & (lane < live)) { partial[local] = sum; }
    workgroupBarrier();
    for (var i = 0u; i < 3u; i++) { // unroll
      let ahead = (i + 1u) * kept;
      if ((lane < kept) & (ahead < live)) { sum = combine(sum, partial[local + ahead * pitch]); }
    }
  }
  return sum;
}
