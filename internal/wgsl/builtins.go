package wgsl

import (
	"math"
	"math/bits"
	"slices"
	"strings"
)

// call evaluates a constructor or a built-in function.
func (r *resolver) call(e *expr) value {
	args := make([]value, len(e.operands))
	for i, operand := range e.operands {
		args[i] = r.evaluate(operand)
	}
	name := e.token.text
	switch t := r.lookUpType(e); {
	case t != nil:
		return r.construct(e.token, t, args)
	case r.decls[name] != nil || len(args) == 0:
		r.fail(e.token, "'%s' is not a constant function", name)
	case name == "array":
		if s := commonScalar(args); args[0].parts == nil {
			return value{parts: args, typ: arrayOf(s.Type(), len(args))}
		}
		return value{parts: args}
	case len(name) == 4 && strings.HasPrefix(name, "vec") && dimension(name, 3) > 0:
		return r.construct(e.token, vectorOf(commonScalar(components(args)), dimension(name, 3)), args)
	case name == "bitcast" && len(e.template) == 1:
		to := r.typeOf(e.template[0]).Scalar
		return r.componentwise(e.token, args, func(v []value) value { return bitcast(v[0], to) })
	case name == "dot" && len(args) == 2:
		return r.fold(e.token, "+", r.binary(e.token, "*", args[0], args[1]))
	case name == "length":
		square := r.fold(e.token, "+", r.binary(e.token, "*", args[0], args[0]))
		return floatValue(math.Sqrt(square.toFloat()))
	case name == "all":
		return r.fold(e.token, "&", args[0])
	case name == "any":
		return r.fold(e.token, "|", args[0])
	}
	return r.componentwise(e.token, args, func(v []value) value { return r.scalarFunction(e.token, v) })
}

func components(args []value) (flat []value) {
	for _, v := range args {
		if v.parts == nil {
			flat = append(flat, v)
		}
		flat = append(flat, v.parts[:min(len(v.parts), 4)]...)
	}
	return flat
}

func (r *resolver) construct(at token, t *Type, args []value) value {
	switch {
	case len(args) == 0:
		return zeroValue(t)
	case t.Kind == Number || t.Kind == Matrix && len(args) == 1:
		return convert(args[0], t)
	case t.Kind == Vector:
		if args = components(args); len(args) == 1 {
			args = slices.Repeat(args, t.Len)
		}
	case t.Kind == Matrix && len(args) == t.Len*t.Elem.Len:
		var columns []value
		for column := range slices.Chunk(args, t.Elem.Len) {
			columns = append(columns, value{parts: column})
		}
		args = columns
	}
	if len(args) != t.Len+len(t.Members) {
		r.fail(at, "%s cannot be made of %d values", t, len(args))
	}
	return convert(value{parts: args}, t)
}

func (r *resolver) fold(at token, op string, v value) value {
	if len(v.parts) == 0 {
		return v
	}
	total := v.parts[0]
	for _, part := range v.parts[1:] {
		total = r.binary(at, op, total, part)
	}
	return total
}

func bitcast(v value, to Scalar) value {
	word := uint32(v.integer)
	if v.scalar.isFloat() {
		word = math.Float32bits(float32(v.float))
	}
	if to.isFloat() {
		return floatValue(float64(math.Float32frombits(word))).as(to)
	}
	return value{scalar: U32, integer: int64(word)}.as(to)
}

var floatFunctions = map[string]func(float64) float64{
	"floor": math.Floor, "ceil": math.Ceil, "round": math.RoundToEven, "trunc": math.Trunc,
	"sqrt": math.Sqrt, "exp": math.Exp, "exp2": math.Exp2, "log": math.Log, "log2": math.Log2,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"fract":       func(x float64) float64 { return x - math.Floor(x) },
	"inverseSqrt": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"saturate":    func(x float64) float64 { return max(0, min(x, 1)) },
	"degrees":     func(x float64) float64 { return x * 180 / math.Pi },
	"radians":     func(x float64) float64 { return x * math.Pi / 180 },
}

var bitFunctions = map[string]func(uint32) int{
	"countOneBits": bits.OnesCount32, "countLeadingZeros": bits.LeadingZeros32, "countTrailingZeros": bits.TrailingZeros32,
	"reverseBits":      func(x uint32) int { return int(bits.Reverse32(x)) },
	"firstLeadingBit":  func(x uint32) int { return bits.Len32(x) - 1 },
	"firstTrailingBit": func(x uint32) int { return bits.Len32(x&-x) - 1 },
}

func (r *resolver) scalarFunction(at token, v []value) value {
	name, s := at.text, commonScalar(v)
	floatScalar := s
	if !s.isFloat() {
		floatScalar = abstractFloat
	}
	switch x := v[0].toFloat(); {
	case floatFunctions[name] != nil:
		return floatValue(floatFunctions[name](x)).as(floatScalar)
	case bitFunctions[name] != nil:
		word := uint32(v[0].integer)
		if name == "firstLeadingBit" && x < 0 {
			word = ^word
		}
		return value{scalar: abstractInt, integer: int64(bitFunctions[name](word))}.as(s)
	case name == "abs" && x < 0:
		return unary("-", v[0])
	case name == "abs":
		return v[0]
	case name == "sign":
		return floatValue(float64(compare(v[0], floatValue(0)))).as(s)
	case name == "min":
		return slices.MinFunc(v, compare).as(s)
	case name == "max":
		return slices.MaxFunc(v, compare).as(s)
	case name == "pow" && len(v) == 2:
		return floatValue(math.Pow(x, v[1].toFloat())).as(floatScalar)
	case name == "ldexp" && len(v) == 2:
		return floatValue(math.Ldexp(x, int(v[1].integer)))
	case len(v) != 3:
	case name == "clamp":
		return slices.MinFunc([]value{slices.MaxFunc(v[:2], compare), v[2]}, compare).as(s)
	case name == "select":
		return v[v[2].integer&1].as(commonScalar(v[:2]))
	case name == "fma":
		return floatValue(x*v[1].toFloat() + v[2].toFloat()).as(floatScalar)
	case name == "mix":
		return floatValue(x + (v[1].toFloat()-x)*v[2].toFloat()).as(floatScalar)
	case name == "extractBits" && x >= 0:
		field := v[0].integer >> uint64(v[1].integer) & (1<<uint64(v[2].integer) - 1)
		return value{scalar: v[0].scalar, integer: field}
	}
	r.fail(at, "Weft cannot evaluate '%s' in a size or an attribute: write its value instead", name)
	return value{}
}
