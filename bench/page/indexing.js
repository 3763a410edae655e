// The rows that measure sorts, selection, running sums, gathers, scatters and joins on everyday shapes.
import { lax, np, tf } from "./contenders.js";
import { input, moving, operation, sumOf } from "./operation.js";

const rowAt = (x, row, length) => x.slice(row * length, (row + 1) * length);
const sorting = (keys) => ({ work: keys / 1e6, unit: "G keys/s" });

function sortRows(rows, length) {
  const want = (i, x) => rowAt(x, Math.floor(i / length), length).sort()[i % length];
  return operation("sort 16384 rows of 1024", sorting(rows * length), [input([rows, length])], want, {
    weft: (x) => x.sort(),
    jax: (x) => np.sort(x),
    tfjs: (x) => tf.neg(tf.topk(tf.neg(x), length).values),
    tolerance: 0,
  });
}

function argsort(n) {
  const want = (i, x) => Array.from(x.keys()).sort((a, b) => x[a] - x[b])[i];
  return operation("argsort 64K", sorting(n), [input([n])], want, {
    weft: (x) => x.argsort(),
    jax: (x) => np.argsort(x),
    tfjs: (x) => tf.topk(tf.neg(x), n).indices,
    tolerance: 0,
  });
}

function top(k, rows, length) {
  const want = (i, x) => rowAt(x, Math.floor(i / k), length).sort()[length - 1 - (i % k)];
  return operation("top 50 of 64×50257", moving(rows * length), [input([rows, length])], want, {
    weft: (x) => x.topk(k).values,
    jax(x) {
      const [values, places] = lax.topK(x, k);
      places.dispose();
      return values;
    },
    tfjs: (x) => tf.topk(x, k).values,
    tolerance: 0,
  });
}

function cumsum(name, shape, axis) {
  const step = axis === 0 ? shape[1] : 1;
  const want = (i, x) => sumOf((Math.floor(i / step) % shape[axis]) + 1, (back) => x[i - back * step]);
  return operation(name, moving(2 * shape[0] * shape[1]), [input(shape)], want, {
    weft: (x) => x.cumsum(axis),
    jax: (x) => np.cumsum(x, axis),
    tfjs: (x) => tf.cumsum(x, axis),
  });
}

function tableRows(rows, width, count) {
  const table = input([rows, width]);
  const places = input([count], (data) => Int32Array.from(data, (v) => Math.floor((v + 1) * rows * 0.5) % rows));
  const gathered = (i, x, at) => x[at[Math.floor(i / width)] * width + (i % width)];
  const added = (i, x, at, terms) =>
    x[i] + sumOf(count, (j) => (at[j] === Math.floor(i / width) ? terms[j * width + (i % width)] : 0));
  return [
    operation("gather 32768 rows of 768", moving(2 * count * width), [table, places], gathered, {
      weft: (x, at) => x.gather(at),
      jax: (x, at) => np.take(x, at, 0),
      tfjs: (x, at) => tf.gather(x, at),
      tolerance: 0,
    }),
    operation(
      "scatter-add 32768 rows of 768",
      moving((2 * rows + count) * width),
      [table, places, input([count, width])],
      added,
      {
        weft: (x, at, terms) => x.scatterAdd(at, terms),
        tfjs: (x, at, terms) => tf.add(x, tf.scatterND(tf.expandDims(at, 1), terms, x.shape)),
      },
    ),
  ];
}

function concat(count, n) {
  const inputs = Array.from({ length: count }, () => input([n]));
  const want = (i, ...parts) => parts[Math.floor(i / n)][i % n];
  return operation("concat of 16 times 1M", moving(2 * count * n), inputs, want, {
    // The device comes after the inputs.
    weft: (...given) => given[count].concat(given.slice(0, count)),
    jax: (...parts) => np.concatenate(parts),
    tfjs: (...parts) => tf.concat(parts),
    tolerance: 0,
  });
}

/** @param {boolean} quick */
export function indexingRows(quick) {
  const shrunk = (size) => Math.ceil(size / (quick ? 256 : 1));
  return [
    sortRows(shrunk(16384), quick ? 16 : 1024),
    argsort(shrunk(65536)),
    top(quick ? 2 : 50, shrunk(64), shrunk(50257)),
    cumsum("cumsum of 1M rows of 16", [shrunk(2 ** 20), 16], 1),
    cumsum("cumsum down 4096²", [shrunk(4096), shrunk(4096)], 0),
    ...tableRows(shrunk(50257), shrunk(768), shrunk(32768)),
    concat(quick ? 5 : 16, shrunk(2 ** 20)),
  ];
}
