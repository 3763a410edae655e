package primitive

import "example.com/weft/internal/tensor/ir"

// Full repeats a value, which the type must be able to hold.
func Full(shape []int, value float64, dtype ir.DType) *ir.Node {
	return typed(&ir.Constant{Value: value}, ir.TypeOf(dtype, shape))
}

// Int is a plain number.
func Int(value int) *ir.Node { return ir.Number(float64(value)) }

// typed repeats a number, which the type must be able to hold.
func typed(c *ir.Constant, t ir.Type) *ir.Node {
	checkHolds(c, t.DType)
	return ir.New(c, t)
}

func checkHolds(c *ir.Constant, dtype ir.DType) {
	if f := dtype.Format(); !f.Float && dtype != ir.Bool && !c.IsWholeWithin(f.Least, f.Greatest) {
		ir.Refuse("%s cannot hold %s: cast the tensor first", dtype, ir.Digits(c.Value))
	}
}

// Coerce is Cast for an operand that is converted without being asked: a plain number must fit.
func Coerce(x *ir.Node, dtype ir.DType) *ir.Node {
	if x.Weak {
		return typed(x.Constant(), x.As(dtype))
	}
	return Cast(x, dtype)
}
