package dialect

import (
	"fmt"
	"math"
	"slices"

	"example.com/weft/internal/shader/typed"
)

// naga passes operators to the graphics API as they are, where their edges are undefined. WGSL defines them.

type operand struct {
	text string
	of   *typed.Type
	// constant is nil unless WGSL has checked the value already.
	constant *typed.Constant
}

func (b *body) operand(e typed.Expression) operand {
	constant, _ := e.(*typed.Constant)
	return operand{text: b.value(e), of: typeOf(e), constant: constant}
}

func isInteger(t *typed.Type) bool { return t.Scalar() == typed.I32 || t.Scalar() == typed.U32 }

// filled is a constant with the shape of t.
func filled(t *typed.Type, kind typed.Kind, bits uint32) string {
	return callText(shaped(t, kind), literal(kind, bits))
}

func (b *body) operate(operator typed.Operator, left, right operand) string {
	switch {
	case (operator == "/" || operator == "%") && isInteger(left.of) && !b.Unguarded:
		return b.divide(operator, left, right)
	case (operator == "<<" || operator == ">>") && right.constant == nil && !b.Unguarded:
		right.text = fmt.Sprintf("(%s & %s)", right.text, filled(right.of, typed.U32, 31))
	}
	return fmt.Sprintf("(%s %s %s)", left.text, operator, right.text)
}

// divide divides by one in place of zero, and where the quotient would overflow.
func (b *body) divide(operator typed.Operator, left, right operand) string {
	const minusOne, lowest = math.MaxUint32, 1 << 31
	t, kind := left.of, left.of.Scalar()
	if right.of.Kind == typed.Vector {
		t = right.of
	}
	x, y := b.let(callText(shaped(t, kind), left.text)), b.let(callText(shaped(t, kind), right.text))
	if right.constant == nil || slices.Contains(right.constant.Bits, minusOne) {
		undefined := fmt.Sprintf("(%s == %s)", y, filled(t, kind, 0))
		if kind == typed.I32 {
			undefined += fmt.Sprintf(" | ((%s == %s) & (%s == %s))", x, filled(t, kind, lowest), y, filled(t, kind, minusOne))
		}
		y = b.let(callText("select", y, filled(t, kind, 1), undefined))
	}
	if operator == "%" && kind == typed.I32 {
		// Vulkan leaves the remainder of a negative number undefined.
		return fmt.Sprintf("(%[1]s - %[2]s * (%[1]s / %[2]s))", x, y)
	}
	return fmt.Sprintf("(%s %s %s)", x, operator, y)
}

// floatRanges has the first and the last f32 that each integer type holds.
var floatRanges = map[typed.Kind][2]float32{typed.I32: {-1 << 31, 1<<31 - 128}, typed.U32: {0, 1<<32 - 256}}

func (b *body) convert(e *typed.Convert) string {
	text := b.value(e.Operand)
	if typeOf(e.Operand).Scalar() == typed.F32 && isInteger(e.Type) && !b.Unguarded {
		ends := floatRanges[e.Type.Scalar()]
		text = callText("clamp", text, filled(e.Type, typed.F32, math.Float32bits(ends[0])), filled(e.Type, typed.F32, math.Float32bits(ends[1])))
	}
	return callText(b.typeName(e.Type), text)
}
