// A Gaussian blur, whose width grows from left to right.
@group(0) @binding(0) var<uniform> radius: i32;
@group(0) @binding(1) var<storage, read_write> image: array<vec4f>;

// The picture to blur: coloured squares.
fn sharp(at: vec2i) -> vec3f {
  let square = (at + 300) / 30;
  let colour = 0.6 + 0.4 * cos(f32(square.x + 2 * square.y) + vec3f(0, 2, 4));
  return select(colour, vec3f(0.08), (square.x + square.y) % 2 == 0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let width = 0.1 + f32(radius) * f32(id.x) / 360;
  var total = vec4f();
  for (var y = -radius; y <= radius; y++) {
    for (var x = -radius; x <= radius; x++) {
      let weight = exp(-f32(x * x + y * y) / (width * width));
      total += weight * vec4f(sharp(vec2i(id.xy) + vec2i(x, y)), 1);
    }
  }
  image[id.y * 360 + id.x] = total / total.w;
}
