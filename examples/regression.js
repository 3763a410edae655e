// Principal component regression: a least-squares fit along the few directions in which data vary most.
// It works where measurements move together, so that a fit on all of them would have no single answer.

/**
 * Takes `samples` of [count, measurements], and a `target` for each. Gives the `components` as rows, the
 * share of the variance that each `explained`, and the `weights` and `bias` of the fit.
 * @param {import("weft").Gpu} gpu @param {number} keep How many components to fit on.
 */
export function fit(gpu, samples, targets, keep) {
  return gpu.scope(() => {
    const mean = samples.mean(0);
    const centred = samples.sub(mean);
    const { s, vh } = gpu.linalg.svd(centred);
    const components = vh.slice([0, keep]);
    const explained = s.slice([0, keep]).square().div(s.square().sum());

    const scores = gpu.einsum("nm,km->nk", centred, components);
    const coefficients = gpu.linalg.lstsq(scores, targets.sub(targets.mean()));
    const weights = coefficients.matmul(components);
    return { components, explained, weights, bias: targets.mean().sub(mean.matmul(weights)) };
  });
}

export const predict = ({ weights, bias }, samples) => samples.matmul(weights).add(bias);
