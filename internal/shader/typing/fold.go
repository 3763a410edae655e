package typing

import (
	"math"
	"math/bits"
	"slices"

	"example.com/weft/internal/half"
)

// folding is a call of a built-in function whose arguments are all constant.
type folding struct {
	evaluator
	args  []operand
	count int // of the scalars in T
}

func (e evaluator) in(scalar *typ) evaluator {
	e.scalar = scalar
	return e
}

func (e evaluator) integer(i int64) number { return number{i: wrapped(i, e.scalar)} }

// each applies a function of scalars to every component.
func each(function func(e evaluator, a []number) number) func(folding) *constant {
	return func(f folding) *constant {
		a := make([]number, len(f.args))
		return generate(f.count, func(i int) number {
			for k, x := range f.args {
				a[k] = x.value.at(i)
			}
			return function(f.evaluator, a)
		})
	}
}

func reduction(op string) func(folding) *constant {
	return func(f folding) *constant {
		result := f.args[0].value.at(0)
		for i := 1; i < f.count; i++ {
			result = f.binary(op, result, f.args[0].value.at(i))
		}
		return scalarConstant(result)
	}
}

func least(a, b number) number    { return number{min(a.i, b.i), min(a.f, b.f)} }
func greatest(a, b number) number { return number{max(a.i, b.i), max(a.f, b.f)} }

var one = number{f: 1}

func foldAbs(e evaluator, a []number) number {
	return number{wrapped(max(a[0].i, -a[0].i), e.scalar), math.Abs(a[0].f)}
}

func foldSign(e evaluator, a []number) number {
	sign := truth(less(number{}, a[0])).i - truth(less(a[0], number{})).i
	if e.scalar.isFloat() {
		return number{f: float64(sign)}
	}
	return number{i: sign}
}

func foldPow(e evaluator, a []number) number {
	if base, exponent := a[0].f, a[1].f; base < 0 || base == 0 && exponent <= 0 {
		return e.fail("pow(%v, %v) is not defined in WGSL", base, exponent)
	}
	return e.float(math.Pow(a[0].f, a[1].f))
}

func foldMix(e evaluator, a []number) number {
	return e.add(e.multiply(a[0], e.subtract(one, a[2])), e.multiply(a[1], a[2]))
}

func foldSmoothstep(e evaluator, a []number) number {
	t := min(max(e.divide(e.subtract(a[2], a[0]), e.subtract(a[1], a[0])).f, 0), 1)
	return e.float(t * t * (3 - 2*t))
}

func foldLdexp(e evaluator, a []number) number {
	return e.float(math.Ldexp(a[0].f, int(max(a[1].i, math.MinInt32))))
}

// foldFrexp and foldModf give all of the first member, and then all of the second.
func foldFrexp(f folding) *constant {
	return generate(2*f.count, func(i int) number {
		fraction, exponent := math.Frexp(f.args[0].value.at(i % f.count).f)
		if i < f.count {
			return number{f: fraction}
		}
		return number{i: int64(exponent)}
	})
}

func foldModf(f folding) *constant {
	return generate(2*f.count, func(i int) number {
		whole, fraction := math.Modf(f.args[0].value.at(i % f.count).f)
		if i < f.count {
			return number{f: fraction}
		}
		return number{f: whole}
	})
}

func foldFirstLeadingBit(e evaluator, a []number) number {
	// Of a negative number, it is the first bit that differs from the sign.
	return e.integer(int64(bits.Len32(uint32(max(a[0].i, ^a[0].i))) - 1))
}

func foldExtractBits(e evaluator, a []number) number {
	offset, count := a[1].i, a[2].i
	if count == 0 || offset+count > 32 {
		return number{}
	}
	top := a[0].i << (64 - offset - count)
	if e.scalar == u32Type {
		return number{i: int64(uint64(top) >> (64 - count))}
	}
	return number{i: top >> (64 - count)}
}

func foldInsertBits(e evaluator, a []number) number {
	offset, count := a[2].i, a[3].i
	mask := (int64(1)<<count - 1) << offset
	return e.integer(a[0].i&^mask | a[1].i<<offset&mask)
}

func (f folding) dot(a, b *constant) (sum number) {
	for i := range f.count {
		sum = f.add(sum, f.multiply(a.at(i), b.at(i)))
	}
	return sum
}

func (f folding) length(v *constant) number {
	if f.count == 1 {
		return number{f: math.Abs(v.at(0).f)}
	}
	return f.float(math.Sqrt(f.dot(v, v).f))
}

// componentwise applies an operator to two vectors, or to a vector and a scalar.
func (f folding) componentwise(a *constant, op string, b *constant) *constant {
	return generate(f.count, func(i int) number { return f.binary(op, a.at(i), b.at(i)) })
}

func (f folding) scaled(v *constant, factor number) *constant {
	return f.componentwise(v, "*", scalarConstant(factor))
}

func foldDistance(f folding) *constant {
	return scalarConstant(f.length(f.componentwise(f.args[0].value, "-", f.args[1].value)))
}

func foldNormalize(f folding) *constant {
	return f.componentwise(f.args[0].value, "/", scalarConstant(f.length(f.args[0].value)))
}

func foldCross(f folding) *constant {
	a, b := f.args[0].value, f.args[1].value
	return generate(3, func(i int) number {
		j, k := (i+1)%3, (i+2)%3
		return f.subtract(f.multiply(a.at(j), b.at(k)), f.multiply(a.at(k), b.at(j)))
	})
}

func foldFaceForward(f folding) *constant {
	if f.dot(f.args[1].value, f.args[2].value).f < 0 {
		return f.args[0].value
	}
	return f.scaled(f.args[0].value, number{f: -1})
}

func foldReflect(f folding) *constant {
	incident, normal := f.args[0].value, f.args[1].value
	return f.componentwise(incident, "-", f.scaled(normal, f.float(2*f.dot(normal, incident).f)))
}

func foldRefract(f folding) *constant {
	incident, normal, ratio := f.args[0].value, f.args[1].value, f.args[2].value.at(0)
	cosine := f.dot(normal, incident)
	k := f.subtract(one, f.multiply(f.multiply(ratio, ratio), f.subtract(one, f.multiply(cosine, cosine))))
	if k.f < 0 {
		return &constant{}
	}
	along := f.add(f.multiply(ratio, cosine), f.float(math.Sqrt(k.f)))
	return f.componentwise(f.scaled(incident, ratio), "-", f.scaled(normal, along))
}

func foldTranspose(f folding) *constant {
	m := f.args[0]
	columns, rows := m.typ.Count, m.typ.element.Count
	return generate(f.count, func(i int) number { return m.value.at(i%columns*rows + i/columns) })
}

func foldDeterminant(f folding) *constant {
	return scalarConstant(f.minor([]int{0, 1, 2, 3}[:f.args[0].typ.Count]))
}

// minor returns the determinant of those rows in as many of the last columns.
func (f folding) minor(rows []int) (sum number) {
	if len(rows) == 0 {
		return one
	}
	m := f.args[0]
	column := m.typ.Count - len(rows)
	for i, row := range rows {
		term := f.multiply(m.value.at(column*m.typ.Count+row), f.minor(slices.Concat(rows[:i], rows[i+1:])))
		if i%2 == 0 {
			sum = f.add(sum, term)
		} else {
			sum = f.subtract(sum, term)
		}
	}
	return sum
}

// packing is a way to keep a vector in the fields of a u32.
type packing struct {
	scalar *typ
	count  int
	signed bool
	clamps bool
	// scale is the field that stands for 1.0, or 0 if the fields are plain integers or halves.
	scale float64
}

var packings = map[string]packing{
	"4x8snorm":  {scalar: f32Type, count: 4, signed: true, scale: math.MaxInt8},
	"4x8unorm":  {scalar: f32Type, count: 4, scale: math.MaxUint8},
	"2x16snorm": {scalar: f32Type, count: 2, signed: true, scale: math.MaxInt16},
	"2x16unorm": {scalar: f32Type, count: 2, scale: math.MaxUint16},
	"2x16float": {scalar: f32Type, count: 2},
	"4xI8":      {scalar: i32Type, count: 4, signed: true},
	"4xU8":      {scalar: u32Type, count: 4},
	"4xI8Clamp": {scalar: i32Type, count: 4, signed: true, clamps: true},
	"4xU8Clamp": {scalar: u32Type, count: 4, clamps: true},
}

func (p packing) pack(f folding) *constant {
	var word int64
	width := 32 / p.count
	for i := range p.count {
		word |= p.encode(f.evaluator, f.args[0].value.at(i)) & (1<<width - 1) << (i * width)
	}
	return scalarConstant(number{i: word})
}

func (p packing) encode(e evaluator, n number) int64 {
	switch {
	case p.scale != 0 && p.signed:
		return int64(math.Floor(0.5 + p.scale*min(max(n.f, -1), 1)))
	case p.scale != 0:
		return int64(math.Floor(0.5 + p.scale*min(max(n.f, 0), 1)))
	case p.scalar == f32Type:
		return int64(half.FromFloat(e.in(f16Type).round(n.f)))
	case p.clamps && p.signed:
		return min(max(n.i, math.MinInt8), math.MaxInt8)
	case p.clamps:
		return min(n.i, math.MaxUint8)
	}
	return n.i
}

func (p packing) field(word operand, i int) int64 {
	e, width := evaluator{scalar: u32Type}, int64(32/p.count)
	if p.signed {
		e.scalar = i32Type
	}
	return foldExtractBits(e, []number{word.value.at(0), {i: int64(i) * width}, {i: width}}).i
}

func (p packing) unpack(f folding) *constant {
	return generate(p.count, func(i int) number {
		switch field := p.field(f.args[0], i); {
		case p.scale != 0:
			return f.in(f32Type).float(max(float64(field)/p.scale, -1))
		case p.scalar == f32Type:
			return f.in(f32Type).float(half.ToFloat(uint16(field)))
		default:
			return number{i: field}
		}
	})
}

func (p packing) dot(f folding) *constant {
	var sum int64
	for i := range p.count {
		sum += p.field(f.args[0], i) * p.field(f.args[1], i)
	}
	return scalarConstant(number{i: sum})
}
