import { init } from "weft";

const gpu = await init({ wasm: `/weft.wasm${new URL(import.meta.url).search}` });
const double = await gpu.compile(`@group(0) @binding(0) var<storage, read_write> x: array<f32>;
  @compute @workgroup_size(3) fn main(@builtin(local_invocation_index) i: u32) { x[i] *= 2.0; }`);
const x = await gpu.upload(new Float32Array([1, 2, 3]));
gpu.dispatch(double, { x }, { threads: 3 });
export default await gpu.readback(x);
