package lower

import (
	"fmt"
	"slices"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// typedScalars is a value that holds no array, with its type.
type typedScalars struct {
	t       *typed.Type
	scalars []*flat.Value
}

// at lets a scalar stand for each component of a vector.
func (v typedScalars) at(i int) *flat.Value { return v.scalars[min(i, len(v.scalars)-1)] }

func (l *lowerer) typedScalars(e typed.Expression) typedScalars {
	return typedScalars{e.Info().Type, l.expression(e).scalars}
}

func (l *lowerer) one(e typed.Expression) *flat.Value { return l.expression(e).scalars[0] }

func (l *lowerer) operands(list []typed.Expression) []operand {
	operands := make([]operand, len(list))
	for i, e := range list {
		operands[i] = l.expression(e)
	}
	return operands
}

func (l *lowerer) expression(e typed.Expression) operand {
	l.spend()
	l.expressionDepth++
	result := l.evaluate(e)
	l.expressionDepth--
	return result
}

func (l *lowerer) evaluate(e typed.Expression) operand {
	switch e := e.(type) {
	case *typed.Constant:
		return l.constant(e)
	case *typed.Name:
		return l.values[e.Value]
	case *typed.Address:
		return operand{place: l.variables[e.Variable]}
	case *typed.Load:
		return l.load(l.expression(e.Pointer).place, e.Position)
	case *typed.Index:
		return l.indexed(e)
	case *typed.Field:
		base := l.expression(e.Base)
		if base.place != nil {
			return l.part(l.field(base.place, e.Member), &e.Node)
		}
		return operand{scalars: base.scalars[scalarsBefore(e.Base.Info().Type, e.Member):][:e.Type.Scalars()]}
	case *typed.Swizzle:
		base := l.expression(e.Base).scalars
		return operand{scalars: each(len(e.Components), func(i int) *flat.Value { return base[e.Components[i]] })}
	case *typed.Unary:
		x := l.expression(e.Operand).scalars
		return operand{scalars: each(len(x), func(i int) *flat.Value { return l.unary(e.Operator, x[i]) })}
	case *typed.Binary:
		if e.Operator == "&&" || e.Operator == "||" {
			return scalar(l.shortCircuit(e))
		}
		left := l.typedScalars(e.Left)
		return operand{scalars: l.binary(e.Operator, left, l.typedScalars(e.Right))}
	case *typed.Construct:
		return l.construct(e)
	case *typed.Convert:
		x := l.typedScalars(e.Operand)
		return operand{scalars: each(len(x.scalars), func(i int) *flat.Value { return l.convert(x.at(i), x.t.Scalar(), e.Type.Scalar()) })}
	case *typed.Bitcast:
		return operand{scalars: l.bitcast(l.typedScalars(e.Operand), e.Type)}
	case *typed.Call:
		return l.inline(e.Function, l.operands(e.Arguments))
	case *typed.Builtin:
		return l.builtin(e)
	default:
		panic(fmt.Errorf("the expression at line %d cannot be lowered", e.Info().Position.Line))
	}
}

// part is the result of indexing a pointer, or a value that holds an array.
func (l *lowerer) part(p *place, e *typed.Node) operand {
	if e.Type.Kind == typed.Pointer {
		return operand{place: p}
	}
	return l.valueAt(p, e.Position)
}

func (l *lowerer) indexed(e *typed.Index) operand {
	base := l.expression(e.Base)
	index := l.one(e.Index)
	if base.place != nil {
		return l.part(l.index(base.place, index, e), &e.Node)
	}
	t, size := e.Base.Info().Type, e.Type.Scalars()
	if fixed, isFixed := index.Constant(); isFixed && int64(fixed) < int64(t.Count) {
		return operand{scalars: base.scalars[int(fixed)*size:][:size]}
	}
	held := l.holding(t, base)
	held.path = "a vector"
	if t.Kind == typed.Matrix {
		held.path = "a matrix"
	}
	return l.valueAt(l.index(held, index, e), e.Position)
}

func (l *lowerer) construct(e *typed.Construct) operand {
	arguments := l.operands(e.Arguments)
	if holds(e.Type, typed.Array) {
		p := l.allocate(e.Type)
		for i, argument := range arguments {
			if e.Type.Kind == typed.Struct {
				l.store(l.field(p, i), argument, e.Position)
			} else {
				l.store(l.element(p, l.Int(i)), argument, e.Position)
			}
		}
		return operand{place: p}
	}
	var scalars []*flat.Value
	for _, argument := range arguments {
		scalars = append(scalars, argument.scalars...)
	}
	if len(scalars) == 1 {
		scalars = slices.Repeat(scalars, e.Type.Scalars())
	}
	return operand{scalars: scalars}
}

func (l *lowerer) shortCircuit(e *typed.Binary) *flat.Value {
	left, op := l.one(e.Left), flat.And
	if e.Operator == "||" {
		op = flat.Or
	}
	if l.isCheapAndHarmless(e.Right) {
		return l.Op(op, left, l.one(e.Right))
	}
	result, undecided := l.Declare(left), left
	if op == flat.Or {
		undecided = l.Not(left)
	}
	l.If(undecided, func() { l.Set(result, l.one(e.Right)) }, nil)
	return l.Get(result)
}

// isCheapAndHarmless reports whether evaluating an expression needlessly beats a branch.
func (l *lowerer) isCheapAndHarmless(e typed.Expression) bool {
	switch e := e.(type) {
	case *typed.Constant, *typed.Name, *typed.Address:
		return true
	case *typed.Load:
		return !l.Check && l.isCheapAndHarmless(e.Pointer)
	case *typed.Field:
		return l.isCheapAndHarmless(e.Base)
	case *typed.Index:
		_, isFixed := e.Index.(*typed.Constant)
		return isFixed && l.isCheapAndHarmless(e.Base)
	case *typed.Unary:
		return l.isCheapAndHarmless(e.Operand)
	case *typed.Convert:
		return l.isCheapAndHarmless(e.Operand)
	case *typed.Binary:
		return l.isCheapAndHarmless(e.Left) && l.isCheapAndHarmless(e.Right)
	default:
		return false
	}
}
