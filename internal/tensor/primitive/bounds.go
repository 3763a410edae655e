package primitive

import (
	"math"

	"example.com/weft/internal/tensor/ir"
)

// Bounds hold all the elements of a tensor of integers.
type Bounds struct{ Least, Greatest float64 }

// Within reports whether a type holds all of them.
func (b Bounds) Within(dtype ir.DType) bool { return dtype.Holds(b.Least) && dtype.Holds(b.Greatest) }

// Bounds gives those of the function's exact results, if it is one that can pass the range of a type.
func (f Function) Bounds(a, b Bounds) (result Bounds, known bool) {
	var exact func(a, b float64) float64
	switch {
	case f == Add:
		exact = func(a, b float64) float64 { return a + b }
	case f == Sub:
		exact = func(a, b float64) float64 { return a - b }
	case f == Mul:
		exact = func(a, b float64) float64 { return a * b }
	case f == LeftShift && b.Least >= 0:
		exact = func(a, b float64) float64 { return math.Ldexp(a, int(b)) }
	case f == Pow && a.Least >= 0 && b.Least >= 0:
		exact = math.Pow
	default:
		return result, false
	}
	// Each is monotonic in one operand while the other stands still, so the extremes are at corners.
	p, q, r, s := exact(a.Least, b.Least), exact(a.Least, b.Greatest), exact(a.Greatest, b.Least), exact(a.Greatest, b.Greatest)
	return Bounds{Least: min(p, q, r, s), Greatest: max(p, q, r, s)}, true
}

// BoundsOf finds those of integers that are made of counts and constants alone. It looks at a few nodes at most.
func BoundsOf(n *ir.Node) (bounds Bounds, known bool) {
	nodesLeft := 64
	return boundsOf(n, &nodesLeft)
}

func boundsOf(n *ir.Node, nodesLeft *int) (bounds Bounds, known bool) {
	if *nodesLeft--; *nodesLeft < 0 || n.DType.IsFloat() || n.Memory != nil {
		return bounds, false
	}
	switch op := n.Op.(type) {
	case *ir.Constant:
		bounds, known = Bounds{op.Value, op.Value}, op.Argument == nil && op.Word == ir.WholeNumber
	case counting:
		bounds, known = Bounds{0, float64(n.Size - 1)}, true
	case reshape, *view, cast:
		bounds, known = boundsOf(n.Inputs[0], nodesLeft)
	case Function:
		if len(n.Inputs) == 2 {
			a, hasA := boundsOf(n.Inputs[0], nodesLeft)
			b, hasB := boundsOf(n.Inputs[1], nodesLeft)
			if hasA && hasB {
				bounds, known = op.Bounds(a, b)
			}
		}
	}
	// What has wrapped may be anywhere.
	return bounds, known && bounds.Within(n.DType)
}
