// Image filters as tensor operations on [height, width, 3].

/** Applies one square kernel to each colour. */
function convolve(gpu, image, weights) {
  const planes = image.transpose([2, 0, 1]).expandDims(1);
  const kernel = gpu.tensor([[weights]]);
  const padding = (weights.length - 1) / 2;
  return planes.conv2d(kernel, { padding }).squeeze(1).transpose([1, 2, 0]);
}

const bell = [1, 6, 15, 20, 15, 6, 1].map((n) => n / 64);
const outer = (column, row) => column.map((a) => row.map((b) => a * b));
const blur = (gpu, image) => convolve(gpu, image, outer(bell, bell));

export const filters = {
  original: (_, image) => image,
  blur,
  sharpen: (gpu, image) => image.mul(3).sub(blur(gpu, image).mul(2)),
  posterise: (_, image) => image.mul(3).round().div(3),
  edges(gpu, image) {
    const across = convolve(gpu, image, outer([1, 2, 1], [-1, 0, 1]));
    const down = convolve(gpu, image, outer([-1, 0, 1], [1, 2, 1]));
    return across.square().add(down.square()).sqrt();
  },
};

/**
 * Draws the filtered image, and returns the histogram of its brightness.
 * @param {import("weft").Gpu} gpu
 * @param {import("weft").Buffer} pixels From gpu.upload(image, { type: "f32" }).
 */
export function showFiltered(gpu, pixels, name, canvas) {
  const [histogram] = gpu.scope(() => {
    const rgba = gpu.tensor(pixels, [pixels.height, pixels.width, 4]);
    const result = filters[name](gpu, rgba.slice(null, null, [0, 3])).clip(0, 1);
    gpu.draw(result, canvas);
    return [gpu.readback(result.mean(2).histogram({ bins: 64, range: [0, 1] }))];
  });
  return histogram;
}
