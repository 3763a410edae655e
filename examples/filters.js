// Image filters as tensor operations. Each takes and gives
// { colour, alpha }, of [height, width, 3] and [height, width, 1].

/** Applies one square kernel to each channel. */
function convolve(gpu, image, weights) {
  const radius = (weights.length - 1) / 2;
  const padded = image.pad([radius, radius, 0], { mode: "edge" });
  const planes = padded.transpose([2, 0, 1]).expandDims(1);
  const result = planes.conv2d(gpu.tensor([[weights]]));
  return result.squeeze(1).transpose([1, 2, 0]);
}

const outer = (column, row) => column.map((a) => row.map((b) => a * b));
const bell = [1, 6, 15, 20, 15, 6, 1].map((n) => n / 64);

// A pixel counts for as much as it is opaque, or clear ones would bleed black.
const join = (gpu, { colour, alpha }) => gpu.concat([colour.mul(alpha), alpha], 2);

function blur(gpu, image) {
  const [weighted, alpha] = convolve(gpu, join(gpu, image), outer(bell, bell)).split([3], 2);
  return { colour: weighted.div(alpha.maximum(1e-6)), alpha };
}

function sharpen(gpu, image) {
  const detail = image.colour.sub(blur(gpu, image).colour);
  return { ...image, colour: image.colour.add(detail.mul(2)) };
}

function edges(gpu, image) {
  const across = convolve(gpu, join(gpu, image), outer([1, 2, 1], [-1, 0, 1]));
  const down = convolve(gpu, join(gpu, image), outer([-1, 0, 1], [1, 2, 1]));
  const [inside, outline] = across.square().add(down.square()).sqrt().split([3], 2);
  return { ...image, colour: inside.maximum(outline) };
}

export const filters = {
  original: (_, image) => image,
  blur,
  sharpen,
  posterise: (_, image) => ({ ...image, colour: image.colour.mul(3).round().div(3) }),
  edges,
};

/**
 * Draws the filtered image, and returns the histogram of its brightness.
 * @param {import("weft").Gpu} gpu
 * @param {import("weft").Buffer} pixels From gpu.upload(image, { type: "f32" }).
 */
export async function showFiltered(gpu, pixels, name, canvas) {
  const [drawn, histogram] = gpu.scope(() => {
    const [colour, alpha] = gpu.tensor(pixels, [pixels.height, pixels.width, 4]).split([3], 2);
    const filtered = filters[name](gpu, { colour, alpha });
    const result = gpu.concat([filtered.colour, filtered.alpha], 2).clip(0, 1);
    const drawn = gpu.draw(result, canvas);
    const brightness = result.slice(null, null, [0, 3]).mean(2);
    const weights = result.slice(null, null, 3);
    return [drawn, gpu.readback(brightness.histogram({ bins: 64, range: [0, 1], weights }))];
  });
  await drawn;
  return histogram;
}
