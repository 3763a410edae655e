package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Function is a primitive that works element by element, on inputs of its node's shape.
// elementwise_table.go lists the functions, and elementwise_gradient.go has their derivatives.
type Function uint8

// class says which types a function takes and gives.
type class uint8

const (
	arithmetic class = iota + 1 // any type; bool counts as i32
	ordering                    // any type, unchanged
	floating                    // integers become f32
	comparison                  // gives bool
	placing                     // as floating, but gives i32
	logical                     // takes and gives bool
	bitwise                     // integers and bool, unchanged
	shifting                    // integers; bool counts as i32
)

// code is a function's WGSL for each type, with $0, $1 and so on for the operands. unsigned defaults
// to signed, and signed to float.
type code struct{ float, signed, unsigned string }

func (c *code) of(dtype ir.DType) string {
	switch {
	case dtype.IsFloat():
		return c.float
	case dtype != ir.I32 && c.unsigned != "":
		return c.unsigned
	case c.signed != "":
		return c.signed
	}
	return c.float
}

const maxOperands = 4

// Of applies the function, with NumPy's promotion and broadcasting.
func (f Function) Of(operands ...*ir.Node) *ir.Node {
	// A condition takes no part in promotion.
	conditions := 0
	if f == Where {
		conditions = 1
	}
	dtype := f.operandType(CommonType(operands[conditions:]...))
	if f == BitwiseNot && dtype == ir.Bool {
		f = LogicalNot
	}
	t := operands[0].Type
	for _, x := range operands[1:] {
		t = broadcastType(t, x.Type)
	}

	var inputs [maxOperands]*ir.Node
	for i, x := range operands {
		wanted := t.As(dtype)
		if i < conditions {
			wanted.DType = ir.Bool
		}
		if x.Weak {
			inputs[i] = typed(x.Constant(), wanted)
		} else {
			inputs[i] = BroadcastTo(Cast(x, wanted.DType), t.Shape)
		}
	}
	if class := functions[f].class; class == comparison {
		dtype = ir.Bool
	} else if class == placing {
		dtype = ir.I32
	}
	return newFused(f, t.As(dtype), inputs[:len(operands)]...)
}

// operandType is the type that the function works in, for operands that meet in common.
func (f Function) operandType(common ir.DType) ir.DType {
	class := functions[f].class
	switch {
	case class == logical:
		return ir.Bool
	case class == floating || class == placing:
		return common.OrFloat()
	case (class == bitwise || class == shifting) && common.IsFloat():
		ir.Refuse("%s takes integers or bool, not %s", f.Name(), common)
	case (class == arithmetic || class == shifting) && common == ir.Bool:
		return ir.I32
	}
	return common
}

// CommonType is the type in which operands meet.
func CommonType(operands ...*ir.Node) ir.DType {
	common, anyTyped := ir.Bool, false
	for _, x := range operands {
		if !x.Weak {
			common, anyTyped = promote(common, x.DType), true
		}
	}
	if !anyTyped {
		return ir.F32
	}
	for _, x := range operands {
		if x.Weak && !common.IsFloat() {
			if !x.Constant().IsWhole() {
				return ir.F32
			}
			if common == ir.Bool {
				common = ir.I32
			}
		}
	}
	return common
}

func promote(a, b ir.DType) ir.DType {
	low, high := min(a, b), max(a, b)
	switch {
	case low == ir.U32 && high == ir.I32:
		ir.Refuse("i32 and u32 have no common type: cast one of them")
	case high == ir.F16 && (low == ir.U32 || low == ir.I32):
		return ir.F32
	}
	return high
}

func broadcastType(a, b ir.Type) ir.Type {
	switch {
	case len(b.Shape) == 0 || ir.SameShape(a.Shape, b.Shape):
		return a
	case len(a.Shape) == 0:
		return b
	}
	shape, fits := BroadcastShapes(a.Shape, b.Shape)
	if !fits {
		ir.Refuse("shapes %v and %v do not broadcast", a.Shape, b.Shape)
	}
	return ir.TypeOf(a.DType, shape)
}

// BroadcastShapes returns the shape that two broadcast to, if there is one.
func BroadcastShapes(a, b []int) (shape []int, fits bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape = ir.Join(a)
	tail := shape[len(a)-len(b):]
	for axis, size := range b {
		if tail[axis] == 1 {
			tail[axis] = size
		} else if size != 1 && size != tail[axis] {
			return nil, false
		}
	}
	return shape, true
}

// Name implements [ir.Primitive].
func (f Function) Name() string { return functions[f].name }

// AppendParameters implements [ir.Primitive].
func (Function) AppendParameters(k ir.Key) ir.Key { return k }

// Vectorize implements [Vectorizable].
func (f Function) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return newFused(f, s.Type(n), s.All()...)
}

// Cost implements [codegen.Fused].
func (f Function) Cost(v *codegen.Value) int {
	if (f == FloorDivide || f == Mod) && !v.DType.IsFloat() {
		const withoutTheLoop = 4
		return withoutTheLoop
	}
	return functions[f].cost + roundingCost(v)
}

// Access implements [codegen.Fused].
func (Function) Access(*codegen.Value, int) codegen.Access { return codegen.InPlace }

// Emit implements [codegen.Fused].
func (f Function) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	var operands [maxOperands]string
	for i, in := range v.Inputs {
		operands[i] = k.Element(in, at)
	}
	// The first operand may be a condition.
	dtype := v.Inputs[len(v.Inputs)-1].DType
	return rounded(k, v, k.Let(functions[f].code.of(dtype), operands[:]...))
}

func rounded(k *codegen.Kernel, v *codegen.Value, name string) string {
	if round := v.DType.Format().Round; round != "" {
		return k.Let("$0($1)", round, name)
	}
	return name
}

func roundingCost(v *codegen.Value) int {
	if v.DType.Format().Round != "" {
		return 2
	}
	return 0
}
