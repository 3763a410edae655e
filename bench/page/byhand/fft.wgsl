// A radix-2 transform of one row of POINTS complex numbers, in workgroup memory.
@group(0) @binding(0) var<storage> x: array<vec2f>;
@group(0) @binding(1) var<storage, read_write> y: array<vec2f>;

var<workgroup> points: array<vec2f, POINTS>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  for (var at = local; at < POINTS; at += 256) {
    points[reverseBits(at) >> (32 - firstLeadingBit(POINTS))] = x[group.x * POINTS + at];
  }
  for (var gap = 1u; gap < POINTS; gap *= 2) {
    workgroupBarrier();
    for (var pair = local; pair < POINTS / 2; pair += 256) {
      let k = pair & (gap - 1);
      let angle = -3.14159265 * f32(k) / f32(gap);
      let a = points[2 * pair - k];
      let b = mat2x2f(cos(angle), sin(angle), -sin(angle), cos(angle)) * points[2 * pair - k + gap];
      points[2 * pair - k] = a + b;
      points[2 * pair - k + gap] = a - b;
    }
  }
  workgroupBarrier();
  for (var at = local; at < POINTS; at += 256) { y[group.x * POINTS + at] = points[at]; }
}
