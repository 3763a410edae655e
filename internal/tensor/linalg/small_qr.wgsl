fn compute() {
  let a = fetch(0u, given.rows, given.columns, 0.0);
  let factors = factorised(a);
  let finite = isFinite32(largestOf(a));
  put(0u, given.rows, given.columns, factors.q, finite);
  put(1u, given.columns, given.columns, factors.r, finite);
}
