// A radix sort for the CPU device. One thread sorts a row of keys with their first places, a byte at a
// time, back and forth between the buffers even and odd.

var<workgroup> starts: array<array<u32, 256>, 4>;

fn work(group: vec3u, local: u32) {
  let first = group.x * given.length;
  for (var at = 0u; at < given.length; at++) {
    let own = key(load(0u, group.x, at));
    even[first + at] = vec2u(own, at);
    for (var byte = 0u; byte < 4u; byte++) { // unroll
      starts[byte][(own >> (8u * byte)) & 255u]++;
    }
  }

  var inOdd = false;
  let anyKey = even[first].x;
  for (var byte = 0u; byte < 4u; byte++) {
    // A byte that all keys share moves nothing.
    if (starts[byte][(anyKey >> (8u * byte)) & 255u] == given.length) { continue; }
    var start = first;
    for (var digit = 0u; digit < 256u; digit++) {
      let count = starts[byte][digit];
      starts[byte][digit] = start;
      start += count;
    }
    for (var at = first; at < first + given.length; at++) {
      var pair: vec2u;
      if (inOdd) { pair = odd[at]; } else { pair = even[at]; }
      let next = &starts[byte][(pair.x >> (8u * byte)) & 255u];
      if (inOdd) { even[*next] = pair; } else { odd[*next] = pair; }
      (*next)++;
    }
    inOdd = !inOdd;
  }

  for (var at = 0u; at < given.length; at++) {
    var origin: u32;
    if (inOdd) { origin = odd[first + at].y; } else { origin = even[first + at].y; }
    // A key has lost the sign of a zero, and so the value is read again.
    store(0u, group.x, at, load(0u, group.x, origin));
    storeOrigin(0u, group.x, at, i32(origin));
  }
}
