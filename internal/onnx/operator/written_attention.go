package operator

import (
	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// writtenAttention takes the operands that fusedAttention finds. A query that may see no key gives zeros.
func writtenAttention(c *call) {
	const queries, keys, factor, divisor, mask, values, guard = 0, 1, 2, 3, 4, 5, 6
	q, k, v := c.tensor(queries), c.tensor(keys), c.tensor(values)
	rank := len(q.Shape)
	fuses := rank > 1 && len(k.Shape) == rank && len(v.Shape) == rank && q.DType.IsFloat() &&
		ir.SameShape(q.Shape[:rank-2], k.Shape[:rank-2]) && ir.SameShape(q.Shape[:rank-2], v.Shape[:rank-2]) && c.softmaxAxes(q)[0] == rank-1
	ratio := scalar(onnx.Float32, floatBits(1))
	if c.has(factor) {
		ratio = c.inF32(factor)
	}
	if c.has(divisor) {
		ratio = c.binary(primitive.Div, ratio, c.inF32(divisor))
	}
	scale := c.nodeOf(ratio)
	var bias *ir.Node
	if c.has(mask) {
		bias = c.wide(mask)
	}
	if fuses && scale.Size == 1 && len(scale.Shape) <= rank && (bias == nil || fitsWithin(bias.Shape, ir.Replace(q.Shape, rank-1, k.Shape[rank-1]))) {
		c.giveAs(c.in[values].Type, ops.Attention(q, primitive.SwapAxes(k, -1, -2), v, false, bias, shaped(scale)))
		return
	}
	scores := mul(ops.Matmul(asF32(q), asF32(k)), scale)
	if bias != nil {
		scores = add(scores, bias)
	}
	weights := ops.Softmax(scores, c.softmaxAxes(scores))
	if c.has(guard) {
		weights = where(primitive.IsNaN.Of(weights), number(0), weights)
	}
	c.giveAs(c.in[values].Type, ops.Matmul(weights, asF32(v)))
}

// inF32 keeps a single known number known.
func (c *call) inF32(input int) *Value {
	if v := c.value(input); len(v.numbers) == 1 {
		return scalar(onnx.Float32, floatBits(v.float(0))).reshaped(v.Shape)
	}
	return Tensor(onnx.Float32, c.wide(input))
}

// fitsWithin reports whether a shape broadcasts to another.
func fitsWithin(shape, whole []int) bool {
	joint, fits := primitive.BroadcastShapes(shape, whole)
	return fits && ir.SameShape(joint, whole)
}
