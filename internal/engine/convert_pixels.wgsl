// Converts pixels from one layout to another. Each thread owns whole words of the destination: one
// pixel, or the two or four that share a word. The structs are those of pixels.go.

// The values of encoding.
const unsigned = 0u;
const signed = 1u;
const unsignedNorm = 2u;
const signedNorm = 3u;
const floating = 4u;

struct Layout {
  start: u32, rowBytes: u32, pixelBytes: u32, channels: u32, channelBytes: u32, encoding: u32, @size(8) blueFirst: u32,
}

struct Conversion {
  source: Layout, destination: Layout,
  // These values become 0 and 1 in a picture that is shown.
  low: vec4f, high: vec4f,
  width: u32, height: u32, shows: u32, premultiplies: u32,
}

@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<uniform> conversion: Conversion;

// Returns the bits of each channel, in RGBA order. A pixel's last channel stands in for those that it lacks.
fn load(x: u32, y: u32) -> vec4u {
  let form = conversion.source;
  let channel = min(vec4u(0, 1, 2, 3), vec4u(form.channels - 1));
  let at = form.start + y * form.rowBytes + x * form.pixelBytes + channel * form.channelBytes;
  let words = vec4u(source[at.x / 4], source[at.y / 4], source[at.z / 4], source[at.w / 4]);
  let bits = extractBits(words >> (at % 4 * 8), 0, 8 * form.channelBytes);
  return select(bits, bits.bgra, form.blueFirst != 0);
}

fn decode(bits: vec4u) -> vec4f {
  let form = conversion.source;
  let bytes = bits.x | (bits.y << 8) | (bits.z << 16) | (bits.w << 24);
  let halves = bits.xz | (bits.yw << vec2u(16));
  switch (form.encoding) {
    case unsigned: { return vec4f(bits); }
    case signed: { return vec4f(extractBits(bitcast<vec4i>(bits), 0, 8 * form.channelBytes)); }
    case unsignedNorm: {
      return select(vec4f(unpack2x16unorm(halves.x), unpack2x16unorm(halves.y)), unpack4x8unorm(bytes), form.channelBytes == 1);
    }
    case signedNorm: {
      return select(vec4f(unpack2x16snorm(halves.x), unpack2x16snorm(halves.y)), unpack4x8snorm(bytes), form.channelBytes == 1);
    }
    case floating, default: {
      return select(vec4f(unpack2x16float(halves.x), unpack2x16float(halves.y)), bitcast<vec4f>(bits), form.channelBytes == 4);
    }
  }
}

// The result may have stray bits above a channel's width.
fn encode(values: vec4f) -> vec4u {
  let form = conversion.destination;
  let most = 0xffffffffu >> (32 - 8 * form.channelBytes);
  let mostSigned = i32(most / 2);
  switch (form.encoding) {
    case unsigned: { return min(vec4u(round(max(values, vec4f()))), vec4u(most)); }
    case signed: { return bitcast<vec4u>(clamp(vec4i(round(values)), vec4i(-mostSigned - 1), vec4i(mostSigned))); }
    case unsignedNorm: { return vec4u(0.5 + saturate(values) * f32(most)); }
    case signedNorm: { return bitcast<vec4u>(vec4i(round(clamp(values, vec4f(-1), vec4f(1)) * f32(mostSigned)))); }
    case floating, default: {
      let within = clamp(values, vec4f(-65504), vec4f(65504));
      let halves = vec2u(pack2x16float(within.xy), pack2x16float(within.zw));
      return select(halves.xxyy >> vec4u(0, 16, 0, 16), bitcast<vec4u>(values), form.channelBytes == 4);
    }
  }
}

fn convert(bits: vec4u) -> vec4u {
  let given = conversion.source;
  let wanted = conversion.destination;
  let shows = conversion.shows != 0;
  var values = decode(bits);
  if (shows) {
    values = (values - conversion.low) / (conversion.high - conversion.low);
  }
  // A channel that the source lacks is 0, or 1 for alpha. A single channel is shown as grey.
  let present = vec4u(0, 1, 2, 3) < vec4u(given.channels);
  let grey = vec4(vec3(shows & (given.channels == 1)), false);
  values = select(vec4f(0, 0, 0, 1), values, present | grey);
  if (conversion.premultiplies != 0) {
    values = saturate(values);
    values = vec4f(values.rgb * values.a, values.a);
  }
  // Bits that need no converting are kept, since f32 cannot hold them all.
  let same = !shows & (given.encoding == wanted.encoding) & (given.channelBytes == wanted.channelBytes);
  return select(encode(values), bits, present & vec4(same));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let form = conversion.destination;
  let ownBytes = max(form.pixelBytes, 4);
  let first = id.x * ownBytes;
  var words = vec4u();
  for (var offset = 0u; offset < ownBytes; offset += form.pixelBytes) {
    let y = (first + offset) / form.rowBytes;
    let x = (first + offset - y * form.rowBytes) / form.pixelBytes;
    if ((x >= conversion.width) | (y >= conversion.height)) {
      break;
    }
    let rgba = convert(load(x, y));
    let bits = extractBits(select(rgba, rgba.bgra, form.blueFirst != 0), 0, 8 * form.channelBytes);
    for (var channel = 0u; channel < form.channels; channel++) {
      let at = offset + channel * form.channelBytes;
      words[at / 4] |= bits[channel] << (at % 4 * 8);
    }
  }
  for (var word = 0u; word < ownBytes / 4; word++) {
    destination[first / 4 + word] = words[word];
  }
}
