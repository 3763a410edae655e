// The files beside this one fill in the table, a family each, and operations.test.js runs it.

/** By name, functions that return a tensor, and the type, shape and values that it must have. */
export const cases = {};

export const rows = [
  [3, 1, 2],
  [4, 6, 5],
];
export const total = (values) => values.reduce((sum, x) => sum + x);

/** Each call gets the tensor of `rows`, and the device. */
export function byHand(dtype, table) {
  for (const [name, [call, shape, values]] of Object.entries(table)) {
    cases[name] = (gpu) => ({ tensor: call(gpu.tensor(rows), gpu), dtype, shape, values });
  }
}
