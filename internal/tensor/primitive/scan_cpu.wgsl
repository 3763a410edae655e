// A scan for the CPU device. Each thread goes along one line of the axis, in runs that keep a float sum accurate.

const RUN = 128u;

fn work(group: vec3u, local: u32) {
  let column = group.x * THREADS + local;
  if (column >= given.inner) { return; }
  var before = Sum();
  // What rounding has added to before, by Kahan's method.
  var excess = Sum();
  for (var first = 0u; first < given.length; first += RUN) {
    var run = Sum();
    for (var step = first; step < min(first + RUN, given.length); step++) {
      let at = select(step, given.length - 1u - step, REVERSE);
      let next = run + load(group.y, at, column);
      store(group.y, at, column, before + select(next, run, EXCLUSIVE));
      run = next;
    }
    let total = before + (run - excess);
    excess = (total - before) - (run - excess);
    // Past an infinity, that is no number.
    excess = select(Sum(), excess, excess - excess == Sum());
    before = total;
  }
}
