// Each thread follows one particle round a strange attractor, and
// leaves light where it passes. Many may pass one pixel at once, so
// they add to it atomically.
struct Params { shape: vec4f, steps: u32 }

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> image: array<atomic<u32>>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  // A u32 is a pixel's four bytes. This makes it opaque.
  atomicOr(&image[id.y * 360 + id.x], 0xff000000);

  let s = params.shape;
  var at = vec2f(id.xy) / 100;
  for (var i = 0u; i < params.steps; i++) {
    at = sin(s.xy * at.yx) + s.zw * cos(s.xy * at);
    if (i >= 8) {
      let place = at * vec2f(84, 66) + vec2f(180, 120);
      let pixel = min(vec2u(place), vec2u(359, 239));
      shine(pixel.y * 360 + pixel.x);
    }
  }
}

// Adds a little red, more green and most blue, until a byte is full.
fn shine(pixel: u32) {
  var old = atomicLoad(&image[pixel]);
  loop {
    let brighter = pack4x8unorm(unpack4x8unorm(old) + vec4f(2, 4, 8, 0) / 255);
    let attempt = atomicCompareExchangeWeak(&image[pixel], old, brighter);
    if (attempt.exchanged) { break; }
    old = attempt.old_value;
  }
}
