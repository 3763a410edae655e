// Combines the taps of each window, or if TRANSPOSED of each window that covers a place. A group has given.reads
// channels in the input, and given.writes in the output, which make BLOCKS blocks. Workgroup y takes given.span of the
// former, and stores its sums after the given.planes channels of the one before.

// A place's first tap in the window, which is negative if it has none, and where that is in the input.
struct Start { tap: i32, read: i32 }

// The stride comes again as a constant, since a division by anything else is slow.
fn startOf(walk: Walk, place: i32, stride: i32) -> Start {
  if (!TRANSPOSED) { return Start(0, place * walk.stride - walk.before); }
  // From the last tap, so that the input is read forwards here too.
  var start = Start(walk.size - 1, 0);
  for (; start.tap >= 0; start.tap--) {
    let origin = place + walk.before - start.tap * walk.dilation;
    start.read = origin / stride;
    if (start.read * stride == origin) { break; }
  }
  return start;
}

fn work(group: vec3u, local: u32) {
  let down = walkDown();
  let across = walkAcross();
  let index = group.x * THREADS + local;
  if (index >= given.count) { return; }
  let line = index / u32(across.writes);
  let column = index - line * u32(across.writes);
  let block = line / given.strips;
  let strip = line - block * given.strips;
  // A slab is one group of one image.
  let slab = block / BLOCKS;
  let firstChannel = (block - slab * BLOCKS) * CHANNELS;
  let ownGroup = slab % given.groups;
  let top = strip + strip / GAP * GAP * (ROWS - 1u);
  let upper = startOf(down, i32(top), i32(STRIDE_DOWN));
  let left = startOf(across, i32(column), i32(STRIDE_ACROSS));

  var marks: array<Item, ROWS>; // unroll
  for (var r = 0u; r < ROWS; r++) { // unroll
    marks[r] = markAt(slab, min(top + r * GAP, u32(down.writes) - 1u), column);
  }
  var sums: array<array<Sum, CHANNELS>, ROWS>; // unroll
  for (var done = 0; done < down.taps; done += i32(TAPS)) {
    for (var source = group.y * given.span; source < min((group.y + 1u) * given.span, given.reads); source++) {
      for (var beside = 0; beside < across.taps; beside++) {
        var values: array<Value, SPAN>;
        for (var i = 0u; i < SPAN; i++) { // unroll
          values[i] = stripValue(down, across, slab * given.reads + source, upper.read + done * down.readStep, left.read + beside * across.readStep, i);
        }
        for (var t = 0u; t < TAPS; t++) { // unroll
          let tap = vec2i(upper.tap + (done + i32(t)) * down.tapStep, left.tap + beside * across.tapStep);
          let exists = !TRANSPOSED | (min(tap.x, tap.y) >= 0);
          let inFilter = select(0u, u32(tap.x * across.size + tap.y), exists);
          for (var c = 0u; c < CHANNELS; c++) { // unroll
            let channel = min(firstChannel + c, given.writes - 1u);
            let output = select(ownGroup * given.writes + channel, ownGroup * given.reads + source, TRANSPOSED);
            let weight = weightAt(output, select(source, channel, TRANSPOSED), inFilter);
            for (var r = 0u; r < ROWS; r++) { // unroll
              sums[r][c] = select(sums[r][c], combine(sums[r][c], values[r * PITCH + t], weight, marks[r]), exists);
            }
          }
        }
      }
    }
  }

  for (var c = 0u; c < CHANNELS; c++) { // unroll
    for (var r = 0u; r < ROWS; r++) { // unroll
      if ((top + r * GAP < u32(down.writes)) & (firstChannel + c < given.writes)) {
        store(group.y * given.planes + slab * given.writes + firstChannel + c, top + r * GAP, column, finish(sums[r][c]));
      }
    }
  }
}
