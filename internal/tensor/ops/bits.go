package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Bitcast sees the same bits as another type. A 32-bit element is two of f16, along a last axis, with
// its low half first.
func Bitcast(x *ir.Node, dtype ir.DType) *ir.Node {
	x = primitive.Cast(x, x.DType)
	switch last := len(x.Shape) - 1; {
	case x.DType == ir.Bool || dtype == ir.Bool:
		ir.Refuse("a bool has no bits of its own: use cast")
	case x.DType == dtype:
		return x
	case dtype == ir.F16:
		words := ExpandDims(primitive.Bits(x), -1)
		return primitive.WithBits(primitive.RightShift.Of(words, halfShifts()), ir.F16)
	case x.DType == ir.F16:
		if last < 0 || x.Shape[last] != 2 {
			ir.Refuse("a %s takes two f16, so the last axis must have size 2, and the shape is %v", dtype, x.Shape)
		}
		halves := primitive.LeftShift.Of(primitive.Bits(x), halfShifts())
		words := primitive.BitwiseOr.Of(primitive.Part(halves, last, 0, 1), primitive.Part(halves, last, 1, 1))
		return primitive.WithBits(primitive.Reshape(words, x.Shape[:last]), dtype)
	}
	return primitive.WithBits(primitive.Bits(x), dtype)
}

// halfShifts is where each half of a word starts.
func halfShifts() *ir.Node {
	return primitive.Cast(primitive.Mul.Of(primitive.Counting(2), primitive.Int(16)), ir.U32)
}
