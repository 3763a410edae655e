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
	scan := primitive.Scan{Grouping: around(x, axis), Exclusive: exclusive, Reverse: reverse}
	return likeSummed(scan.Of(summable(x)), x)
}
