package operator

import (
	"strings"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// The parameters of a product's left side may be for each row, and those of its right side for each column.

func perRow(parameter *ir.Node) *ir.Node    { return perSlice(0, 2)(parameter) }
func perColumn(parameter *ir.Node) *ir.Node { return perSlice(0, 1)(parameter) }

// exactDepth is the most products of differences of bytes whose sum f32 always holds exactly.
const exactDepth = 1 << 24 / (greatestByte * greatestByte)

// giveSums gives sums of some depth of products of two tensors' whole numbers. Floats have the fast kernels, so they are
// used where they are exact, and where a pattern has found that the sums are only wanted as floats.
func (c *call) giveSums(a, b *ir.Node, depth int, sums func(a, b *ir.Node) *ir.Node) {
	t := c.typeOr("to", onnx.Int32)
	if !isFloat(t) && depth > exactDepth {
		a, b = asI32(a), asI32(b)
	}
	c.giveAs(t, sums(a, b))
}

func matMulInteger(c *call) {
	a := c.centred(0, 2, perRow)
	c.require(len(a.Shape) > 0, 0)
	c.giveSums(a, c.centred(1, 3, perColumn), a.Shape[len(a.Shape)-1], ops.Matmul)
}

// centredFilters takes a zero point for each output.
func (c *call) centredFilters(input, zero int) *ir.Node {
	return c.centred(input, zero, perSlice(0, len(c.ranked(input, 3, many).Shape)))
}

func convInteger(c *call) {
	filters := c.centredFilters(1, 3)
	c.giveSums(c.centred(0, 2, perTensor), filters, ir.Product(filters.Shape[1:]), c.correlated)
}

func qLinearConv(c *call) {
	const x, filters, resultScale, bias = 0, 3, 6, 8
	y := c.withBias(c.correlated(c.centred(x, x+2, perTensor), c.centredFilters(filters, filters+2)), bias)
	scale := mul(perTensor(c.wide(x+1)), perSlice(1, len(y.Shape))(c.wide(filters+1)))
	c.giveQuantized(mul(y, scale), resultScale, perTensor, c.in[x].Type)
}

func qLinearMatMul(c *call) {
	const a, b, resultScale = 0, 3, 6
	sums := ops.Matmul(c.centred(a, a+2, perRow), c.centred(b, b+2, perColumn))
	c.giveQuantized(mul(sums, mul(perRow(c.wide(a+1)), perColumn(c.wide(b+1)))), resultScale, perTensor, c.in[a].Type)
}

// giveWithBias adds an input, if it is there, to each row.
func (c *call) giveWithBias(t onnx.Type, y *ir.Node, bias int) {
	if c.has(bias) {
		y = add(y, primitive.BroadcastTo(c.wide(bias), y.Shape))
	}
	c.giveAs(t, y)
}

func matMulIntegerToFloat(c *call) {
	const a, b, scaleOfA, scaleOfB, zeroOfA, zeroOfB, bias = 0, 1, 2, 3, 4, 5, 6
	sums := ops.Matmul(c.centred(a, zeroOfA, perRow), c.centred(b, zeroOfB, perColumn))
	c.giveWithBias(c.value(scaleOfA).Type, mul(sums, mul(perColumn(c.wide(scaleOfA)), perColumn(c.wide(scaleOfB)))), bias)
}

func dynamicQuantizeMatMul(c *call) {
	const b, scale, zero, bias = 1, 2, 3, 4
	a := c.wide(0)
	r := dynamicRangeOf(a)
	sums := ops.Matmul(sub(r.quantized(a), r.zero), c.centred(b, zero, perColumn))
	c.giveWithBias(c.in[0].Type, mul(sums, mul(r.scale, perColumn(c.wide(scale)))), bias)
}

func qGemm(c *call) {
	const a, b, bias, resultScale = 0, 3, 6, 7
	c.ranked(a, 2, 2)
	c.ranked(b, 2, 2)
	ofResults := perColumn
	if c.flag("transB") {
		ofResults = perRow
	}
	sums := ops.Matmul(c.transposedIf("transA", c.centred(a, a+2, perTensor)), c.transposedIf("transB", c.centred(b, b+2, ofResults)))
	if c.has(bias) {
		sums = add(sums, primitive.BroadcastTo(c.wide(bias), sums.Shape))
	}
	y := mul(sums, times(mul(perTensor(c.wide(a+1)), perColumn(c.wide(b+1))), c.real("alpha", 1)))
	if c.has(resultScale) {
		c.giveQuantized(y, resultScale, perTensor, c.in[a].Type)
	} else {
		c.giveAs(onnx.Float32, y)
	}
}

// quantizedLSTM widens the weights, and leaves the inputs and the states as the floats that they are.
func quantizedLSTM(c *call) {
	const firstScale = 8
	for i, input := range []int{inputWeights, stateWeights} {
		shape, scale := c.ranked(input, 3, 3).Shape, firstScale+2*i
		ofDirections := func(parameter *ir.Node) *ir.Node { return shaped(parameter, shape[0], 1, -1) }
		weights := mul(c.centred(input, scale+1, ofDirections), primitive.BroadcastTo(ofDirections(c.wide(scale)), shape))
		c.in[input] = Tensor(onnx.Float32, primitive.SwapAxes(weights, 1, 2))
		c.holdUntilEnd(c.in[input].Node)
	}
	lstm(c)
}

// The other operators take each input with its scale and its zero point, and then those of the result.

func qLinearBinary(c *call) {
	c.giveQuantized(c.operator.function.Of(c.dequantized(0, perTensor), c.dequantized(3, perTensor)), 6, perTensor, c.in[0].Type)
}

func (c *call) giveRequantized(f func(*ir.Node) *ir.Node) {
	c.giveQuantized(f(c.dequantized(0, perTensor)), 3, perTensor, c.in[0].Type)
}

func qLinearActivation(c *call) {
	c.giveRequantized(func(x *ir.Node) *ir.Node { return activate(strings.TrimPrefix(c.node.Operator, "QLinear"), x, c.real) })
}

func qLinearAveragePool(c *call) { c.giveRequantized(c.averaged) }

func qLinearGlobalAveragePool(c *call) {
	c.giveRequantized(func(x *ir.Node) *ir.Node { return ops.Mean(x, c.spatialAxes(), true) })
}

func qLinearSoftmax(c *call) {
	c.giveRequantized(func(x *ir.Node) *ir.Node {
		axis := x.Axis(c.integer("axis", -1))
		if c.integer("opset", 0) >= 13 {
			return ops.Softmax(x, []int{axis})
		}
		return ops.Softmax(x, axesFrom(axis, len(x.Shape)))
	})
}

func qLinearWhere(c *call) {
	c.giveQuantized(where(c.tensor(0), c.dequantized(1, perTensor), c.dequantized(4, perTensor)), 7, perTensor, c.in[1].Type)
}

// qLinearConcat has the result's parameters first.
func qLinearConcat(c *call) {
	var parts []*ir.Node
	for input := 2; input < len(c.in); input += 3 {
		parts = append(parts, c.dequantized(input, perTensor))
	}
	c.giveQuantized(ops.Concat(parts, c.integer("axis", 0)), 0, perTensor, c.in[2].Type)
}
