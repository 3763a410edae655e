@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> side: i32;

var<workgroup> left: array<array<f32, 16>, 16>;
var<workgroup> right: array<array<f32, 16>, 16>;

@compute @workgroup_size(16, 16)
fn tiles(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u) {
  let n = u32(side);
  var sum = 0.0;
  for (var first = 0u; first < n; first += 16) {
    left[local.y][local.x] = x[id.y * n + first + local.x];
    right[local.y][local.x] = x[(first + local.y) * n + id.x];
    workgroupBarrier();
    for (var k = 0; k < 16; k++) { sum += left[local.y][k] * right[k][local.x]; }
    workgroupBarrier();
  }
  y[id.y * n + id.x] = sum;
}
