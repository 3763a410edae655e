package primitive

import (
	"math"
	"slices"

	"example.com/weft/internal/tensor/ir"
)

// Gradient implements [ir.Differentiable]. Slopes are applied with times and over, so that a value
// which was masked out adds nothing, even where it is NaN.
func (f Function) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	g := of[0]
	switch f {
	case FloorDivide, Sign, Floor, Ceil, Round, Trunc, share:
		return nil
	case Pinned:
		return g
	case Where:
		// The condition is a bool, and is never asked for.
		if input == 1 {
			return Where.Of(n.Inputs[0], g, Int(0))
		}
		return Where.Of(n.Inputs[0], Int(0), g)
	}
	if len(n.Inputs) == 1 {
		return f.unaryGradient(n.Inputs[0], n, g)
	}
	return f.binaryGradient(n.Inputs[0], n.Inputs[1], n, g, input == 0)
}

// IsLinear reports whether a node of the function is linear in those of its inputs that are on a trace.
func (f Function) IsLinear(n *ir.Node, trace *ir.Trace) bool {
	switch f {
	case Add, Sub, Negative, Where, Pinned:
		return true
	case Mul, times:
		return !n.Inputs[0].In(trace) || !n.Inputs[1].In(trace)
	case Div, over:
		return !n.Inputs[1].In(trace)
	case IsNaN, IsInf, IsFinite:
		// These are the same for all finite values.
		return true
	}
	return !slices.ContainsFunc(n.Inputs, func(in *ir.Node) bool { return in.In(trace) })
}

// unaryGradient takes y = f(x), and y's gradient.
func (f Function) unaryGradient(x, y, g *ir.Node) *ir.Node {
	switch f {
	case Negative:
		return Negative.Of(g)
	case Abs:
		return times.Of(g, Sign.Of(x))
	case Relu:
		return Where.Of(Less.Of(Int(0), x), g, Int(0))
	case Sigmoid:
		return times.Of(g, Mul.Of(y, Sub.Of(Int(1), y)))
	case Softplus:
		return times.Of(g, Sigmoid.Of(x))
	case Sqrt:
		return over.Of(g, Add.Of(y, y))
	case Exp:
		return times.Of(g, y)
	case Exp2:
		return times.Of(g, Mul.Of(y, ir.Number(math.Ln2)))
	case Expm1:
		return times.Of(g, Exp.Of(x))
	case Log:
		return over.Of(g, x)
	case Log2:
		return over.Of(Mul.Of(g, ir.Number(math.Log2E)), x)
	case Log10:
		return over.Of(Mul.Of(g, ir.Number(math.Log10E)), x)
	case Log1p:
		return over.Of(g, Add.Of(x, Int(1)))
	case Sin:
		return times.Of(g, Cos.Of(x))
	case Cos:
		return times.Of(g, Negative.Of(Sin.Of(x)))
	case Tan:
		return times.Of(g, Add.Of(Square(y), Int(1)))
	case Arcsin:
		return over.Of(g, Sqrt.Of(Sub.Of(Int(1), Square(x))))
	case Arccos:
		return over.Of(Negative.Of(g), Sqrt.Of(Sub.Of(Int(1), Square(x))))
	case Arctan:
		return over.Of(g, Add.Of(Square(x), Int(1)))
	case Sinh:
		return times.Of(g, Cosh.Of(x))
	case Cosh:
		return times.Of(g, Sinh.Of(x))
	case Tanh:
		return times.Of(g, Sub.Of(Int(1), Square(y)))
	case Arcsinh:
		return over.Of(g, Sqrt.Of(Add.Of(Square(x), Int(1))))
	case Arccosh:
		return over.Of(g, Sqrt.Of(Sub.Of(Square(x), Int(1))))
	case Arctanh:
		return over.Of(g, Sub.Of(Int(1), Square(x)))
	case Erf:
		return times.Of(g, Mul.Of(Exp.Of(Negative.Of(Square(x))), ir.Number(2/math.SqrtPi)))
	case NormalCDF:
		return times.Of(g, Mul.Of(Exp.Of(Mul.Of(Square(x), ir.Number(-0.5))), ir.Number(1/(math.Sqrt2*math.SqrtPi))))
	}
	panic("primitive: " + f.Name() + " has no gradient")
}

// binaryGradient takes y = f(a, b), and y's gradient. It returns that of a, or else of b.
func (f Function) binaryGradient(a, b, y, g *ir.Node, ofA bool) *ir.Node {
	own, other := a, b
	if !ofA {
		own, other = b, a
	}
	switch f {
	case Add:
		return g
	case Mul:
		return times.Of(g, other)
	case times:
		if ofA {
			return times.Of(g, b)
		}
		// What a masks out stays masked in a forward derivative, which is this one.
		return times.Of(Where.Of(Equal.Of(a, Int(0)), Int(0), g), a)
	case Maximum:
		return times.Of(share.Of(own, other), g)
	case Minimum:
		return times.Of(share.Of(other, own), g)
	case Sub:
		if ofA {
			return g
		}
		return Negative.Of(g)
	case Div, over:
		if ofA {
			return over.Of(g, b)
		}
		return Negative.Of(over.Of(times.Of(g, y), b))
	case Mod:
		if ofA {
			return g
		}
		return Negative.Of(times.Of(g, FloorDivide.Of(a, b)))
	case Pow:
		if ofA {
			return times.Of(g, Mul.Of(b, Pow.Of(a, Where.Of(Equal.Of(b, Int(0)), Int(1), Sub.Of(b, Int(1))))))
		}
		return times.Of(g, Mul.Of(y, Log.Of(Where.Of(Equal.Of(a, Int(0)), Int(1), a))))
	case Arctan2:
		gradient := over.Of(times.Of(g, other), Add.Of(Square(a), Square(b)))
		if ofA {
			return gradient
		}
		return Negative.Of(gradient)
	}
	panic("primitive: " + f.Name() + " has no gradient")
}

// Square is x * x.
func Square(x *ir.Node) *ir.Node { return Mul.Of(x, x) }
