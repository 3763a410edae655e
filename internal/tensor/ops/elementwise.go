package ops

import (
	"math"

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

// roundedFor rounds a plain number that is compared with integers, which would otherwise become f32
// and lose their last digits.
func roundedFor(integers, x *ir.Node, round func(float64) float64) *ir.Node {
	value, ok := plainValue(x)
	if !ok || integers.DType.IsFloat() || value == math.Trunc(value) || !integers.DType.Holds(round(value)) {
		return x
	}
	return ir.Number(round(value))
}

// Less is a < b.
func Less(a, b *ir.Node) *ir.Node {
	return primitive.Less.Of(roundedFor(b, a, math.Floor), roundedFor(a, b, math.Ceil))
}

// LessEqual is a <= b.
func LessEqual(a, b *ir.Node) *ir.Node {
	return primitive.LessEqual.Of(roundedFor(b, a, math.Ceil), roundedFor(a, b, math.Floor))
}

// Greater is a > b.
func Greater(a, b *ir.Node) *ir.Node { return Less(b, a) }

// GreaterEqual is a >= b.
func GreaterEqual(a, b *ir.Node) *ir.Node { return LessEqual(b, a) }

// Equal is a == b.
func Equal(a, b *ir.Node) *ir.Node {
	if b.Weak && !a.DType.IsFloat() && !b.Constant().IsWhole() {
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

// Gelu is x times the normal distribution function of x.
func Gelu(x *ir.Node) *ir.Node { return primitive.Mul.Of(x, primitive.NormalCDF.Of(x)) }
