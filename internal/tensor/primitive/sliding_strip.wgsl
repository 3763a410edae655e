// What the kernels of windows share. A thread works on a strip of ROWS places down one column, in CHANNELS
// channels. It takes TAPS taps down the window at a time, and the strip's windows overlap, so it loads
// only SPAN values for them: tap t of row r is value r * PITCH + t.
//
// The generated functions say how taps are combined: fetch gives a Value, or padding one for outside; combine
// adds it to a Sum, given the tap's weightAt and the result's markAt; and finish makes an Item of the Sum.

// One axis. reads and writes are its sizes in the input and the output, and size to before are the window's. A place
// has at most taps taps, which are tapStep apart in the window and readStep in the input. The places of a strip
// are GAP apart, and their inputs readGap.
struct Walk {
  reads: i32, writes: i32, size: i32, stride: i32, dilation: i32, before: i32,
  taps: i32, tapStep: i32, readStep: i32, readGap: i32,
}

// Value i of a strip whose first input is at row and column.
fn stripValue(down: Walk, across: Walk, plane: u32, row: i32, column: i32, i: u32) -> Value {
  // A negative place wraps around, and so is outside too. What is outside is loaded all the same, from a place
  // that is in the cache, since a branch would hold up the other loads.
  let y = u32(row + i32(i / PITCH) * down.readGap + i32(i % PITCH));
  let x = u32(column);
  let inside = vec2u(y, x) < vec2u(u32(down.reads), u32(across.reads));
  return select(padding(), fetch(plane, select(0u, y, inside.x), select(0u, x, inside.y)), inside.x & inside.y);
}
