// The rows that measure tensor operations.
import * as plans from "./byhand/operations.js";
import { lax, nn, np, tf } from "./contenders.js";
import { computing, input, moving, operation, sumOf } from "./operation.js";

function copy(n) {
  const byHand = plans.elementwise("copy");
  return operation("copy 16M", moving(2 * n), [input([n])], (i, x) => x[i], { byHand, tolerance: 0 });
}

function matmul(name, [batch, m, k, n], { left = false, right = false, half = false } = {}) {
  const lead = batch > 1 ? [batch] : [];
  const inputs = [left ? [k, m] : [m, k], right ? [n, k] : [k, n]].map((shape) =>
    input([...lead, ...shape], half ? (data) => new Float16Array(data) : undefined),
  );
  const want = (i, a, b) => {
    const [z, row, column] = [Math.floor(i / (m * n)), Math.floor(i / n) % m, i % n];
    return sumOf(
      k,
      (j) =>
        a[z * m * k + (left ? j * m + row : row * k + j)] * b[z * k * n + (right ? column * k + j : j * n + column)],
    );
  };
  const product = (multiply) => (a, b) => multiply(left ? a.transpose() : a, right ? b.transpose() : b);
  return operation(name, n === 1 ? moving(m * k) : computing(batch * m * k * n), inputs, want, {
    weft: product((a, b) => a.matmul(b)),
    jax: product((a, b) => np.matmul(a, b)),
    tfjs: half ? undefined : (a, b) => tf.matMul(a, b, left, right),
    byHand: half ? undefined : plans.matmul([batch, m, k, n], left, right),
    tolerance: 2e-2,
  });
}

function elementwise(n, size, peers = true) {
  const want = (i, x) => Math.tanh(Math.abs(x[i] * 2 + 1) - 0.5);
  return operation(`five-operation chain ${size}`, moving(2 * n), [input([n])], want, {
    weft: (x) => x.mul(2).add(1).abs().sub(0.5).tanh(),
    byHand: peers && plans.elementwise("chain"),
    jax: peers && ((x) => np.tanh(np.abs(x.mul(2).add(1)).sub(0.5))),
    tfjs: peers && ((x) => tf.tanh(tf.sub(tf.abs(tf.add(tf.mul(x, 2), 1)), 0.5))),
  });
}

function sum(n, size, peers = true) {
  const functions = {
    weft: (x) => x.sum(),
    jax: peers && ((x) => x.sum()),
    tfjs: peers && ((x) => tf.sum(x)),
    byHand: peers && plans.reduction("sum"),
  };
  return operation(`sum ${size}`, moving(n), [input([n])], (_, x) => sumOf(n, (i) => x[i]), functions);
}

function nearest(points, centres) {
  const distance = (x, c, i, j) => sumOf(3, (k) => (x[3 * i + k] - c[3 * j + k]) ** 2);
  const want = (i, x, c) => {
    const distances = Array.from({ length: centres }, (_, j) => distance(x, c, i, j));
    return distances.indexOf(Math.min(...distances));
  };
  return operation(
    "nearest of 256 centres for 1M points of 3",
    {},
    [input([points, 1, 3]), input([centres, 3])],
    want,
    {
      weft: (x, c) => x.sub(c).square().sum(-1).argmin(-1),
      jax: (x, c) => np.argmin(np.square(x.sub(c)).sum(-1), -1),
      tolerance: 0,
    },
  );
}

function wideSoftmax(rows, length) {
  // Scaled up, so that the check's tolerance is small beside it.
  const want = (i, x) => (length * Math.exp(x[i])) / sumOf(length, (j) => Math.exp(x[i - (i % length) + j]));
  return operation("softmax 256×50257", moving(2 * rows * length), [input([rows, length])], want, {
    weft: (x) => x.softmax().mul(length),
    jax: (x) => nn.softmax(x).mul(length),
    tfjs: (x) => tf.mul(tf.softmax(x), length),
  });
}

function cumsum(n, size, peers = true) {
  const functions = {
    weft: (x) => x.cumsum(),
    byHand: peers && plans.cumsum,
    jax: peers && ((x) => np.cumsum(x)),
    tfjs: peers && ((x) => tf.cumsum(x)),
    tolerance: 2e-2,
  };
  return operation(`cumsum ${size}`, moving(2 * n), [input([n])], (i, x) => sumOf(i + 1, (j) => x[j]), functions);
}

function sort(n, size, dtype, peers) {
  let sorted;
  const want = (i, x) => {
    sorted ??= x.slice().sort();
    return sorted[i];
  };
  const keys = input(
    [n],
    dtype === "u32" ? (data) => new Uint32Array(data.buffer).map((bits) => Math.imul(bits, 0x9e3779b1)) : undefined,
  );
  return operation(`sort ${size} ${dtype}`, { work: n / 1e6, unit: "G keys/s" }, [keys], want, {
    weft: (x) => x.sort(),
    byHand: plans.sort(dtype),
    Values: dtype === "u32" ? Uint32Array : Float32Array,
    jax: peers && ((x) => np.sort(x)),
    tfjs: peers && ((x) => tf.neg(tf.topk(tf.neg(x), n).values)),
    tolerance: 0,
  });
}

function squareRows(side) {
  const square = [input([side, side])];
  const n = side * side;
  const row = (i, x) => x.subarray(i - (i % side), i - (i % side) + side);
  const mean = (values, f = (v) => v) => sumOf(side, (j) => f(values[j])) / side;
  const sums = (axis) => ({
    weft: (x) => x.sum(axis),
    jax: (x) => x.sum(axis),
    tfjs: (x) => tf.sum(x, axis),
    byHand: [plans.columnSums, plans.rowSums][axis](side),
  });
  const normalised = (i, x) => {
    const centre = mean(row(i, x));
    return (x[i] - centre) / Math.sqrt(mean(row(i, x), (v) => (v - centre) ** 2) + 1e-5);
  };
  return [
    operation("row sums 4096²", moving(n), square, (i, x) => sumOf(side, (j) => x[i * side + j]), sums(1)),
    operation("column sums 4096²", moving(n), square, (i, x) => sumOf(side, (j) => x[j * side + i]), sums(0)),
    operation("softmax 4096²", moving(2 * n), square, (i, x) => Math.exp(x[i]) / side / mean(row(i, x), Math.exp), {
      weft: (x) => x.softmax(),
      byHand: plans.alongRows("softmax", side),
      jax: (x) => nn.softmax(x),
      tfjs: (x) => tf.softmax(x),
      tolerance: 1e-6,
    }),
    operation("layer norm 4096²", moving(2 * n), square, normalised, {
      weft: (x) => x.layerNorm(),
      byHand: plans.alongRows("layerNorm", side),
      jax: (x) => nn.standardize(x, -1, { epsilon: 1e-5 }),
      tfjs(x) {
        const { mean, variance } = tf.moments(x, 1, true);
        return tf.mul(tf.sub(x, mean), tf.rsqrt(tf.add(variance, 1e-5)));
      },
    }),
    operation("transpose 4096²", moving(2 * n), square, (i, x) => x[(i % side) * side + Math.floor(i / side)], {
      weft: (x) => x.transpose(),
      byHand: plans.transpose(side),
      // Without an operation after it, jax-js would only relabel the strides.
      jax: (x) => x.transpose().add(0),
      tfjs: (x) => tf.transpose(x),
    }),
  ];
}

function histogram(n, kind) {
  const values = input([n], (data) =>
    data.map((v) => (kind === "uniform" ? Math.min(Math.floor((v + 1) * 128), 255) : 85)),
  );
  return operation(
    `histogram 16M into 256 bins, ${kind}`,
    moving(n),
    [values],
    (bin, x) => sumOf(n, (i) => x[i] === bin),
    {
      weft: (x) => x.histogram({ bins: 256, range: [0, 256] }),
      byHand: plans.histogram,
      Values: Uint32Array,
      tfjs: kind === "uniform" && ((x) => tf.bincount(tf.cast(x, "int32"), tf.tensor1d([]), 256)),
      tolerance: 0,
    },
  );
}

function convolution(batch, channels, side) {
  const area = side * side;
  // The data is noise, so each library reads it in the layout that suits it. The checked places differ only
  // in how their index is worked out.
  const wanted = (pixelAt, weightAt, placeOf) => (i, x, w) => {
    const [image, output, row, column] = placeOf(i);
    return sumOf(9 * channels, (j) => {
      const [c, dy, dx] = [Math.floor(j / 9), Math.floor(j / 3) % 3, j % 3];
      const [y, z] = [row + dy - 1, column + dx - 1];
      return y < 0 || z < 0 || y >= side || z >= side
        ? 0
        : x[pixelAt(image, c, y * side + z)] * w[weightAt(output, c, dy * 3 + dx)];
    });
  };
  const digits = (i, ...sizes) =>
    sizes.map((size, at) => Math.floor(i / sizes.slice(at + 1).reduce((a, b) => a * b, 1)) % size);
  const name = "conv2d 3×3, 32×64×56×56 to 64";
  const rate = computing(batch * area * channels * channels * 9);
  const channelsFirst = wanted(
    (b, c, p) => (b * channels + c) * area + p,
    (o, c, k) => (o * channels + c) * 9 + k,
    (i) => digits(i, batch, channels, side, side),
  );
  const channelsLast = wanted(
    (b, c, p) => (b * area + p) * channels + c,
    (o, c, k) => (k * channels + c) * channels + o,
    (i) => {
      const [image, row, column, output] = digits(i, batch, side, side, channels);
      return [image, output, row, column];
    },
  );
  const last = operation(
    name,
    rate,
    [input([batch, side, side, channels]), input([3, 3, channels, channels])],
    channelsLast,
    {
      tfjs: (x, w) => tf.conv2d(x, w, 1, "same"),
    },
  );
  return operation(
    name,
    rate,
    [input([batch, channels, side, side]), input([channels, channels, 3, 3])],
    channelsFirst,
    {
      weft: (x, w) => x.conv2d(w, { padding: 1 }),
      byHand: plans.convolution(batch, channels, side),
      jax: (x, w) => lax.conv(x, w, [1, 1], "SAME"),
      "TF.js": last["TF.js"],
    },
  );
}

function fourier(rows, n) {
  const term = (row, k, part, at) =>
    sumOf(n, (j) => {
      const angle = (-2 * Math.PI * ((j * k) % n)) / n;
      const [re, im] = at(row * n + j);
      return part === 0 ? re * Math.cos(angle) - im * Math.sin(angle) : re * Math.sin(angle) + im * Math.cos(angle);
    });
  const name = "FFT 1024×4096";
  // The peers hold real and imaginary parts apart. Both are computed, and the real one is checked.
  const split = operation(
    name,
    {},
    [input([rows, n]), input([rows, n])],
    (i, re, im) => term(Math.floor(i / n), i % n, 0, (at) => [re[at], im[at]]),
    {
      jax(real, imag) {
        const result = np.fft.fft({ real, imag });
        result.imag.dispose();
        return result.real;
      },
      tfjs: (re, im) => tf.real(tf.spectral.fft(tf.complex(re, im))),
      tolerance: 0.2,
    },
  );
  const want = (i, x) => term(Math.floor(i / 2 / n), (i >> 1) % n, i % 2, (at) => [x[2 * at], x[2 * at + 1]]);
  const paired = operation(name, {}, [input([rows, n, 2])], want, { weft: (x) => x.fft(), byHand: plans.fft(rows, n) });
  return { ...paired, "jax-js": split["jax-js"], "TF.js": split["TF.js"] };
}

/** @param {boolean} quick */
export function tensorRows(quick) {
  const shrink = quick ? 32 : 1;
  const side = 4096 / shrink;
  const n = side * side;
  const cube = (size) => [1, size, size, size];
  const greatest = (x) => x.reduce((a, b) => Math.max(a, b));
  const line = [input([n])];
  return [
    copy(n),
    matmul("matmul 4096", cube(side)),
    matmul("matmul 4095", cube(side - 1)),
    matmul("matmul 2000", cube(Math.ceil(2000 / shrink))),
    matmul("matmul 4096, left transposed", cube(side), { left: true }),
    matmul("matmul 4096, right transposed", cube(side), { right: true }),
    ...(quick ? [] : [matmul("matmul 4096, f16", cube(side), { half: true })]),
    matmul("matrix-vector 8192²", [1, 2 * side, 2 * side, 1]),
    matmul("batched matmul 64×(512×64×512)", [64 / shrink, 512 / shrink, 64, 512 / shrink]),
    matmul("matmul 64×65536×64", [1, 64, 65536 / shrink, 64]),
    matmul("matmul 8×8192×8192", [1, 8, 2 * side, 2 * side]),
    matmul("matmul 512", cube(512 / shrink)),
    matmul("1M products of 4×4", [n / 16, 4, 4, 4]),
    nearest(n / 16, 256 / shrink),
    wideSoftmax(256 / shrink, Math.ceil(50257 / shrink)),
    elementwise(n, "16M"),
    sum(n, "16M"),
    operation("max 16M", moving(n), line, (_, x) => greatest(x), {
      weft: (x) => x.max(),
      byHand: plans.reduction("greatest"),
      jax: (x) => x.max(),
      tfjs: (x) => tf.max(x),
    }),
    operation("argmax 16M", moving(n), line, (_, x) => x.indexOf(greatest(x)), {
      weft: (x) => x.argmax(),
      byHand: plans.argmax,
      jax: (x) => np.argmax(x),
      tfjs: (x) => tf.argMax(x),
      tolerance: 0,
    }),
    ...squareRows(side),
    cumsum(n, "16M"),
    sort(n, "16M", "u32"),
    sort(n, "16M", "f32"),
    sort(n / 16, "1M", "f32", true),
    histogram(n, "uniform"),
    histogram(n, "all equal"),
    convolution(32 / shrink, quick ? 4 : 64, quick ? 8 : 56),
    fourier(1024 / shrink, side),
    ...[1, 4, 64].flatMap((size) => [elementwise, sum, cumsum].map((row) => row((n / 16) * size, `${size}M`, false))),
  ];
}
