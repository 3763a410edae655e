import { defaultDevice, init, numpy as np } from "@jax-js/jax";

await init("webgpu");
defaultDevice("webgpu");
export default await np
  .array(new Float32Array([1, 2, 3]))
  .mul(2)
  .data();
