@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

var<workgroup> partial: array<f32, 256>;

@compute @workgroup_size(256)
fn reduction(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u, @builtin(workgroup_id) group: vec3u) {
  partial[local.x] = select(0.0, x[id.x], id.x < arrayLength(&x));
  workgroupBarrier();
  for (var half = 128u; half > 0; half /= 2) {
    if (local.x < half) { partial[local.x] += partial[local.x + half]; }
    workgroupBarrier();
  }
  if (local.x == 0) { y[group.x] = partial[0]; }
}
