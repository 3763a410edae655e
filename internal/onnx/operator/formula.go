package operator

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// These short names keep formulas readable.

func number[T int | float64](value T) *ir.Node { return ir.Number(float64(value)) }

func add(a, b *ir.Node) *ir.Node                 { return primitive.Add.Of(a, b) }
func sub(a, b *ir.Node) *ir.Node                 { return primitive.Sub.Of(a, b) }
func mul(a, b *ir.Node) *ir.Node                 { return primitive.Mul.Of(a, b) }
func div(a, b *ir.Node) *ir.Node                 { return primitive.Div.Of(a, b) }
func minimum(a, b *ir.Node) *ir.Node             { return primitive.Minimum.Of(a, b) }
func maximum(a, b *ir.Node) *ir.Node             { return primitive.Maximum.Of(a, b) }
func less(a, b *ir.Node) *ir.Node                { return primitive.Less.Of(a, b) }
func lessEqual(a, b *ir.Node) *ir.Node           { return primitive.LessEqual.Of(a, b) }
func equal(a, b *ir.Node) *ir.Node               { return primitive.Equal.Of(a, b) }
func both(a, b *ir.Node) *ir.Node                { return primitive.LogicalAnd.Of(a, b) }
func where(condition, yes, no *ir.Node) *ir.Node { return primitive.Where.Of(condition, yes, no) }
func abs(x *ir.Node) *ir.Node                    { return primitive.Abs.Of(x) }
func asF32(x *ir.Node) *ir.Node                  { return primitive.Cast(x, ir.F32) }
func asI32(x *ir.Node) *ir.Node                  { return primitive.Cast(x, ir.I32) }

func clamp[T int | float64](x *ir.Node, low, high T) *ir.Node {
	return ops.Clip(x, number(low), number(high))
}

// shaped reshapes. One size may be -1.
func shaped(x *ir.Node, shape ...int) *ir.Node { return ops.Reshape(x, shape) }

func permuted(x *ir.Node, axes ...int) *ir.Node { return ops.Transpose(x, axes) }

// times multiplies by a number, unless that is 1.
func times(x *ir.Node, factor float64) *ir.Node {
	if factor == 1 {
		return x
	}
	return mul(x, number(factor))
}

// along shapes a list so that it broadcasts along one of rank axes.
func along(x *ir.Node, axis, rank int) *ir.Node {
	return primitive.Reshape(x, ir.Join([]int{x.Size}, ir.Ones(rank-axis-1)))
}

// places counts along one of rank axes.
func places(count, axis, rank int) *ir.Node { return along(primitive.Counting(count), axis, rank) }

// axesFrom lists the axes from first up to end. It is never nil, which would mean all.
func axesFrom(first, end int) []int {
	axes := []int{}
	for axis := first; axis < end; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

// movedAxis takes an axis to another place, and keeps the order of the others.
func movedAxis(x *ir.Node, from, to int) *ir.Node {
	from, to = x.Axis(from), x.Axis(to)
	others := ir.Replace(axesFrom(0, len(x.Shape)), from)
	return primitive.Transpose(x, ir.Join(others[:to], []int{from}, others[to:]))
}

func broadcastShape(a, b []int) []int {
	shape, fits := primitive.BroadcastShapes(a, b)
	if !fits {
		ir.Refuse("shapes %v and %v do not broadcast", a, b)
	}
	return shape
}
