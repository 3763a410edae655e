// Pictures that the classifier has never been asked about: stripes, whose label is 0, and checks, whose label is 1.
const [height, width, cell] = [48, 32, 4];

/**
 * Makes a batch, with noise. Its tensors are lazy, and in the caller's scope.
 * @param {import("weft").Gpu} gpu
 * @param {number} count
 * @param {number} seed
 */
export function drawBatch(gpu, count, seed) {
  const labels = gpu.arange(count).mod(2);
  const cellsOf = (length, shift) => gpu.arange(length).add(shift).div(cell).floor();
  const rows = cellsOf(height, seed).reshape([height, 1]);
  const columns = cellsOf(width, 0).mul(labels.reshape([count, 1, 1, 1]));
  const noise = gpu.random.normal([count, 3, height, width], { seed }).mul(0.2);
  return { pictures: rows.add(columns).mod(2).sub(0.5).add(noise), labels };
}
