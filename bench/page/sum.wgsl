// The first pass of a hand-written sum: each of 1024 workgroups leaves one total.
@group(0) @binding(0) var<storage> x: array<vec4f>;
@group(0) @binding(1) var<storage, read_write> totals: array<f32>;

var<workgroup> partial: array<f32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
  var sum = vec4f();
  for (var at = group.x * 256u + local; at < arrayLength(&x); at += 1024u * 256u) { sum += x[at]; }
  partial[local] = sum.x + sum.y + sum.z + sum.w;
  for (var half = 128u; half > 0u; half /= 2u) {
    workgroupBarrier();
    if (local < half) { partial[local] += partial[local + half]; }
  }
  if (local == 0u) { totals[group.x] = partial[0]; }
}
