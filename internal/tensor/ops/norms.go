package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Std is the square root of [Variance].
func Std(x *ir.Node, axes []int, ddof int, keepDims bool) *ir.Node {
	wide := x
	if x.DType == ir.F16 {
		// The variance may be too large for f16 where its root is not.
		wide = primitive.Cast(x, ir.F32)
	}
	return likeFloat(root(Variance(wide, axes, ddof, keepDims), 2), x)
}

// Norm is the vector norm of an order, over the elements of some axes.
func Norm(x *ir.Node, axes []int, order float64, keepDims bool) *ir.Node {
	wide := primitive.Cast(x, ir.F32)
	sizes := primitive.Abs.Of(wide)
	var norm *ir.Node
	switch {
	case math.IsNaN(order):
		ir.Refuse("the order of a norm cannot be NaN")
	case order == 0:
		norm = primitive.Cast(Sum(primitive.Cast(x, ir.Bool), axes, keepDims), ir.F32)
	case order == 1, math.IsInf(order, 1) && countAlong(x, axes) == 0:
		norm = Sum(sizes, axes, keepDims)
	case order == 2:
		norm = root(Sum(primitive.Square(wide), axes, keepDims), 2)
	case math.IsInf(order, 1):
		norm = Max(sizes, axes, keepDims)
	case math.IsInf(order, -1):
		norm = Min(sizes, axes, keepDims)
	default:
		norm = root(Sum(primitive.Pow.Of(sizes, ir.Number(order)), axes, keepDims), order)
	}
	return likeFloat(norm, x)
}

// root has a gradient of 0 at 0, where its slope is infinite: so a length of 0 gives no NaN.
func root(x *ir.Node, order float64) *ir.Node {
	result := primitive.Sqrt.Of(x)
	if order != 2 {
		result = primitive.Pow.Of(x, ir.Number(1/order))
	}
	if order < 0 {
		return result
	}
	return primitive.Where.Of(primitive.Equal.Of(x, primitive.Int(0)), primitive.Int(0), result)
}
