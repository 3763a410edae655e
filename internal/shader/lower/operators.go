package lower

import (
	"fmt"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// byKind holds an operation's form for each kind of number. A bool takes the unsigned one.
type byKind struct{ signed, unsigned, float flat.Op }

func (forms byKind) of(kind typed.Kind) flat.Op {
	switch kind {
	case typed.I32:
		return forms.signed
	case typed.F32, typed.F16:
		return forms.float
	default:
		return forms.unsigned
	}
}

var (
	sum      = byKind{flat.Add, flat.Add, flat.FAdd}
	product  = byKind{flat.Mul, flat.Mul, flat.FMul}
	least    = byKind{flat.MinS, flat.MinU, flat.FMin}
	greatest = byKind{flat.MaxS, flat.MaxU, flat.FMax}
	less     = byKind{flat.LtS, flat.LtU, flat.FLt}
	atMost   = byKind{flat.LeS, flat.LeU, flat.FLe}
)

func (l *lowerer) unary(operator typed.Operator, x *flat.Value) *flat.Value {
	switch {
	case operator == "!":
		return l.Not(x)
	case operator == "~":
		return l.Op(flat.Xor, x, l.Int(-1))
	case x.Kind == flat.Float:
		return l.Op(flat.FNeg, x)
	default:
		return l.Op(flat.Sub, l.Int(0), x)
	}
}

func (l *lowerer) binary(operator typed.Operator, left, right typedScalars) []*flat.Value {
	kind := left.t.Scalar()
	hasMatrix := left.t.Kind == typed.Matrix || right.t.Kind == typed.Matrix
	if operator == "*" && hasMatrix && !left.t.IsScalar() && !right.t.IsScalar() {
		return l.rounded(kind, l.matrixProduct(left, right))
	}
	return l.rounded(kind, each(max(len(left.scalars), len(right.scalars)), func(i int) *flat.Value {
		return l.operate(operator, kind, left.at(i), right.at(i))
	}))
}

// matrixProduct takes a vector as a row on the left, and as a column on the right.
func (l *lowerer) matrixProduct(left, right typedScalars) []*flat.Value {
	inner := left.t.Count
	rows, columns := len(left.scalars)/inner, len(right.scalars)/inner
	return each(rows*columns, func(i int) *flat.Value {
		row := each(inner, func(k int) *flat.Value { return left.scalars[k*rows+i%rows] })
		return l.dot(typed.F32, row, right.scalars[i/rows*inner:][:inner])
	})
}

func (l *lowerer) dot(kind typed.Kind, x, y []*flat.Value) *flat.Value {
	return l.reduce(sum.of(kind), l.zip(product.of(kind), x, y))
}

func (l *lowerer) reduce(op flat.Op, values []*flat.Value) *flat.Value {
	total := values[0]
	for _, v := range values[1:] {
		total = l.Op(op, total, v)
	}
	return total
}

func (l *lowerer) operate(operator typed.Operator, kind typed.Kind, x, y *flat.Value) *flat.Value {
	switch operator {
	case "+":
		return l.Op(sum.of(kind), x, y)
	case "-":
		return l.Op(byKind{flat.Sub, flat.Sub, flat.FSub}.of(kind), x, y)
	case "*":
		return l.Op(product.of(kind), x, y)
	case "/":
		if x.Kind == flat.Float {
			return l.div(x, y)
		}
		return l.divide(flat.DivU, kind, x, y, l.Op(flat.Xor, x, y))
	case "%":
		if x.Kind == flat.Float {
			return l.sub(x, l.mul(y, l.Op(flat.Trunc, l.div(x, y))))
		}
		return l.divide(flat.RemU, kind, x, y, x)
	case "&":
		return l.Op(flat.And, x, y)
	case "|":
		return l.Op(flat.Or, x, y)
	case "^":
		return l.Op(flat.Xor, x, y)
	case "<<":
		return l.Op(flat.Shl, x, y)
	case ">>":
		return l.Op(byKind{signed: flat.ShrS, unsigned: flat.ShrU}.of(kind), x, y)
	default:
		return l.compare(operator, kind, x, y)
	}
}

func (l *lowerer) compare(operator typed.Operator, kind typed.Kind, x, y *flat.Value) *flat.Value {
	switch operator {
	case "==":
		return l.Op(byKind{flat.Eq, flat.Eq, flat.FEq}.of(kind), x, y)
	case "!=":
		return l.Op(byKind{flat.Ne, flat.Ne, flat.FNe}.of(kind), x, y)
	case "<":
		return l.Op(less.of(kind), x, y)
	case ">":
		return l.Op(less.of(kind), y, x)
	case "<=":
		return l.Op(atMost.of(kind), x, y)
	case ">=":
		return l.Op(atMost.of(kind), y, x)
	default:
		panic(fmt.Errorf("the operator %s cannot be lowered", string(operator)))
	}
}

// divide works on the sizes of signed numbers, and gives the result the sign of like. In WGSL,
// dividing by 0 is dividing by 1.
func (l *lowerer) divide(op flat.Op, kind typed.Kind, x, y, like *flat.Value) *flat.Value {
	if kind == typed.U32 {
		return l.Op(op, x, l.Op(flat.MaxU, y, l.Int(1)))
	}
	size := l.divide(op, typed.U32, l.absolute(x), l.absolute(y), nil)
	sign := l.Op(flat.ShrS, like, l.Int(31))
	return l.Op(flat.Sub, l.Op(flat.Xor, size, sign), sign)
}

func (l *lowerer) absolute(x *flat.Value) *flat.Value { return l.Op(flat.MaxS, x, l.unary("-", x)) }

// The greatest floats that fit the integers, at which a conversion stops.
const (
	greatestSigned   = 0x1.fffffep30
	greatestUnsigned = 0x1.fffffep31
)

func (l *lowerer) convert(x *flat.Value, from, to typed.Kind) *flat.Value {
	target := kindOf(to)
	switch {
	case from == to:
		return x
	case to == typed.Bool:
		return l.compare("!=", from, x, l.Const(x.Kind, false, 0))
	case from == typed.Bool && target == flat.Float:
		return l.Op(flat.Select, x, l.Float(1), l.Float(0))
	case from == typed.Bool:
		return l.Op(flat.Select, x, l.Int(1), l.Int(0))
	case x.Kind == flat.Float && to == typed.I32:
		return l.Op(flat.SOfFloat, l.Op(flat.FMin, x, l.Float(greatestSigned)))
	case x.Kind == flat.Float && to == typed.U32:
		return l.Op(flat.UOfFloat, l.Op(flat.FMin, x, l.Float(greatestUnsigned)))
	case x.Kind == flat.Int && target == flat.Float:
		x = l.Op(byKind{signed: flat.FloatOfS, unsigned: flat.FloatOfU}.of(from), x)
	}
	if to == typed.F16 {
		return l.toHalf(x)
	}
	return x
}

func (l *lowerer) bitcast(x typedScalars, to *typed.Type) []*flat.Value {
	var words []*flat.Value
	switch x.t.Scalar() {
	case to.Scalar():
		return x.scalars
	case typed.F16:
		words = each(len(x.scalars)/2, func(i int) *flat.Value { return l.packHalves(x.scalars[2*i:]) })
	case typed.F32:
		words = each(len(x.scalars), func(i int) *flat.Value { return l.Op(flat.AsInt, x.scalars[i]) })
	default:
		words = x.scalars
	}
	switch to.Scalar() {
	case typed.F16:
		return each(2*len(words), func(i int) *flat.Value { return l.halfWithBits(l.shiftRight(words[i/2], 16*(i%2))) })
	case typed.F32:
		return each(len(words), func(i int) *flat.Value { return l.Op(flat.AsFloat, words[i]) })
	default:
		return words
	}
}
