package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// foldUnary computes on the CPU the functions that shapes are made with, and returns nil for the others.
func foldUnary(f primitive.Function, x *Value) *Value {
	var onFloats func(float64) float64
	onIntegers := func(n int) int { return n }
	switch f {
	case primitive.Abs:
		onFloats, onIntegers = math.Abs, func(n int) int { return max(n, -n) }
	case primitive.Negative:
		onFloats, onIntegers = func(v float64) float64 { return -v }, func(n int) int { return -n }
	case primitive.Sign:
		onFloats, onIntegers = signOf, func(n int) int { return min(max(n, -1), 1) }
	case primitive.Relu:
		onFloats, onIntegers = func(v float64) float64 { return max(v, 0) }, func(n int) int { return max(n, 0) }
	case primitive.LogicalNot:
		onIntegers = func(n int) int { return truth(n == 0) }
	case primitive.Floor:
		onFloats = math.Floor
	case primitive.Ceil:
		onFloats = math.Ceil
	case primitive.Round:
		onFloats = math.RoundToEven
	case primitive.Sqrt:
		onFloats, onIntegers = math.Sqrt, nil
	case primitive.Log:
		onFloats, onIntegers = math.Log, nil
	case primitive.Exp:
		onFloats, onIntegers = math.Exp, nil
	default:
		return nil
	}
	switch {
	case isFloat(x.Type) && onFloats != nil:
		return known(x.Type, x.Shape, func(i int) int { return fromFloat(x.Type, onFloats(x.float(i))) })
	case !isFloat(x.Type) && onIntegers != nil:
		return known(x.Type, x.Shape, func(i int) int { return wrapNumber(x.Type, onIntegers(x.numbers[i])) })
	}
	return nil
}

func signOf(value float64) float64 {
	if value == 0 || math.IsNaN(value) {
		return value
	}
	return math.Copysign(1, value)
}

// foldBinary takes values of one shape, and gives type t. truncates gives a remainder the sign of a.
func foldBinary(f primitive.Function, t onnx.Type, a, b *Value, truncates bool) *Value {
	return known(t, a.Shape, func(i int) int {
		if isFloat(a.Type) || isFloat(b.Type) {
			return fromFloat(t, foldFloats(f, a.float(i), b.float(i), truncates))
		}
		return wrapNumber(t, foldIntegers(f, a.numbers[i], b.numbers[i], truncates))
	})
}

func foldFloats(f primitive.Function, a, b float64, truncates bool) float64 {
	switch f {
	case primitive.Add:
		return a + b
	case primitive.Sub:
		return a - b
	case primitive.Mul:
		return a * b
	case primitive.Div:
		return a / b
	case primitive.Pow:
		return math.Pow(a, b)
	case primitive.Mod:
		left := math.Mod(a, b)
		if !truncates && left != 0 && left < 0 != (b < 0) {
			left += b
		}
		return left
	case primitive.Maximum:
		return max(a, b)
	case primitive.Minimum:
		return min(a, b)
	case primitive.Equal:
		return float64(truth(a == b))
	case primitive.Less:
		return float64(truth(a < b))
	case primitive.LessEqual:
		return float64(truth(a <= b))
	}
	ir.Refuse("%s takes integers or bool, not %s", f.Name(), "floats")
	return 0
}

func foldIntegers(f primitive.Function, a, b int, truncates bool) int {
	if b == 0 && (f == primitive.Div || f == primitive.Mod) {
		ir.Refuse("it divides an integer by zero")
	}
	switch f {
	case primitive.Add:
		return a + b
	case primitive.Sub:
		return a - b
	case primitive.Mul:
		return a * b
	case primitive.Div:
		return a / b
	case primitive.Pow:
		return integerPower(a, b)
	case primitive.Mod:
		left := a % b
		if !truncates && left != 0 && left < 0 != (b < 0) {
			left += b
		}
		return left
	case primitive.Maximum:
		return max(a, b)
	case primitive.Minimum:
		return min(a, b)
	case primitive.Equal:
		return truth(a == b)
	case primitive.Less:
		return truth(a < b)
	case primitive.LessEqual:
		return truth(a <= b)
	case primitive.LogicalAnd, primitive.BitwiseAnd:
		return a & b
	case primitive.LogicalOr, primitive.BitwiseOr:
		return a | b
	case primitive.LogicalXor, primitive.BitwiseXor:
		return a ^ b
	case primitive.LeftShift:
		return a << uint(b)
	case primitive.RightShift:
		return a >> uint(b)
	}
	panic("no folding for " + f.Name())
}

func integerPower(base, exponent int) int {
	if exponent < 0 && base != 1 && base != -1 {
		return 0
	}
	power := 1
	for bits := uint(exponent); bits > 0; bits >>= 1 {
		if bits&1 == 1 {
			power *= base
		}
		base *= base
	}
	return power
}
