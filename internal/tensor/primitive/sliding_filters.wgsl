// The gradient of a convolution's filters, in given.lanes parts. A thread sums TAPS weights down one column of
// CHANNELS filters, over every given.lanes-th of the given.items strips that the results have in all the batch.

fn work(group: vec3u, local: u32) {
  let down = walkDown();
  let across = walkAcross();
  let index = group.x * THREADS + local;
  if (index >= given.count) { return; }
  let lane = index % given.lanes;
  var task = index / given.lanes;
  let beside = task % u32(across.size);
  task /= u32(across.size);
  let firstTap = task % (u32(down.size) / TAPS) * TAPS;
  task /= u32(down.size) / TAPS;
  let source = task % given.reads;
  task /= given.reads;
  let firstChannel = task % BLOCKS * CHANNELS;
  let ownGroup = task / BLOCKS;

  var sums: array<array<f32, CHANNELS>, TAPS>; // unroll
  for (var item = lane; item < given.items; item += given.lanes) {
    let line = item / u32(across.writes);
    let column = item - line * u32(across.writes);
    let image = line / given.strips;
    let top = (line - image * given.strips) * ROWS;
    let slab = image * given.groups + ownGroup;
    let first = vec2i(i32(top) * down.stride + i32(firstTap) * down.dilation, i32(column) * across.stride + i32(beside) * across.dilation);
    var values: array<f32, SPAN>;
    for (var i = 0u; i < SPAN; i++) { // unroll
      values[i] = stripValue(down, across, slab * given.reads + source, first.x - down.before, first.y - across.before, i);
    }
    for (var c = 0u; c < CHANNELS; c++) { // unroll
      for (var r = 0u; r < ROWS; r++) { // unroll
        let slope = loadResult(slab * given.writes + min(firstChannel + c, given.writes - 1u), min(top + r, u32(down.writes) - 1u), column);
        for (var t = 0u; t < TAPS; t++) { // unroll
          sums[t][c] = select(sums[t][c], sums[t][c] + slope * values[r * PITCH + t], top + r < u32(down.writes));
        }
      }
    }
  }

  for (var c = 0u; c < CHANNELS; c++) { // unroll
    if (firstChannel + c < given.writes) {
      for (var t = 0u; t < TAPS; t++) { // unroll
        store((ownGroup * given.writes + firstChannel + c) * given.reads + source, (firstTap + t) * u32(across.size) + beside, lane, sums[t][c]);
      }
    }
  }
}
