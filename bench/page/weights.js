// The rows that measure products with packed weights, which neither peer has.
import { expect } from "./measure.js";
import { computing, sumOf } from "./operation.js";

// One packed matrix would fit the GPU's cache. So a run is several layers, each with weights of its own.
const layers = 4;

/** How to pack f32 weights, and the bits that each then takes. */
const packings = {
  "4-bit": [(w) => w.quantize({ bits: 4, block: 32 }), 5],
  "8-bit": [(w) => w.quantize({ bits: 8, block: 32 }), 9],
  bf16: [(w) => w.bitcast("u32").rightShift(16).decodeFloats("bf16"), 16],
  f32: [(w) => w, 32],
};

function products(n, rows, packing, layout) {
  const [pack, bits] = packings[packing];
  const cell =
    (prepare) =>
    async ({ gpu }) => {
      const matrix = (seed) => {
        const stored = gpu.evaluate(pack(gpu.random.normal([n, n], { seed }).div(Math.sqrt(n))));
        return layout === "[out, in]" ? stored.transpose() : stored;
      };
      const weights = Array.from({ length: layers }, (_, seed) => gpu.scope(() => matrix(seed)));
      const x = gpu.evaluate(gpu.random.normal([rows, n], { seed: layers }));
      const through = (some, input) => some.reduce((y, w) => y.matmul(w), input);
      const compute = await prepare(gpu, (input) => through(weights, input), x);
      let last;
      return {
        run() {
          last?.dispose();
          last = compute(x);
        },
        wait: () => gpu.synchronize(),
        async check() {
          const lastInput = await gpu.readback(through(weights.slice(0, -1), x).slice(-1));
          const lastColumn = await gpu.readback(weights.at(-1).slice(null, -1));
          const want = sumOf(n, (k) => lastInput[k] * lastColumn[k]);
          expect((await gpu.readback(last)).at(-1), want, 2e-3);
        },
      };
    };
  return {
    name: `${layers} layers of ${rows} × ${packing} 8192², ${layout}`,
    ...(rows > 8 ? computing(layers * rows * n * n) : { work: (layers * n * n * bits) / 8e6, unit: "GB/s" }),
    "Weft, plain": cell((gpu, network) => (x) => gpu.scope(() => gpu.evaluate(network(x)))),
    "Weft, recorded": cell(async (gpu, network, x) => {
      await gpu.tune(() => gpu.scope(() => void gpu.evaluate(network(x))));
      return gpu.record(network);
    }),
  };
}

export function weightRows(quick) {
  if (quick) return [products(256, 1, "4-bit", "[out, in]")];
  return Object.keys(packings).flatMap((packing) => [
    products(8192, 1, packing, "[in, out]"),
    ...[1, 8, 512].map((rows) => products(8192, rows, packing, "[out, in]")),
  ]);
}
