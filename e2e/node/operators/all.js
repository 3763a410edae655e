// Tests ONNX's operators against onnxruntime-web's CPU back end: node all.js
//
// ONNX's own cases, which the Go tests run, end at opset 17 and have none of Microsoft's operators.
import "./attention.js";
import "./control.js";
import "./extremes.js";
import "./forms.js";
import "./gradients.js";
import "./patterns.js";
import "./quantized.js";
import "./refusals.js";
import "./windows.js";
