// As concat.wgsl, for parts that give only a few elements to each row. A workgroup puts given.rows rows together
// in its own memory, so that it both reads and writes long runs. The parts fill given.width elements of a row.

const ROOM = 16u * THREADS - 16u;

var<workgroup> tile: array<Item, ROOM>;

fn work(group: vec3u, local: u32) {
  let firstRow = group.x * given.rows;
  let rows = min(given.rows, given.outer - firstRow);
  let left = partOf(0u).offset;
  for (var index = 0u; index < given.parts; index++) {
    let part = partOf(index);
    let count = rows * part.length;
    for (var first = local; first < count; first += 4u * THREADS) {
      let at = vec4u(0u, 1u, 2u, 3u) * THREADS + first;
      let values = loadOfPart(index, firstRow * part.length + min(at, vec4u(count - 1u)));
      for (var i = 0u; i < 4u; i++) { // unroll
        if (at[i] < count) { tile[at[i] + part.offset - left + at[i] / part.length * (given.width - part.length)] = values[i]; }
      }
    }
  }
  workgroupBarrier();
  for (var at = local; at < rows * given.width; at += THREADS) {
    store(0u, 0u, firstRow * given.length + left + at + at / given.width * (given.length - given.width), tile[at]);
  }
}
