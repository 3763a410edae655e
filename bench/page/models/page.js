import { noise } from "../measure.js";
import { sizeOf } from "../networks/graph.js";

/** Bands of dark specks on white, which the finder takes for lines of text. */
export function page(shape) {
  const [height, width] = shape.slice(2);
  const specks = noise(height * width);
  return Float32Array.from({ length: sizeOf(shape) }, (_, i) => {
    const [y, x] = [Math.floor(i / width) % height, i % width];
    return y % 32 >= 10 && y % 32 < 22 && specks[(y >> 1) * width + (x >> 1)] > 0 ? -1 : 1;
  });
}
