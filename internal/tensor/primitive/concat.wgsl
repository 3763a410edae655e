// Copies several parts into their places in rows of given.length elements. Workgroup x is the part, so that
// the pieces of one row are written at about the same time.

fn work(group: vec3u, local: u32) {
  let part = partOf(group.x);
  let at = vec4u(0u, 1u, 2u, 3u) * THREADS + (group.y * 4u * THREADS + local);
  if (at.x >= part.count) { return; }
  let values = loadOfPart(group.x, min(at, vec4u(part.count - 1u)));
  let places = at + part.offset + at / part.length * (given.length - part.length);
  for (var i = 0u; i < 4u; i++) { // unroll
    if (at[i] < part.count) { store(0u, 0u, places[i], values[i]); }
  }
}
