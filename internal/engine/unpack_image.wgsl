// Turns padded rows of RGBA bytes into dense pixels: the same bytes, or four f32 from 0 to 1.
struct Format { width: u32, rowWords: u32, floats: u32 }

@group(0) @binding(0) var<storage, read> rows: array<u32>;
@group(0) @binding(1) var<storage, read_write> pixels: array<u32>;
@group(0) @binding(2) var<uniform> format: Format;

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let rgba = rows[id.y * format.rowWords + id.x];
  let pixel = id.y * format.width + id.x;
  if (format.floats == 0u) {
    pixels[pixel] = rgba;
    return;
  }
  let colour = bitcast<vec4u>(unpack4x8unorm(rgba));
  for (var channel = 0u; channel < 4u; channel++) {
    pixels[pixel * 4u + channel] = colour[channel];
  }
}
