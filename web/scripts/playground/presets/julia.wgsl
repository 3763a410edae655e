// A Julia set. Edit it, then press Run or Ctrl+Enter.
struct Params { c: vec2f, steps: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> image: array<vec4f>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var z = (vec2f(id.xy) - vec2f(240, 150)) / 150;
  var n = 0u;
  for (; n < params.steps && dot(z, z) < 4; n++) {
    z = vec2f(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + params.c;
  }
  let t = f32(n) / f32(params.steps);
  image[id.y * 480 + id.x] = vec4f(pow(vec3f(t), vec3f(1.2, 0.7, 0.4)), 1);
}
