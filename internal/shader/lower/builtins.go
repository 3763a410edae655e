package lower

import (
	"math"
	"strings"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

func (l *lowerer) builtin(e *typed.Builtin) operand {
	operands := l.operands(e.Arguments)
	switch e.Name {
	case "workgroupBarrier":
		l.barrier(flat.Workgroup)
		return operand{}
	case "storageBarrier":
		l.barrier(flat.Buffer)
		return operand{}
	case "textureBarrier":
		l.barrier(flat.Table)
		return operand{}
	case "workgroupUniformLoad":
		l.barrier(flat.Workgroup)
		defer l.barrier(flat.Workgroup)
		return l.load(operands[0].place, e.Position)
	case "arrayLength":
		return scalar(l.length(operands[0].place))
	}
	if strings.HasPrefix(e.Name, "atomic") {
		return l.atomicFunction(e, operands)
	}
	args := make([]typedScalars, len(operands))
	for i, argument := range e.Arguments {
		args[i] = typedScalars{argument.Info().Type, operands[i].scalars}
	}
	result := l.numeric(e, args)
	if result == nil {
		l.lacks(e)
	}
	if e.Name != "select" && len(args) > 0 {
		result = l.rounded(args[0].t.Scalar(), result)
	}
	return operand{scalars: result}
}

func (l *lowerer) lacks(e *typed.Builtin) {
	panic(&typed.Error{Position: e.Position, Message: "the CPU device lacks the built-in function " + e.Name})
}

func (l *lowerer) barrier(space flat.Space) {
	l.Emit(flat.Value{Op: flat.Barrier, Bits: uint32(space)})
}

func (l *lowerer) atomicFunction(e *typed.Builtin, operands []operand) operand {
	p := operands[0].place
	signed := p.t.Scalar() == typed.I32
	var op flat.AtomicOp
	switch name := strings.TrimPrefix(e.Name, "atomic"); {
	case name == "Load":
		return scalar(l.atomic(flat.AtomicLoad, p, e.Position))
	case name == "CompareExchangeWeak":
		expected := operands[1].scalars[0]
		old := l.atomic(flat.AtomicCompareExchange, p, e.Position, operands[2].scalars[0], expected)
		return operand{scalars: []*flat.Value{old, l.Op(flat.Eq, old, expected)}}
	case name == "Store", name == "Exchange":
		op = flat.AtomicExchange
	case name == "Add":
		op = flat.AtomicAdd
	case name == "Sub":
		op = flat.AtomicSub
	case name == "And":
		op = flat.AtomicAnd
	case name == "Or":
		op = flat.AtomicOr
	case name == "Xor":
		op = flat.AtomicXor
	case name == "Min" && signed:
		op = flat.AtomicMinS
	case name == "Min":
		op = flat.AtomicMinU
	case name == "Max" && signed:
		op = flat.AtomicMaxS
	case name == "Max":
		op = flat.AtomicMaxU
	default:
		l.lacks(e)
	}
	return scalar(l.atomic(op, p, e.Position, operands[1].scalars[0]))
}

// numeric returns new scalars, or nil for a name that it does not know.
func (l *lowerer) numeric(e *typed.Builtin, args []typedScalars) []*flat.Value {
	if strings.HasPrefix(e.Name, "subgroup") || strings.HasPrefix(e.Name, "quad") {
		return l.subgroupFunction(e.Name, args)
	}
	if result := l.packing(e.Name, args); result != nil {
		return result
	}
	if result := l.vectorFunction(e.Name, args); result != nil {
		return result
	}
	result := each(len(args[0].scalars), func(i int) *flat.Value {
		components := each(len(args), func(argument int) *flat.Value { return args[argument].at(i) })
		return l.componentFunction(e.Name, args[0].t.Scalar(), components)
	})
	if result[0] == nil {
		return nil
	}
	return result
}

// componentFunction computes the functions that work on each component by itself.
func (l *lowerer) componentFunction(name string, kind typed.Kind, args []*flat.Value) *flat.Value {
	x := args[0]
	switch name {
	case "select":
		return l.pick(args[2], args[1], x)
	case "min":
		return l.Op(least.of(kind), x, args[1])
	case "max":
		return l.Op(greatest.of(kind), x, args[1])
	case "clamp":
		return l.Op(least.of(kind), l.Op(greatest.of(kind), x, args[1]), args[2])
	}
	switch {
	case x.Kind == flat.Float && len(args) == 1:
		return l.floatFunction(name, x)
	case x.Kind == flat.Float:
		return l.floatCombination(name, args)
	case name == "abs":
		if kind == typed.U32 {
			return x
		}
		return l.absolute(x)
	case name == "sign":
		return l.Op(flat.MinS, l.Op(flat.MaxS, x, l.Int(-1)), l.Int(1))
	default:
		return l.bitFunction(name, kind, args)
	}
}

func (l *lowerer) floatFunction(name string, x *flat.Value) *flat.Value {
	switch name {
	case "abs":
		return l.Op(flat.FAbs, x)
	case "ceil":
		return l.Op(flat.Ceil, x)
	case "floor":
		return l.Op(flat.Floor, x)
	case "round":
		return l.Op(flat.Nearest, x)
	case "trunc":
		return l.Op(flat.Trunc, x)
	case "fract":
		return l.sub(x, l.Op(flat.Floor, x))
	case "sqrt":
		return l.Op(flat.Sqrt, x)
	case "inverseSqrt":
		return l.div(l.Float(1), l.Op(flat.Sqrt, x))
	case "saturate":
		return l.clamp(x, 0, 1)
	case "sign":
		return l.pick(l.Op(flat.FLt, l.Float(0), l.Op(flat.FAbs, x)), l.withSign(l.Float(1), x), l.Float(0))
	case "degrees":
		return l.scale(x, 180/math.Pi)
	case "radians":
		return l.scale(x, math.Pi/180)
	case "quantizeToF16":
		return l.toHalf(x)
	default:
		return l.transcendental(name, x)
	}
}

func (l *lowerer) transcendental(name string, x *flat.Value) *flat.Value {
	switch name {
	case "exp":
		return l.exp(x)
	case "exp2":
		return l.exp2(x)
	case "log":
		return l.log(x)
	case "log2":
		return l.log2(x)
	case "sin":
		return l.sine(x, 0)
	case "cos":
		return l.sine(x, 1)
	case "tan":
		return l.div(l.sine(x, 0), l.sine(x, 1))
	case "asin":
		return l.atan2(x, l.otherLeg(x))
	case "acos":
		return l.atan2(l.otherLeg(x), x)
	case "atan":
		return l.atan2(x, l.Float(1))
	case "sinh":
		return l.sinh(x)
	case "cosh":
		return l.cosh(x)
	case "tanh":
		return l.tanh(x)
	case "asinh":
		return l.asinh(x)
	case "acosh":
		return l.acosh(x)
	case "atanh":
		return l.atanh(x)
	default:
		return nil
	}
}

func (l *lowerer) floatCombination(name string, args []*flat.Value) *flat.Value {
	x, y := args[0], args[1]
	switch name {
	case "atan2":
		return l.atan2(x, y)
	case "pow":
		return l.pow(x, y)
	case "ldexp":
		return l.ldexp(x, y)
	case "step":
		return l.pick(l.Op(flat.FLe, x, y), l.Float(1), l.Float(0))
	case "fma":
		return l.add(l.mul(x, y), args[2])
	case "mix":
		return l.add(l.mul(x, l.sub(l.Float(1), args[2])), l.mul(y, args[2]))
	case "smoothstep":
		t := l.clamp(l.div(l.sub(args[2], x), l.sub(y, x)), 0, 1)
		return l.mul(l.mul(t, t), l.polynomial(t, 3, -2))
	default:
		return nil
	}
}
