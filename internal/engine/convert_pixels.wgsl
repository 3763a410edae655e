// Converts pixels from one layout to another. Each thread owns whole words of the destination: one
// pixel, or the two or four that share a word. The formats are overrides, so that a pipeline has only
// the code that it needs: a software adapter is otherwise ten times slower.

// The values of encoding, in pixels.go.
const unsigned = 0u;
const signed = 1u;
const unsignedNorm = 2u;
const signedNorm = 3u;
const floating = 4u;

override sourceBytes: u32;
override sourceChannels: u32;
override sourceChannelBytes: u32;
override sourceEncoding: u32;
override sourceBlueFirst: bool;
// No pixel of the source lies in two words.
override withinWords: bool;

override destinationChannels: u32;
override destinationChannelBytes: u32;
override destinationEncoding: u32;
override destinationBlueFirst: bool;
override destinationBytes = destinationChannels * destinationChannelBytes;

override shows: bool;
override premultiplies: bool;

struct Conversion {
  // These values become 0 and 1 in a picture that is shown.
  low: vec4f, high: vec4f,
  width: u32, height: u32, sourceStart: u32, sourceRowBytes: u32, destinationRowBytes: u32,
}

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<uniform> conversion: Conversion;

const lanes = vec4u(0, 1, 2, 3);

fn maskOf(bytes: u32) -> u32 { return 0xffffffffu >> (32 - 8 * bytes); }

// Returns the bits of each channel, in RGBA order. A pixel's last channel stands in for those that it lacks.
fn load(x: u32, y: u32) -> vec4u {
  let start = conversion.sourceStart + y * conversion.sourceRowBytes + x * sourceBytes;
  let at = start + min(lanes, vec4u(sourceChannels - 1)) * sourceChannelBytes;
  var words = vec4u(source[at.x >> 2]);
  if (!withinWords) {
    words = vec4u(words.x, source[at.y >> 2], source[at.z >> 2], source[at.w >> 2]);
  }
  let bits = (words >> ((at & vec4u(3)) * 8)) & vec4u(maskOf(sourceChannelBytes));
  return select(bits, bits.bgra, sourceBlueFirst);
}

// These two pack channels of 8 and of 16 bits.
fn bytesOf(bits: vec4u) -> u32 { return bits.x | (bits.y << 8) | (bits.z << 16) | (bits.w << 24); }
fn halvesOf(bits: vec4u) -> vec2u { return bits.xz | (bits.yw << vec2u(16)); }

fn decode(bits: vec4u) -> vec4f {
  let halves = halvesOf(bits);
  if (sourceEncoding == unsigned) {
    return vec4f(bits);
  } else if (sourceEncoding == signed) {
    return vec4f(extractBits(bitcast<vec4i>(bits), 0, 8 * sourceChannelBytes));
  } else if (sourceChannelBytes == 4) {
    return bitcast<vec4f>(bits);
  } else if (sourceEncoding == floating) {
    return vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y));
  } else if (sourceEncoding == unsignedNorm && sourceChannelBytes == 1) {
    return unpack4x8unorm(bytesOf(bits));
  } else if (sourceEncoding == unsignedNorm) {
    return vec4f(unpack2x16unorm(halves.x), unpack2x16unorm(halves.y));
  } else if (sourceChannelBytes == 1) {
    return unpack4x8snorm(bytesOf(bits));
  }
  return vec4f(unpack2x16snorm(halves.x), unpack2x16snorm(halves.y));
}

// The result may have stray bits above a channel's width.
fn encode(values: vec4f) -> vec4u {
  let most = maskOf(destinationChannelBytes);
  let mostSigned = i32(most >> 1);
  if (destinationEncoding == unsigned) {
    return min(vec4u(round(max(values, vec4f()))), vec4u(most));
  } else if (destinationEncoding == signed) {
    return bitcast<vec4u>(clamp(vec4i(round(values)), vec4i(-mostSigned - 1), vec4i(mostSigned)));
  } else if (destinationEncoding == unsignedNorm) {
    return vec4u(0.5 + saturate(values) * f32(most));
  } else if (destinationEncoding == signedNorm) {
    return bitcast<vec4u>(vec4i(round(clamp(values, vec4f(-1), vec4f(1)) * f32(mostSigned))));
  } else if (destinationChannelBytes == 4) {
    return bitcast<vec4u>(values);
  }
  let within = clamp(values, vec4f(-65504), vec4f(65504));
  return vec2u(pack2x16float(within.xy), pack2x16float(within.zw)).xxyy >> vec4u(0, 16, 0, 16);
}

fn convert(bits: vec4u) -> vec4u {
  // A channel that the source lacks is 0, or 1 for alpha.
  const absent = vec4f(0, 0, 0, 1);
  let present = lanes < vec4u(sourceChannels);
  if (!shows && sourceEncoding == destinationEncoding && sourceChannelBytes == destinationChannelBytes) {
    // The bits are kept, since f32 cannot hold them all.
    return select(encode(absent), bits, present);
  }
  var values = decode(bits);
  if (shows) {
    values = (values - conversion.low) / (conversion.high - conversion.low);
  }
  let grey = vec4(vec3(shows && sourceChannels == 1), false);
  values = select(absent, values, present | grey);
  if (premultiplies) {
    values = saturate(values);
    values = vec4f(values.rgb * values.a, values.a);
  }
  return encode(values);
}

// Returns the words of a pixel of the destination.
fn pixelAt(x: u32, y: u32) -> vec4u {
  let rgba = convert(load(x, y)) & vec4u(maskOf(destinationChannelBytes));
  let bits = select(vec4u(), select(rgba, rgba.bgra, destinationBlueFirst), lanes < vec4u(destinationChannels));
  if (destinationChannelBytes == 1) {
    return vec4u(bytesOf(bits));
  } else if (destinationChannelBytes == 2) {
    return halvesOf(bits).xyxy;
  }
  return bits;
}

// Small pixels go by the word, which may hold the end of one row and the start of the next.
fn storeWord(index: u32) {
  var word = 0u;
  for (var offset = 0u; offset < 4; offset += destinationBytes) {
    let y = (4 * index + offset) / conversion.destinationRowBytes;
    let x = (4 * index + offset - y * conversion.destinationRowBytes) / destinationBytes;
    if (x < conversion.width && y < conversion.height) {
      word |= pixelAt(x, y).x << (8 * offset);
    }
  }
  destination[index] = word;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if (destinationBytes < 4) {
    storeWord(id.x);
    return;
  }
  let words = pixelAt(id.x, id.y);
  let at = (id.y * conversion.destinationRowBytes + id.x * destinationBytes) >> 2;
  destination[at] = words.x;
  if (destinationBytes > 4) {
    destination[at + 1] = words.y;
  }
  if (destinationBytes > 8) {
    destination[at + 2] = words.z;
    destination[at + 3] = words.w;
  }
}
