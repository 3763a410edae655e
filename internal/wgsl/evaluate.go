package wgsl

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/weft/internal/half"
)

// value is a constant: a scalar, or a composite of parts.
type value struct {
	scalar  Scalar
	integer int64 // also a bool
	float   float64
	parts   []value
	// typ is set for structs and arrays. Their zero values list no parts, whatever their size.
	typ *Type
}

func boolValue(b bool) value {
	if b {
		return value{scalar: boolean, integer: 1}
	}
	return value{scalar: boolean}
}

func floatValue(f float64) value { return value{scalar: abstractFloat, float: f} }

func (v value) toFloat() float64 {
	if v.scalar.isFloat() {
		return v.float
	}
	return float64(v.integer)
}

// as converts a scalar, wrapping and rounding as the format does.
func (v value) as(s Scalar) value {
	n, f := v.integer, v.toFloat()
	if v.scalar.isFloat() {
		n = int64(max(min(f, 1<<62), -1<<62))
		switch s {
		case I32:
			n = max(min(n, math.MaxInt32), math.MinInt32)
		case U32:
			n = max(min(n, math.MaxUint32), 0)
		}
	}
	switch s {
	case boolean:
		return boolValue(f != 0)
	case I32:
		n = int64(int32(n))
	case U32:
		n = int64(uint32(n))
	case F32:
		f = float64(float32(f))
	case F16:
		f = half.ToFloat(half.FromFloat(f))
	}
	return value{scalar: s, integer: n, float: f}
}

// commonScalar is the format in which operands meet: a concrete one wins over an abstract one.
func commonScalar(operands []value) Scalar {
	common := abstractInt
	for _, v := range operands {
		if common == abstractInt || common == abstractFloat && v.scalar != abstractInt {
			common = v.scalar
		}
	}
	return common
}

func zeroValue(t *Type) value {
	switch t.Kind {
	case Number:
		return value{scalar: t.Scalar}
	case Vector, Matrix:
		return value{parts: slices.Repeat([]value{zeroValue(t.Elem)}, t.Len)}
	}
	return value{typ: t, parts: []value{}}
}

// convert gives v the formats of t. Parts of arrays and structs are converted when they are picked.
func convert(v value, t *Type) value {
	switch {
	case t.Kind == Array || t.Kind == Struct:
		v.typ = t
	case v.parts == nil:
		v = v.as(t.Scalar)
	case t.Elem != nil:
		v.parts = slices.Clone(v.parts[:min(len(v.parts), t.Len)])
		for i, part := range v.parts {
			v.parts[i] = convert(part, t.Elem)
		}
	}
	return v
}

func (r *resolver) evaluate(e *expr) value {
	r.descend(e.token)
	defer func() { r.depth-- }()
	switch e.kind {
	case exprNumber:
		return r.number(e.token)
	case exprName:
		return r.named(e.token)
	case exprCall:
		return r.call(e)
	case exprUnary:
		return r.componentwise(e.token, []value{r.evaluate(e.operands[0])}, func(v []value) value {
			return unary(e.token.text, v[0])
		})
	case exprIndex:
		return r.part(e.token, r.evaluate(e.operands[0]), r.count(e.operands[1]))
	case exprMember:
		return r.member(e.token, r.evaluate(e.operands[0]))
	}
	// A long sum is a deep tree; walking its left edge in a loop keeps the stack flat.
	var chain []*expr
	for ; e.kind == exprBinary; e = e.operands[0] {
		chain = append(chain, e)
	}
	left := r.evaluate(e)
	for _, step := range slices.Backward(chain) {
		if op := step.token.text; op == "&&" && left.integer == 0 || op == "||" && left.integer != 0 {
			continue
		}
		left = r.binary(step.token, step.token.text, left, r.evaluate(step.operands[1]))
	}
	return left
}

func (r *resolver) number(t token) value {
	text := t.text
	hex := strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X")
	exponent := hex && strings.ContainsAny(text, "pP") || !hex && strings.ContainsAny(text, "eE")
	scalar := abstractInt
	if strings.Contains(text, ".") || exponent {
		scalar = abstractFloat
	}
	last := text[len(text)-1:]
	if s := suffixScalars[last]; s != Mixed && (last != "f" || !hex || exponent) {
		scalar, text = s, text[:len(text)-1]
	}
	var v value
	var err error
	if scalar.isFloat() {
		if hex && !exponent {
			text += "p0"
		}
		v.scalar = abstractFloat
		v.float, err = strconv.ParseFloat(text, 64)
	} else {
		v.scalar = abstractInt
		v.integer, err = strconv.ParseInt(text, 0, 64)
	}
	if err != nil {
		r.fail(t, "'%s' is not a valid number", t.text)
	}
	return v.as(scalar)
}

// constant returns the const or the override of this name.
func (r *resolver) constant(name token) *decl {
	d := r.decls[name.text]
	if d == nil || d.keyword != "const" && d.keyword != "override" {
		r.fail(name, "'%s' is not a constant", name.text)
	}
	return d
}

func (r *resolver) named(name token) value {
	if name.text == "true" || name.text == "false" {
		return boolValue(name.text == "true")
	}
	d := r.constant(name)
	if v, known := r.values[d]; known {
		return v
	}
	if d.value == nil {
		failArgument("override '%s' has no default: give it in constants", name.text)
	}
	r.enter(d)
	v := r.evaluate(d.value)
	if d.keyword == "override" {
		v = v.as(r.overrideScalar(d))
	} else if d.typ != nil {
		v = convert(v, r.typeOf(d.typ))
	}
	r.values[d] = v
	return v
}

func (r *resolver) part(at token, whole value, i int) value {
	var t *Type
	if whole.typ != nil && i < len(whole.typ.Members) {
		t = whole.typ.Members[i].Type
	} else if whole.typ != nil && i < whole.typ.Len {
		t = whole.typ.Elem
	}
	switch {
	case i < len(whole.parts) && t != nil:
		return convert(whole.parts[i], t)
	case i < len(whole.parts):
		return whole.parts[i]
	case t == nil:
		r.fail(at, "index %d is out of bounds", i)
	}
	return zeroValue(t)
}

func (r *resolver) member(name token, whole value) value {
	if whole.typ != nil {
		i := slices.IndexFunc(whole.typ.Members, func(m Member) bool { return m.Name == name.text })
		if i < 0 {
			r.fail(name, "%s has no member '%s'", whole.typ, name.text)
		}
		return r.part(name, whole, i)
	}
	var picked []value
	for _, letter := range name.text {
		i := strings.IndexRune("xyzwrgba", letter)
		if i < 0 || len(name.text) > 4 {
			r.fail(name, "'%s' is not a swizzle", name.text)
		}
		picked = append(picked, r.part(name, whole, i%4))
	}
	if len(picked) == 1 {
		return picked[0]
	}
	return value{parts: picked}
}

// componentwise applies f to scalars, or across vectors with scalars repeated.
func (r *resolver) componentwise(at token, operands []value, f func([]value) value) value {
	n := 0
	for _, v := range operands {
		if v.parts != nil && (len(v.parts) == 0 || len(v.parts) > 4 || v.parts[0].parts != nil) {
			r.fail(at, "Weft evaluates '%s' in a size or an attribute only for scalars and vectors", at.text)
		}
		n = max(n, len(v.parts))
	}
	if n == 0 {
		return f(operands)
	}
	parts := make([]value, n)
	for i := range parts {
		scalars := slices.Clone(operands)
		for j, v := range scalars {
			if v.parts != nil {
				scalars[j] = r.part(at, v, i)
			}
		}
		parts[i] = f(scalars)
	}
	return value{parts: parts}
}

func unary(op string, v value) value {
	switch op {
	case "!":
		return boolValue(v.integer == 0)
	case "~":
		v.integer = ^v.integer
	default:
		v.integer, v.float = -v.integer, -v.float
	}
	return v.as(v.scalar)
}

func compare(a, b value) int {
	if a.scalar.isFloat() || b.scalar.isFloat() {
		return cmp.Compare(a.toFloat(), b.toFloat())
	}
	return cmp.Compare(a.integer, b.integer)
}

func (r *resolver) binary(at token, op string, left, right value) value {
	return r.componentwise(at, []value{left, right}, func(v []value) value {
		s := commonScalar(v)
		if op == "<<" || op == ">>" {
			s = v[0].scalar
		}
		a, b := v[0].as(s), v[1].as(s)
		switch order := compare(a, b); op {
		case "==", "!=":
			return boolValue((order == 0) == (op == "=="))
		case "<", ">=":
			return boolValue((order < 0) == (op == "<"))
		case ">", "<=":
			return boolValue((order > 0) == (op == ">"))
		case "/", "%":
			if b.toFloat() == 0 {
				r.fail(at, "division by zero")
			}
		}
		if s.isFloat() {
			return floatValue(floatArithmetic(op, a.float, b.float)).as(s)
		}
		return value{scalar: abstractInt, integer: integerArithmetic(op, a.integer, b.integer)}.as(s)
	})
}

func floatArithmetic(op string, a, b float64) float64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	}
	return a - b*math.Trunc(a/b)
}

func integerArithmetic(op string, a, b int64) int64 {
	switch op {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "%":
		return a % b
	case "<<":
		return a << uint64(b)
	case ">>":
		return a >> uint64(b)
	case "&", "&&":
		return a & b
	case "|", "||":
		return a | b
	}
	return a ^ b
}
