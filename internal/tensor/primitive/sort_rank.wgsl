// Sorts short rows: each element counts those that come before it.

fn work(group: vec3u, local: u32) {
  let element = group.x * THREADS + local;
  if (element >= given.count) { return; }
  let row = element / given.length;
  let own = element % given.length;
  let value = load(0u, row, own);
  var rank = 0u;
  for (var at = 0u; at < given.length; at++) {
    let other = key(load(0u, row, at));
    rank += u32((other < key(value)) | ((other == key(value)) & (at < own)));
  }
  store(0u, row, rank, value);
  storeOrigin(0u, row, rank, i32(own));
}
