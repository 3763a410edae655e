// sliding.wgsl for the CPU device, towards the results. A workgroup takes a block of CHANNELS channels, and
// given.height rows of them. Its threads are neighbours along a row, and sum ROWS rows at a time.

alias Sums = array<array<Sum, CHANNELS>, ROWS>;

// Where a thread's results start. A slab is one group of one image.
struct Corner { slab: u32, channel: u32, top: u32, column: u32 }

fn tapAt(plane: u32, y: i32, x: i32, inside: bool) -> Value {
  if (inside) { return fetch(plane, u32(y), u32(x)); }
  var value = padding();
  // A negative place wraps around, and so is outside too.
  if (u32(y) < u32(walkDown().reads)) {
    if (u32(x) < u32(walkAcross().reads)) { value = fetch(plane, u32(y), u32(x)); }
  }
  return value;
}

// With inside, no tap is in the padding.
fn sumsAt(at: Corner, inside: bool) -> Sums {
  let down = walkDown();
  let across = walkAcross();
  var marks: array<Item, ROWS>;
  for (var r = 0u; r < ROWS; r++) { // unroll
    marks[r] = markAt(at.slab, min(at.top + r, u32(down.writes) - 1u), min(at.column, u32(across.writes) - 1u));
  }
  var sums: Sums;
  for (var source = 0u; source < given.reads; source++) {
    for (var above = 0; above < down.size; above++) {
      for (var beside = 0; beside < across.size; beside++) {
        let x = i32(at.column * STRIDE_ACROSS) + (beside * across.dilation - across.before);
        var values: array<Value, ROWS>;
        for (var r = 0u; r < ROWS; r++) { // unroll
          let y = i32(min(at.top + r, u32(down.writes) - 1u)) * down.stride + above * down.dilation - down.before;
          values[r] = tapAt(at.slab * given.reads + source, y, x, inside);
        }
        for (var c = 0u; c < CHANNELS; c++) { // unroll
          let output = at.slab % given.groups * given.writes + min(at.channel + c, given.writes - 1u);
          let weight = weightAt(output, source, u32(above * across.size + beside));
          for (var r = 0u; r < ROWS; r++) { // unroll
            sums[r][c] = combine(sums[r][c], values[r], weight, marks[r]);
          }
        }
      }
    }
  }
  return sums;
}

// Reports whether there are count results from first on, and their windows lie within the input.
fn liesInside(walk: Walk, first: u32, count: u32) -> bool {
  let last = i32(first + count - 1u);
  return (i32(first) * walk.stride >= walk.before) & (last < walk.writes) &
    (last * walk.stride + (walk.size - 1) * walk.dilation - walk.before < walk.reads);
}

fn work(group: vec3u, local: u32) {
  let down = walkDown();
  let across = walkAcross();
  let end = min((group.x + 1u) * given.height, u32(down.writes));
  for (var top = group.x * given.height; top < end; top += ROWS) {
    for (var left = 0u; left < u32(across.writes); left += THREADS) {
      let at = Corner(group.z, group.y * CHANNELS, top, left + local);
      var sums: Sums;
      if (liesInside(down, top, ROWS) & liesInside(across, left, THREADS)) { sums = sumsAt(at, true); } else { sums = sumsAt(at, false); }
      for (var c = 0u; c < CHANNELS; c++) { // unroll
        for (var r = 0u; r < ROWS; r++) { // unroll
          if ((top + r < end) & (at.channel + c < given.writes) & (at.column < u32(across.writes))) {
            store(at.slab * given.writes + at.channel + c, top + r, at.column, finish(sums[r][c]));
          }
        }
      }
    }
  }
}
