@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@group(0) @binding(1) var<uniform> side: i32;

@compute @workgroup_size(8, 8)
fn fractal(@builtin(global_invocation_id) id: vec3u) {
  let c = vec2f(id.xy) / f32(side) * 3 - vec2f(2, 1.5);
  var z = vec2f();
  var turns = 0;
  while (turns < 256 && dot(z, z) < 4) {
    z = vec2f(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    turns++;
  }
  y[id.y * u32(side) + id.x] = f32(turns);
}
