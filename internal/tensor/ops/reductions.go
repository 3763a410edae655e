package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Each reduction works over some axes, where nil means all, and may keep those with size 1.

// Sum adds up.
func Sum(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return likeSummed(primitive.Sum.Over(summable(x), axes, keepDims), x)
}

// Prod multiplies.
func Prod(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return likeSummed(primitive.Product.Over(summable(x), axes, keepDims), x)
}

// countAlong is the number of elements that go into each result.
func countAlong(x *ir.Node, axes []int) int {
	count := 1
	for axis, chosen := range x.Axes(axes) {
		if chosen {
			count *= x.Shape[axis]
		}
	}
	return count
}

// Mean averages.
func Mean(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	sum := primitive.Sum.Over(primitive.Cast(x, ir.F32), axes, keepDims)
	return likeFloat(primitive.Div.Of(sum, primitive.Int(countAlong(x, axes))), x)
}

// reversed turns the order of values round, and keeps NaN.
func reversed(x *ir.Node) *ir.Node {
	if x.DType.IsFloat() {
		return primitive.Negative.Of(x)
	}
	return primitive.BitwiseNot.Of(x)
}

// Max takes the greatest value, or NaN.
func Max(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return primitive.Max.Over(x, axes, keepDims)
}

// Min takes the least value, or NaN.
func Min(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return reversed(Max(reversed(x), axes, keepDims))
}

// ArgMax gives the first place of Max, as a flat index within the axes.
func ArgMax(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return primitive.ArgMax.Over(x, axes, keepDims)
}

// ArgMin gives the first place of Min.
func ArgMin(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return ArgMax(reversed(x), axes, keepDims)
}

// Any reports whether some value is true.
func Any(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return primitive.Cast(Sum(primitive.Cast(x, ir.Bool), axes, keepDims), ir.Bool)
}

// All reports whether every value is true.
func All(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return primitive.LogicalNot.Of(Any(primitive.LogicalNot.Of(x), axes, keepDims))
}

// LogSumExp is the logarithm of the sum of exponentials, without overflow.
func LogSumExp(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	grouped, grouping, shape := primitive.Grouped(primitive.Cast(x, ir.F32), axes, keepDims)
	top, sum := primitive.Exponentials(grouped, grouping)
	return likeFloat(primitive.Reshape(primitive.Add.Of(primitive.Log.Of(sum), top), shape), x)
}

// Variance is the mean squared deviation, with ddof taken off the count.
func Variance(x *ir.Node, axes []int, ddof int, keepDims bool) *ir.Node {
	grouped, grouping, shape := primitive.Grouped(differences(x, axes), axes, keepDims)
	_, squares := primitive.Deviations(grouped, grouping)
	return likeFloat(primitive.Div.Of(primitive.Reshape(squares, shape), primitive.Int(max(grouping.Length-ddof, 0))), x)
}

// differences returns x as f32, for an operation that depends only on its differences along axes.
// Integers are taken from their greatest first, so that large ones keep their last digits.
func differences(x *ir.Node, axes []int) *ir.Node {
	if x.DType != ir.I32 && x.DType != ir.U32 || x.Size == 0 {
		return primitive.Cast(x, ir.F32)
	}
	gap := primitive.Cast(primitive.Sub.Of(Max(x, axes, true), x), ir.U32)
	return primitive.Negative.Of(primitive.Cast(gap, ir.F32))
}

// alongAxes applies f, which keeps its argument's shape, to x's differences with some axes seen as one.
func alongAxes(x *ir.Node, axes []int, f func(*ir.Node, primitive.Grouping) *ir.Node) *ir.Node {
	order, grouping := primitive.Group(x.Shape, x.Axes(axes))
	x = differences(x, axes)
	if order == nil {
		return f(x, grouping)
	}
	back := make([]int, len(order))
	for axis, from := range order {
		back[from] = axis
	}
	return primitive.Transpose(f(primitive.Transpose(x, order), grouping), back)
}

// Softmax makes the elements along axes positive, with a sum of 1.
func Softmax(x *ir.Node, axes []int) *ir.Node {
	return likeFloat(alongAxes(x, axes, primitive.Softmax), x)
}

// LogSoftmax is the logarithm of Softmax, without its underflow.
func LogSoftmax(x *ir.Node, axes []int) *ir.Node {
	return likeFloat(alongAxes(x, axes, primitive.LogSoftmax), x)
}

// LayerNorm gives the elements along axes a mean of 0 and a variance of 1.
func LayerNorm(x *ir.Node, axes []int, epsilon float64) *ir.Node {
	if !(epsilon >= 0) {
		ir.Refuse("epsilon must be 0 or more, not %v", epsilon)
	}
	normalized := alongAxes(x, axes, func(x *ir.Node, g primitive.Grouping) *ir.Node {
		return primitive.LayerNorm(x, g, epsilon)
	})
	return likeFloat(normalized, x)
}
