package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Quantised values are computed with as f32. Weights stay packed, and each kernel that reads them widens them.

const quantizing = "axis block_size output_dtype=type"

var quantizedOperators = []operator{
	{name: "ConvInteger", inputs: span{2, 4}, attributes: convolving, run: convInteger},
	{name: "DequantizeLinear", inputs: span{2, 3}, attributes: quantizing, run: dequantizeLinear},
	{name: "DynamicQuantizeLinear", inputs: span{1, 1}, moreOutputs: 2, run: dynamicQuantizeLinear},
	{name: "MatMulInteger", inputs: span{2, 4}, run: matMulInteger},
	{name: "QLinearConv", inputs: span{8, 9}, attributes: convolving, run: qLinearConv},
	{name: "QLinearMatMul", inputs: span{8, 8}, run: qLinearMatMul},
	{name: "QuantizeLinear", inputs: span{2, 3}, attributes: quantizing + " precision saturate", run: quantizeLinear},
	{name: microsoft + "DequantizeLinear", inputs: span{2, 3}, attributes: "axis", run: dequantizeLinear},
	{name: microsoft + "DynamicQuantizeLSTM", inputs: span{12, 12}, moreOutputs: 2, attributes: recurring + " input_forget", run: quantizedLSTM},
	{name: microsoft + "DynamicQuantizeMatMul", inputs: span{3, 5}, run: dynamicQuantizeMatMul},
	{name: microsoft + "GatherBlockQuantized", inputs: span{3, 4}, attributes: "bits=2|4|8 block_size gather_axis quantize_axis", run: gatherBlockQuantized},
	{name: microsoft + "MatMulBnb4", inputs: span{3, 3}, attributes: "*K *N *block_size *quant_type=0|1 training_mode transB=1", run: matMulBnb4},
	{name: microsoft + "MatMulIntegerToFloat", inputs: span{4, 7}, run: matMulIntegerToFloat},
	{name: microsoft + "MatMulNBits", inputs: span{3, 6}, attributes: "*K *N accuracy_level bits=2|4|8 *block_size weight_prepacked=0", run: matMulNBits},
	{name: microsoft + "QGemm", inputs: span{6, 9}, attributes: "alpha transA transB", run: qGemm},
	{name: microsoft + "QLinearAdd", inputs: span{7, 8}, run: qLinearBinary, function: primitive.Add},
	{name: microsoft + "QLinearAveragePool", inputs: span{4, 5}, attributes: pooling + " channels_last=0 count_include_pad", run: qLinearAveragePool},
	{name: microsoft + "QLinearConcat", inputs: span{5, many}, attributes: "*axis", run: qLinearConcat},
	{name: microsoft + "QLinearGlobalAveragePool", inputs: span{5, 5}, attributes: "channels_last=0", run: qLinearGlobalAveragePool},
	{name: microsoft + "QLinearLeakyRelu", inputs: span{4, 5}, attributes: "alpha", run: qLinearActivation},
	{name: microsoft + "QLinearMul", inputs: span{7, 8}, run: qLinearBinary, function: primitive.Mul},
	{name: microsoft + "QLinearSigmoid", inputs: span{4, 5}, run: qLinearActivation},
	{name: microsoft + "QLinearSoftmax", inputs: span{5, 5}, attributes: "axis *opset", run: qLinearSoftmax},
	{name: microsoft + "QLinearWhere", inputs: span{9, 9}, run: qLinearWhere},
	{name: microsoft + "QuantizeLinear", inputs: span{2, 3}, attributes: "axis", run: quantizeLinear},
}

// widened is asF32 that unpacks straight to floats, which leaves more of a kernel's budget for what follows.
func widened(x *ir.Node) *ir.Node {
	if packing, isPlain := primitive.FormOf(x).Plain(); isPlain && !x.DType.IsFloat() {
		return packing.Widened(primitive.AppendParts(nil, x)[0], x.As(ir.F32))
	}
	return asF32(x)
}

// layout shapes a scale or a zero point, so that it broadcasts to the tensor that it is for.
type layout func(parameter *ir.Node) *ir.Node

// perTensor takes one number.
func perTensor(parameter *ir.Node) *ir.Node { return shaped(parameter) }

// perSlice takes one number, or a list along one of rank axes. What has more axes is left as it is.
func perSlice(axis, rank int) layout {
	return func(parameter *ir.Node) *ir.Node {
		switch {
		case parameter.Size == 1:
			return shaped(parameter)
		case len(parameter.Shape) == 1:
			return along(parameter, axis, rank)
		}
		return parameter
	}
}

// perBlock takes a number for each block of an axis. The last block may be short.
func perBlock(shape []int, axis, block int) layout {
	return func(parameter *ir.Node) *ir.Node {
		blocks := codegen.CeilDiv(shape[axis], block)
		if !ir.SameShape(parameter.Shape, ir.Replace(shape, axis, blocks)) {
			ir.Refuse("shape %v does not have a number for each block of %d along axis %d of shape %v", parameter.Shape, block, axis, shape)
		}
		repeated := primitive.BroadcastTo(ops.ExpandDims(parameter, axis+1), ir.Replace(shape, axis, blocks, block))
		return primitive.Part(primitive.Reshape(repeated, ir.Replace(shape, axis, blocks*block)), axis, 0, shape[axis])
	}
}

// statedLayout is the one that the attributes give the scale in the second input.
func (c *call) statedLayout() layout {
	x, scale := c.value(0), c.value(1)
	if scale.size() == 1 {
		return perTensor
	}
	axis := x.axis(c.integer("axis", 1))
	if c.flag("block_size") {
		return perBlock(x.Shape, axis, c.count("block_size", 0))
	}
	c.require(ir.SameShape(scale.Shape, x.Shape[axis:axis+1]), 1)
	return perSlice(axis, len(x.Shape))
}

// isZero reports whether an input is left out, or is known to have only zeros.
func (c *call) isZero(input int) bool {
	if !c.has(input) {
		return true
	}
	v := c.value(input)
	for _, number := range v.numbers {
		if number != 0 {
			return false
		}
	}
	return v.isKnown()
}

// centred returns an input less its zero point, as f32.
func (c *call) centred(input, zero int, spread layout) *ir.Node {
	x := widened(c.tensor(input))
	if c.isZero(zero) {
		return x
	}
	return sub(x, primitive.BroadcastTo(spread(widened(c.tensor(zero))), x.Shape))
}

// dequantized takes an input that is followed by its scale and its zero point.
func (c *call) dequantized(input int, spread layout) *ir.Node {
	x := c.centred(input, input+2, spread)
	return mul(x, primitive.BroadcastTo(spread(c.wide(input+1)), x.Shape))
}

// giveQuantized takes an input that is a scale, and is followed by a zero point. That says which type to
// give, unless it is left out.
func (c *call) giveQuantized(x *ir.Node, scale int, spread layout, t onnx.Type) {
	if c.has(scale + 1) {
		t = c.value(scale + 1).Type
	}
	steps := div(x, primitive.BroadcastTo(spread(c.wide(scale)), x.Shape))
	if !isFloat(t) {
		steps = primitive.Round.Of(steps)
	}
	if !c.isZero(scale + 1) {
		steps = add(steps, primitive.BroadcastTo(spread(widened(c.tensor(scale+1))), x.Shape))
	}
	if isFloat(t) {
		c.giveAs(t, c.converted(steps, t))
		return
	}
	least, greatest := boundsOf(t)
	c.giveAs(t, clamp(steps, least, greatest))
}

func quantizeLinear(c *call) {
	c.giveQuantized(c.wide(0), 1, c.statedLayout(), c.typeOr("output_dtype", onnx.Uint8))
}

func dequantizeLinear(c *call) {
	c.giveAs(c.typeOr("output_dtype", c.value(1).Type), c.dequantized(0, c.statedLayout()))
}

// dynamicRange has the scale and the zero point that fit a tensor, and 0, into a byte.
type dynamicRange struct{ scale, zero *ir.Node }

const greatestByte = 255

func dynamicRangeOf(x *ir.Node) dynamicRange {
	if x.Size == 0 {
		return dynamicRange{ops.Ones(nil, ir.F32), ops.Zeros(nil, ir.F32)}
	}
	low, high := minimum(ops.Min(x, nil, false), number(0)), maximum(ops.Max(x, nil, false), number(0))
	scale := where(equal(low, high), number(1), div(sub(high, low), number(greatestByte)))
	return dynamicRange{scale, clamp(primitive.Round.Of(div(abs(low), scale)), 0, greatestByte)}
}

func (r dynamicRange) quantized(x *ir.Node) *ir.Node {
	return clamp(add(primitive.Round.Of(div(x, r.scale)), r.zero), 0, greatestByte)
}

// dynamicSteps takes a tensor with the scale and the zero point that were found for it.
func dynamicSteps(c *call) {
	r := dynamicRange{c.wide(1), c.wide(2)}
	c.giveAs(onnx.Float32, sub(r.quantized(c.wide(0)), r.zero))
}

func dynamicQuantizeLinear(c *call) {
	x := c.wide(0)
	r := dynamicRangeOf(x)
	c.giveAs(onnx.Uint8, r.quantized(x))
	c.giveAs(onnx.Float32, r.scale)
	c.giveAs(onnx.Uint8, r.zero)
}
