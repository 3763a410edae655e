// Joins what attention has found in each part of the keys. A workgroup takes 8 quads of one row, and its
// lines of 8 threads take the parts in turn.

struct Average { top: f32, total: f32, sum: vec4f }

var<workgroup> ofThreads: array<Average, THREADS>;

fn joined(a: Average, b: Average) -> Average {
  let top = max(a.top, b.top);
  let scales = vec2f(exponential(a.top - top), exponential(b.top - top));
  return Average(top, a.total * scales.x + b.total * scales.y, a.sum * scales.x + b.sum * scales.y);
}

fn work(group: vec3u, local: u32) {
  let row = group.x;
  let quad = group.y * 8u + local % 8u;
  let at = min(quad, given.quads - 1u);
  var own = Average(-0x1.fffffep127f, 0.0, vec4f());
  for (var part = local / 8u; part < given.parts; part += THREADS / 8u) {
    let total = loadStatistic(part, row, 1u);
    let mean = vec4f(load(part, row, at, 0u), load(part, row, at, 1u), load(part, row, at, 2u), load(part, row, at, 3u));
    own = joined(own, Average(loadStatistic(part, row, 0u), total, mean * total));
  }
  ofThreads[local] = own;
  workgroupBarrier();
  if (local >= 8u) { return; }
  for (var other = local + 8u; other < min(8u * given.parts, THREADS); other += 8u) {
    own = joined(own, ofThreads[other]);
  }
  if (quad < given.quads) { store(0u, row, quad, select(own.sum / own.total, vec4f(given.blind), magnitudeBits(own.total) == 0u)); }
  if (quad < 2u) { storeStatistic(0u, row, quad, select(own.total, own.top, quad == 0u)); }
}
