package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Cumsum gives running sums along an axis, or if that is [Absent] of all the elements in order.
func Cumsum(x *ir.Node, axis int) *ir.Node { return RunningSums(x, axis, false, false) }

// RunningSums is Cumsum that may leave each element out of its own sum, and may start from the end.
func RunningSums(x *ir.Node, axis int, exclusive, reverse bool) *ir.Node {
	if axis == Absent {
		x, axis = flat(x), 0
	}
	axis = x.Axis(axis)
	terms := summable(x)
	if reverse {
		terms = primitive.Reverse(terms, axis)
	}
	if exclusive {
		terms = primitive.Part(terms, axis, -1, x.Shape[axis])
	}
	sums := primitive.SwapAxes(primitive.Scan(primitive.SwapAxes(terms, axis, -1)), axis, -1)
	if reverse {
		sums = primitive.Reverse(sums, axis)
	}
	return likeSummed(sums, x)
}
