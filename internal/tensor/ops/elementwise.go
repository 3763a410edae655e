package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// plainValue returns x's value if it is a plain number that no replay changes.
func plainValue(x *ir.Node) (value float64, ok bool) {
	if !x.Weak || x.Constant().Argument != nil {
		return 0, false
	}
	return x.Constant().Value, true
}

// Pow raises to a power. The commonest one is far less code than the general case.
func Pow(base, exponent *ir.Node) *ir.Node {
	if value, ok := plainValue(exponent); ok && value == 2 {
		return primitive.Square(base)
	}
	return primitive.Pow.Of(base, exponent)
}

// isFractionFor reports whether x is a plain number that is not whole, and meets integers. Compared as
// f32, those would lose their last digits.
func isFractionFor(integers, x *ir.Node) bool {
	return x.Weak && (integers.DType == ir.I32 || integers.DType == ir.U32) && !x.Constant().IsWhole()
}

// ordered applies Less or LessEqual. A fraction is cut to the type of the integers that it meets, and
// its sign then decides a tie.
func ordered(compare primitive.Function, a, b *ir.Node) *ir.Node {
	var fraction, tie *ir.Node
	switch zero := primitive.Int(0); {
	case isFractionFor(a, b):
		fraction, tie, b = b, compare.Of(zero, b), primitive.Cast(b, a.DType)
	case isFractionFor(b, a):
		fraction, tie, a = a, compare.Of(a, zero), primitive.Cast(a, b.DType)
	default:
		return compare.Of(a, b)
	}
	holds := primitive.Where.Of(primitive.Equal.Of(a, b), tie, compare.Of(a, b))
	return primitive.LogicalAnd.Of(holds, primitive.LogicalNot.Of(primitive.IsNaN.Of(fraction)))
}

// Less is a < b.
func Less(a, b *ir.Node) *ir.Node { return ordered(primitive.Less, a, b) }

// LessEqual is a <= b.
func LessEqual(a, b *ir.Node) *ir.Node { return ordered(primitive.LessEqual, a, b) }

// Greater is a > b.
func Greater(a, b *ir.Node) *ir.Node { return Less(b, a) }

// GreaterEqual is a >= b.
func GreaterEqual(a, b *ir.Node) *ir.Node { return LessEqual(b, a) }

// Equal is a == b.
func Equal(a, b *ir.Node) *ir.Node {
	if a.Weak {
		a, b = b, a
	}
	if isFractionFor(a, b) {
		return primitive.Full(a.Shape, 0, ir.Bool)
	}
	return primitive.Equal.Of(a, b)
}

// NotEqual is a != b.
func NotEqual(a, b *ir.Node) *ir.Node { return primitive.LogicalNot.Of(Equal(a, b)) }

// Clip keeps values from low to high.
func Clip(x, low, high *ir.Node) *ir.Node {
	return primitive.Minimum.Of(primitive.Maximum.Of(x, low), high)
}

// Reciprocal is 1 / x.
func Reciprocal(x *ir.Node) *ir.Node { return primitive.Div.Of(primitive.Int(1), x) }

// Rsqrt is 1 over the square root.
func Rsqrt(x *ir.Node) *ir.Node { return Reciprocal(primitive.Sqrt.Of(x)) }
