package typing

import (
	"fmt"
	"math"

	"example.com/weft/internal/half"
	"example.com/weft/internal/shader/syntax"
	"example.com/weft/internal/shader/typed"
)

// MaxConstantScalars limits the numbers in all of a module's constant arrays and structs, since a few
// lines can double their size again and again.
const MaxConstantScalars = 1 << 22

// number is a scalar: a float in f, already rounded to its type, or else an integer or a bool in i.
type number struct {
	i int64
	f float64
}

// bits returns those of a concrete number, of which the other field is always zero.
func (n number) bits() uint32 { return uint32(n.i) | math.Float32bits(float32(n.f)) }

func truth(b bool) number {
	if b {
		return number{i: 1}
	}
	return number{}
}

// constant is a value of the type that its operand has.
type constant struct {
	numbers []number // all its scalars in order, or nil if they are zero

	// These let the uses of one const share their work.
	bits        []uint32
	converted   *constant
	convertedTo *typ
}

func scalarConstant(n number) *constant { return &constant{numbers: []number{n}} }

// at returns scalar i. A lone scalar stands for every component of a vector.
func (v *constant) at(i int) number {
	if len(v.numbers) == 0 {
		return number{}
	}
	return v.numbers[min(i, len(v.numbers)-1)]
}

func (v *constant) slice(first, count int) *constant {
	if v.numbers == nil {
		return v
	}
	return &constant{numbers: v.numbers[first : first+count]}
}

// newNumbers returns room for a value of the type.
func (c *checker) newNumbers(t *typ, at position) []number {
	c.countScalars(t, at)
	return make([]number, 0, t.scalars)
}

func (c *checker) countScalars(t *typ, at position) {
	if t.Kind != typed.Array && t.Kind != typed.Struct {
		return
	}
	if c.scalarsMade += t.scalars; c.scalarsMade > MaxConstantScalars {
		syntax.Fail(at, syntax.PastLimit, "the constants hold more than %d numbers; pass large tables in a buffer", MaxConstantScalars)
	}
}

// failEvaluation reports a fault in a value, and returns if that value is never evaluated.
func (c *checker) failEvaluation(at position, when stage, format string, args ...any) {
	switch {
	case when >= c.ignored:
	case when == constStage:
		fail(at, format, args...)
	default:
		c.postpone(&syntax.Error{Position: at, Message: fmt.Sprintf(format, args...)})
	}
}

func (c *checker) emitConstant(x operand) *typed.Constant {
	x = c.concretize(x)
	if v := x.value; v.bits == nil && v.numbers != nil {
		c.countScalars(x.typ, x.at)
		v.bits = make([]uint32, len(v.numbers))
		allZero := true
		for i, n := range v.numbers {
			v.bits[i] = n.bits()
			allZero = allZero && v.bits[i] == 0
		}
		if allZero {
			v.numbers, v.bits = nil, nil
		}
	}
	return &typed.Constant{Node: typed.Node{Type: x.typ.Type, Position: x.at}, Bits: x.value.bits}
}

// convertConstant changes the scalars of a constant to those of a type of the same shape.
func (c *checker) convertConstant(x operand, to *typ) operand {
	from, v := x.typ, x.value
	x.typ = to
	switch {
	case v.numbers == nil:
		return x
	case v.convertedTo == to:
		x.value = v.converted
		return x
	}
	numbers := c.newNumbers(to, x.at)
	for i, n := range v.numbers {
		source, target := from.scalar, to.scalar
		if from.resultOf != "" && i >= from.firstScalars[1] {
			source, target = from.members[1].scalar, to.members[1].scalar
		}
		numbers = append(numbers, evaluator{c, x.at, x.stage, target}.convert(n, source))
	}
	x.value = &constant{numbers: numbers}
	if c.ignored == runtimeStage {
		v.converted, v.convertedTo = x.value, to
	}
	return x
}

// evaluator computes with constants of one scalar type, and reports what WGSL makes an error.
type evaluator struct {
	c      *checker
	at     position
	stage  stage
	scalar *typ
}

func (e evaluator) fail(format string, args ...any) number {
	e.c.failEvaluation(e.at, e.stage, format, args...)
	return number{}
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

func rounded(f float64, scalar *typ) float64 {
	switch scalar {
	case f32Type:
		if math.Abs(f) > math.MaxFloat32 {
			return math.Inf(1)
		}
		return float64(float32(f))
	case f16Type:
		if math.Abs(f) > maxF16 {
			return math.Inf(1)
		}
		return half.ToFloat(half.FromFloat(f))
	}
	return f
}

const maxF16 = 65504

func wrapped(i int64, scalar *typ) int64 {
	switch scalar {
	case i32Type:
		return int64(int32(i))
	case u32Type:
		return int64(uint32(i))
	}
	return i
}

// round returns the nearest value of the type, which must be finite.
func (e evaluator) round(f float64) float64 {
	result := rounded(f, e.scalar)
	if isFinite(result) {
		return result
	}
	if isFinite(f) {
		return e.fail("%v does not fit in %s", f, e.scalar).f
	}
	return e.fail("this constant is %v, and WGSL allows only finite ones", f).f
}

func (e evaluator) float(f float64) number { return number{f: e.round(f)} }

func (e evaluator) convert(n number, from *typ) number {
	to := e.scalar
	switch {
	case to == boolType:
		return truth(n.i != 0 || n.f != 0)
	case to.isFloat() && from.isFloat():
		return e.float(n.f)
	case to == f32Type:
		// Going by way of float64 would round twice.
		return number{f: float64(float32(n.i))}
	case to.isFloat():
		return e.float(float64(n.i))
	case from.isFloat():
		return number{i: saturated(n.f, from, to)}
	case from == abstractInt && wrapped(n.i, to) != n.i:
		return e.fail("%d does not fit in %s", int(n.i), to)
	}
	return number{i: wrapped(n.i, to)}
}

// saturated truncates a float, and clamps it to the values that both types have.
func saturated(f float64, from, to *typ) int64 {
	low, high := float64(math.MinInt32), float64(math.MaxInt32)
	if to == u32Type {
		low, high = 0, math.MaxUint32
	}
	if from == f32Type {
		high = float64(math.Nextafter32(float32(high), 0))
	}
	return int64(min(max(f, low), high))
}
