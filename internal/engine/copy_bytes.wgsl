// Copies a range of bytes between word arrays. Each thread owns one word of the destination.
struct Range { sourceStart: u32, destinationStart: u32, size: u32 }

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<uniform> range: Range;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var word = destination[id.x];
  for (var lane = 0u; lane < 4u; lane++) {
    // Bytes before the range wrap around to a large index.
    let index = id.x * 4u + lane - range.destinationStart;
    if (index < range.size) {
      let at = range.sourceStart + index;
      word = insertBits(word, source[at / 4u] >> (at % 4u * 8u), lane * 8u, 8u);
    }
  }
  destination[id.x] = word;
}
