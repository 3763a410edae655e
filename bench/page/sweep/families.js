// Each family makes a case of seeded shapes. An input is a shape of noise, or a function of the device.
// What a case computes is a function of its inputs, or else `using` makes that of the device.
// A case's floor is the time that its bytes take to copy, by default those of its inputs and results, or
// else that its multiplications take at the rate of a large product.

const show = (shape) => shape.join("×");

/** A family that applies one of some functions along the middle of three axes. */
const alongAxis = (functions, longest) => (shapes) => {
  const [name, compute] = shapes.pick(...Object.entries(functions));
  const shape = shapes.along(longest);
  return { name: `${name} along the middle of ${show(shape)}`, inputs: [shape], compute };
};

function product(shapes, batch, rows, depth, columns) {
  const transposed = shapes.pick(false, false, true);
  const right = transposed ? [batch, columns, depth] : [batch, depth, columns];
  return {
    name: `${batch} of ${show([rows, depth, columns])}${transposed ? ", right transposed" : ""}`,
    inputs: [[batch, rows, depth], right],
    compute: (a, b) => a.matmul(transposed ? b.swapaxes(1, 2) : b),
    products: batch * rows * depth * columns,
  };
}

function image(shapes, channels) {
  const side = shapes.size(7, Math.min(Math.sqrt(shapes.most / 4 / channels), 512));
  return [shapes.countOf(2 * channels * side * side), channels, side, side];
}

function convolution(shapes, channels, outputs, groups) {
  const [size, stride] = [shapes.pick(1, 3, 3, 5, 7), shapes.pick(1, 1, 2)];
  const shape = image(shapes, channels);
  shape[0] = Math.ceil(shape[0] / Math.max(outputs / channels, 1));
  return {
    name: `${size}×${size}, stride ${stride}, ${show(shape)} to ${outputs} in ${groups} groups`,
    inputs: [shape, [outputs, channels / groups, size, size]],
    compute: (x, filters) => x.conv2d(filters, { stride, padding: size >> 1, groups }),
    products: ((shape[0] * Math.ceil(shape[2] / stride) ** 2 * outputs * channels) / groups) * size * size,
  };
}

const places = (count, below) => (gpu) => gpu.random.uniform([count], { seed: 9 }).mul(below).cast("i32");

export const families = {
  reductions: alongAxis({
    sum: (x) => x.sum(1),
    max: (x) => x.max(1),
    argmax: (x) => x.argmax(1),
    variance: (x) => x.variance(1),
    logsumexp: (x) => x.logsumexp(1),
  }),
  normalising: alongAxis({
    softmax: (x) => x.softmax(1),
    logSoftmax: (x) => x.logSoftmax(1),
    layerNorm: (x) => x.layerNorm(1),
  }),
  "running sums": alongAxis({ cumsum: (x) => x.cumsum(1) }),
  sorting: alongAxis({ sort: (x) => x.sort(1), argsort: (x) => x.argsort(1) }),
  selecting: alongAxis({
    "top 1": (x) => x.topk(1, 1).values,
    "top 50": (x) => x.topk(Math.min(50, x.shape[1]), 1).values,
  }),
  views(shapes) {
    const shape = shapes.along();
    const order = shapes.pick([0, 2, 1], [1, 0, 2], [2, 1, 0], [1, 2, 0], [2, 0, 1]);
    const [name, compute] = shapes.pick(
      [`transpose ${order}`, (x) => x.transpose(order).add(1)],
      [`transpose ${order}`, (x) => x.transpose(order).add(1)],
      ["flip", (x) => x.flip(1)],
      ["pad", (x) => x.pad([0, 1, 0])],
      ["less its first row", (x) => x.sub(x.slice(null, [0, 1]))],
    );
    return { name: `${name} of ${show(shape)}`, inputs: [shape], compute };
  },
  joining(shapes) {
    const [count, [outer, length, inner]] = [shapes.size(2, 32), shapes.along()];
    const part = [outer, Math.ceil(length / count), inner];
    if (length < count) part[0] = Math.ceil((outer * length) / count);
    return {
      name: `${count} of ${show(part)}`,
      inputs: Array(count).fill(part),
      using:
        (gpu) =>
        (...parts) =>
          gpu.concat(parts, 1),
    };
  },
  "gathers and scatters"(shapes) {
    const width = shapes.size(1, Math.min(4096, shapes.most / 16));
    const count = shapes.countOf(2 * width);
    const rows = shapes.size(2, 2 * count);
    const name = `${count} rows of ${rows}×${width}`;
    const [table, indices] = [[rows, width], places(count, rows)];
    if (shapes.pick(true, false)) {
      const bytes = 4 * (count + (count + Math.min(count, rows)) * width);
      return { name: `gather ${name}`, inputs: [table, indices], compute: (x, at) => x.gather(at), bytes };
    }
    return {
      name: `scatterAdd ${name}`,
      inputs: [table, indices, [count, width]],
      compute: (x, at, terms) => x.scatterAdd(at, terms),
    };
  },
  "large products"(shapes) {
    const side = () => shapes.size(16, Math.sqrt(shapes.most));
    const [rows, depth, columns] = [side(), side(), side()];
    return product(
      shapes,
      Math.ceil(shapes.countOf(rows * depth + depth * columns + rows * columns) / 4),
      rows,
      depth,
      columns,
    );
  },
  "products with a short side"(shapes) {
    const [short, other] = [shapes.size(1, 32), shapes.size(2, Math.sqrt(shapes.most))];
    const long = shapes.countOf(Math.max(short, other));
    return product(
      shapes,
      1,
      ...shapes.pick(
        [short, other, long],
        [short, long, other],
        [long, other, short],
        [other, long, short],
        [long, short, other],
      ),
    );
  },
  "many small products"(shapes) {
    const [rows, depth, columns] = [shapes.size(1, 32), shapes.size(2, 64), shapes.size(1, 32)];
    return product(shapes, shapes.countOf(rows * depth + depth * columns + rows * columns), rows, depth, columns);
  },
  "all pairs"(shapes) {
    const [width, centres] = [shapes.size(2, 64), shapes.size(8, Math.min(4096, shapes.most / 16))];
    const points = 16 * shapes.countOf(width * centres);
    return {
      name: `nearest of ${centres} for ${points}×${width}`,
      inputs: [
        [points, 1, width],
        [centres, width],
      ],
      compute: (x, c) => x.sub(c).square().sum(-1).argmin(-1),
      // A subtraction takes as long as a multiplication.
      products: 2 * points * centres * width,
    };
  },
  convolutions: (shapes) =>
    convolution(
      shapes,
      shapes.size(1, Math.min(512, shapes.most / 256)),
      shapes.size(1, Math.min(512, shapes.most / 256)),
      1,
    ),
  "convolutions in groups"(shapes) {
    const [groups, width] = [shapes.size(2, Math.min(128, shapes.most / 512)), shapes.pick(1, 1, 2, 4, 8)];
    return convolution(shapes, groups * width, groups * width, groups);
  },
  pools(shapes) {
    const [shape, size, stride] = [
      image(shapes, shapes.size(1, Math.min(256, shapes.most / 256))),
      shapes.pick(2, 3, 3, 5, 7),
      shapes.pick(1, 2, 2),
    ];
    const name = shapes.pick("maxPool2d", "avgPool2d");
    return {
      name: `${name} ${size}×${size}, stride ${stride}, of ${show(shape)}`,
      inputs: [shape],
      compute: (x) => x[name](size, { stride }),
    };
  },
  "Fourier transforms"(shapes) {
    const longest = Math.log2(shapes.most / 8);
    const length = shapes.pick(2 ** Math.min(shapes.size(2, longest), longest), shapes.size(3, 2 ** longest));
    const shape = [shapes.countOf(2 * length), length, 2];
    return { name: show(shape), inputs: [shape], compute: (x) => x.fft() };
  },
};
