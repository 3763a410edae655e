// The rows that measure Fourier transforms, resizing, and windows with few channels.
import { lax, np, tf } from "./contenders.js";
import { input, moving, operation, sumOf } from "./operation.js";

/** One part of term k of the transform of n points, which `at` gives as [real, imaginary]. */
const term = (n, k, part, at) =>
  sumOf(n, (j) => {
    const angle = (-2 * Math.PI * ((j * k) % n)) / n;
    const [re, im] = at(j);
    return part === 0 ? re * Math.cos(angle) - im * Math.sin(angle) : re * Math.sin(angle) + im * Math.cos(angle);
  });

/** The peers hold real and imaginary parts apart. Both are computed, and the real one is checked. */
function realPart({ real, imag }) {
  imag.dispose();
  return real;
}

/** Joins the cells of the peers, whose data has a layout of its own, to Weft's row. */
const withPeers = (row, peers) => ({ ...row, "jax-js": row["jax-js"] ?? peers["jax-js"], "TF.js": peers["TF.js"] });

function realFourier(rows, n) {
  const name = "rfft 30,000×400";
  const bins = n / 2 + 1;
  const inputs = [input([rows, n])];
  const want = (i, part, x) => term(n, i % bins, part, (j) => [x[Math.floor(i / bins) * n + j], 0]);
  return withPeers(
    operation(name, moving(rows * (n + 2 * bins)), inputs, (i, x) => want(i >> 1, i % 2, x), { weft: (x) => x.rfft() }),
    operation(name, {}, inputs, (i, x) => want(i, 0, x), {
      jax: (x) => realPart(np.fft.rfft(x)),
      tfjs: (x) => tf.real(tf.spectral.rfft(x)),
      tolerance: 0.2,
    }),
  );
}

// TF.js sums every term by itself, which at this length would take minutes.
function longFourier(n) {
  const name = "FFT 4M";
  const want = (i, x) => term(n, i >> 1, i % 2, (j) => [x[2 * j], x[2 * j + 1]]);
  return withPeers(
    operation(name, {}, [input([n, 2])], want, { weft: (x) => x.fft() }),
    operation(name, {}, [input([n]), input([n])], (i, re, im) => term(n, i, 0, (j) => [re[j], im[j]]), {
      jax: (real, imag) => realPart(np.fft.fft({ real, imag })),
      tolerance: 0.2,
    }),
  );
}

/** Resizes [height, width, 3] linearly. TF.js cannot antialias, and jax-js cannot resize. */
function resize(name, from, to, antialias) {
  const weightsAlong = (axis, place) => {
    const scale = from[axis] / to[axis];
    const [centre, stretch] = [(place + 0.5) * scale - 0.5, antialias ? scale : 1];
    const weights = Array.from({ length: from[axis] }, (_, i) => [i, 1 - Math.abs(i - centre) / stretch]);
    const kept = weights.filter(([, weight]) => weight > 0);
    return kept.map(([i, weight]) => [i, weight / sumOf(kept.length, (j) => kept[j][1])]);
  };
  const want = (i, x) => {
    let sum = 0;
    for (const [row, down] of weightsAlong(0, Math.floor(i / 3 / to[1]))) {
      for (const [column, across] of weightsAlong(1, Math.floor(i / 3) % to[1])) {
        sum += down * across * x[(row * from[1] + column) * 3 + (i % 3)];
      }
    }
    return sum;
  };
  return operation(name, moving(3 * (from[0] * from[1] + to[0] * to[1])), [input([...from, 3])], want, {
    weft: (x) => x.resize(to, { axes: [0, 1], antialias }),
    tfjs: antialias ? undefined : (x) => tf.image.resizeBilinear(x, to, false, true),
  });
}

/** The data is noise, so each library reads a batch of square pictures in the layout that suits it. */
const channelsFirst = (batch, channels) => ({
  shape: (side) => [batch, channels, side, side],
  index: (side, [image, channel], row, column) => ((image * channels + channel) * side + row) * side + column,
  place: (side, i) => {
    const plane = Math.floor(i / side / side);
    return [[Math.floor(plane / channels), plane % channels], Math.floor(i / side) % side, i % side];
  },
});
const channelsLast = (batch, channels) => ({
  shape: (side) => [batch, side, side, channels],
  index: (side, [image, channel], row, column) => ((image * side + row) * side + column) * channels + channel,
  place: (side, i) => {
    const pixel = Math.floor(i / channels);
    return [[Math.floor(pixel / side / side), i % channels], Math.floor(pixel / side) % side, pixel % side];
  },
});

/** The nine values about a place, with `fill` for those outside. */
const around = (layout, side, x, plane, row, column, fill) =>
  Array.from({ length: 9 }, (_, tap) => {
    const [y, z] = [row + Math.floor(tap / 3) - 1, column + (tap % 3) - 1];
    return Math.min(y, z) < 0 || Math.max(y, z) >= side ? fill : x[layout.index(side, plane, y, z)];
  });

function depthwise(batch, channels, side) {
  const row = (layout, filters, weightAt, libraries) => {
    const want = (i, x, w) => {
      const [plane, y, z] = layout.place(side, i);
      const values = around(layout, side, x, plane, y, z, 0);
      return sumOf(9, (tap) => values[tap] * w[weightAt(plane[1], tap)]);
    };
    const rate = moving(2 * batch * channels * side * side);
    return operation("depthwise 3×3, 32×144×56×56", rate, [input(layout.shape(side)), input(filters)], want, libraries);
  };
  return withPeers(
    row(channelsFirst(batch, channels), [channels, 1, 3, 3], (channel, tap) => channel * 9 + tap, {
      weft: (x, w) => x.conv2d(w, { padding: 1, groups: channels }),
      jax: (x, w) => lax.convGeneralDilated(x, w, [1, 1], "SAME", { featureGroupCount: channels }),
    }),
    row(channelsLast(batch, channels), [3, 3, channels, 1], (channel, tap) => tap * channels + channel, {
      tfjs: (x, w) => tf.depthwiseConv2d(x, w, 1, "same"),
    }),
  );
}

function maxPools(batch, channels, side) {
  const half = side / 2;
  const greatest = (layout, x, plane, y, z) => Math.max(...around(layout, side, x, plane, 2 * y, 2 * z, -Infinity));
  const forward = (layout, libraries) => {
    const want = (i, x) => greatest(layout, x, ...layout.place(half, i));
    const rate = moving(batch * channels * (side * side + half * half));
    return operation("max pool 3×3, stride 2, 32×64×112×112", rate, [input(layout.shape(side))], want, libraries);
  };
  const backward = (layout, libraries) => {
    const windows = (place) => [...new Set([place >> 1, Math.min((place + 1) >> 1, half - 1)])];
    const want = (i, x) => {
      const [plane, row, column] = layout.place(side, i);
      const tops = windows(row).flatMap((y) => windows(column).map((z) => greatest(layout, x, plane, y, z)));
      return 2 * x[i] * tops.filter((top) => top === x[i]).length;
    };
    return operation("gradient of that max pool's squared sum", {}, [input(layout.shape(side))], want, libraries);
  };
  const [first, last] = [channelsFirst(batch, channels), channelsLast(batch, channels)];
  const weftPool = (x) => x.maxPool2d(3, { stride: 2, padding: 1 });
  const tfPool = (x) => tf.maxPool(x, 3, 2, 1, "floor");
  const jaxPool = (x) => {
    // jax-js pads only with zeros, so the noise is lifted above them meanwhile.
    const padded = np.pad(x.add(16), { 2: [1, 1], 3: [1, 1] });
    return lax.reduceWindow(padded, np.max, [3, 3], [2, 2]).sub(16);
  };
  return [
    withPeers(forward(first, { weft: weftPool, jax: jaxPool }), forward(last, { tfjs: tfPool })),
    withPeers(
      backward(first, { weft: (x, gpu) => gpu.grad((x) => weftPool(x).square().sum())(x) }),
      backward(last, { tfjs: (x) => tf.grad((x) => tf.sum(tf.square(tfPool(x))))(x) }),
    ),
  ];
}

/** @param {boolean} quick */
export function signalRows(quick) {
  const [large, small] = quick
    ? [
        [36, 64],
        [18, 32],
      ]
    : [
        [2160, 3840],
        [1080, 1920],
      ];
  return [
    quick ? realFourier(10, 12) : realFourier(30000, 400),
    longFourier(quick ? 16 : 1 << 22),
    resize("resize 4K to 1080p", large, small, false),
    resize("resize 4K to 1080p, antialiased", large, small, true),
    resize("resize 1080p to 4K", small, large, false),
    quick ? depthwise(2, 4, 8) : depthwise(32, 144, 56),
    ...(quick ? maxPools(2, 4, 8) : maxPools(32, 64, 112)),
  ];
}
