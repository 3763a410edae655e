import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-backend-webgpu";

tf.env().set("WEBGPU_CPU_FORWARD", false);
await tf.setBackend("webgpu");
export default await tf.mul(tf.tensor1d([1, 2, 3]), 2).data();
