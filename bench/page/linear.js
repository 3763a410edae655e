// The rows that measure linear algebra. TF.js has none of these operations, and jax-js's jit fails on
// its solve and inv.
import { np } from "./contenders.js";
import { input, moving, operation, sumOf } from "./operation.js";

/** Matrices of n × n, whose elements `element(row, column, noise)` gives. */
const matrices = (batch, n, element) =>
  input([...batch, n, n], (noise) => noise.map((x, at) => element(Math.floor(at / n) % n, at % n, x)));

/** The heavy elements are off the diagonal, so every step needs its pivot. */
const regular = (batch, n) => matrices(batch, n, (i, j, x) => (i + j === n - 1 ? x + 3 * Math.sqrt(n) : x));

function solve(n) {
  const a = regular([], n);
  const solution = (i) => Math.cos(i);
  const b = input([n], (side) => {
    const elements = a.data(1);
    return side.map((_, i) => sumOf(n, (j) => elements[i * n + j] * solution(j)));
  });
  return operation("solve 2048", {}, [a, b], solution, {
    weft: (a, b, gpu) => gpu.linalg.solve(a, b),
    jax: (a, b) => np.linalg.solve(a, b),
    withoutJit: true,
  });
}

/** The covariance of an autoregressive process has a factor in closed form. */
function cholesky(n) {
  const decay = 0.99;
  const want = (at) => {
    const [i, j] = [Math.floor(at / n), at % n];
    return j > i ? 0 : decay ** (i - j) * (j === 0 ? 1 : Math.sqrt(1 - decay ** 2));
  };
  return operation("cholesky 2048", {}, [matrices([], n, (i, j) => decay ** Math.abs(i - j))], want, {
    weft: (a, gpu) => gpu.linalg.cholesky(a),
    jax: (a) => np.linalg.cholesky(a),
  });
}

// These two multiply their factors again, so that none of them is left lazy, and all are checked.

function eigh(n) {
  const a = input([n, n], (noise) => noise.map((x, at) => x + noise[(at % n) * n + Math.floor(at / n)]));
  return operation("eigh 512", {}, [a], (i, a) => a[i], {
    weft(a, gpu) {
      const { values, vectors } = gpu.linalg.eigh(a);
      return vectors.mul(values).matmul(vectors.transpose());
    },
    jax(a) {
      const [values, vectors] = np.linalg.eigh(a);
      return np.matmul(vectors.ref.mul(values), vectors.transpose());
    },
  });
}

function svd(n) {
  return operation("svd 512", {}, [input([n, n])], (i, a) => a[i], {
    weft(a, gpu) {
      const { u, s, vh } = gpu.linalg.svd(a);
      return u.mul(s).matmul(vh);
    },
    jax(a) {
      const [u, s, vh] = np.linalg.svd(a);
      return np.matmul(u.mul(s), vh);
    },
  });
}

const without = (list, place) => list.filter((_, i) => i !== place);

function cofactor(rows, i, j) {
  const minor = without(rows, i).map((row) => without(row, j));
  return (-1) ** (i + j) * determinant(minor);
}

const determinant = (rows) => (rows.length === 0 ? 1 : sumOf(rows.length, (j) => rows[0][j] * cofactor(rows, 0, j)));

function inverses(count) {
  const want = (at, a) => {
    const start = at - (at % 16);
    const rows = [0, 4, 8, 12].map((offset) => [...a.subarray(start + offset, start + offset + 4)]);
    return cofactor(rows, at % 4, Math.floor(at / 4) % 4) / determinant(rows);
  };
  return operation("a million 4×4 inverses", moving(32 * count), [regular([count], 4)], want, {
    weft: (a, gpu) => gpu.linalg.inv(a),
    jax: (a) => np.linalg.inv(a),
    withoutJit: true,
  });
}

export const linearRows = (quick) =>
  quick
    ? [solve(12), cholesky(12), eigh(4), svd(4), inverses(100)]
    : [solve(2048), cholesky(2048), eigh(512), svd(512), inverses(1_000_000)];
