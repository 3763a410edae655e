// Turns dense pixels into padded rows of premultiplied RGBA bytes, as a canvas takes them.
// channels is how many f32 a pixel has, or 0 for RGBA bytes.
struct Format { width: u32, rowWords: u32, channels: u32, pixelWords: u32, low: f32, high: f32 }

@group(0) @binding(0) var<storage, read> pixels: array<u32>;
@group(0) @binding(1) var<storage, read_write> rows: array<u32>;
@group(0) @binding(2) var<uniform> format: Format;

fn level(at: u32) -> f32 {
  return saturate((bitcast<f32>(pixels[at]) - format.low) / (format.high - format.low));
}

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = (id.y * format.width + id.x) * format.pixelWords;
  var colour = unpack4x8unorm(pixels[at]);
  if (format.channels == 1u) {
    colour = vec4f(vec3f(level(at)), 1.0);
  } else if (format.channels > 1u) {
    colour = vec4f(level(at), level(at + 1u), level(at + 2u), 1.0);
  }
  if (format.channels == 4u) {
    colour.a = saturate(bitcast<f32>(pixels[at + 3u]));
  }
  rows[id.y * format.rowWords + id.x] = pack4x8unorm(vec4f(colour.rgb * colour.a, colour.a));
}
