@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> side: i32;

const RADIUS = 3;

@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
  var sum = 0.0;
  for (var down = -RADIUS; down <= RADIUS; down++) {
    for (var across = -RADIUS; across <= RADIUS; across++) {
      let at = clamp(vec2i(id.xy) + vec2i(across, down), vec2i(0), vec2i(side - 1));
      sum += x[at.y * side + at.x];
    }
  }
  y[id.y * u32(side) + id.x] = sum / 49;
}
