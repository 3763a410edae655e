package wgsl

import (
	"slices"
	"strings"
)

// overrideScalar returns an override's format without working out its value, which Weft may not be able to do.
func (r *resolver) overrideScalar(d *decl) Scalar {
	switch scalar := r.inferDeclared(d).Scalar; scalar {
	case abstractInt:
		return I32
	case abstractFloat:
		return F32
	default:
		return scalar
	}
}

// infer returns the type of an expression as far as it decides an override's format: a struct, or a
// number in the format of all the expression's numbers. So a vector, a matrix or an array is its element.
func (r *resolver) infer(e *expr) *Type {
	r.descend(e.token)
	defer func() { r.depth-- }()
	switch e.kind {
	case exprNumber:
		return r.number(e.token).scalar.Type()
	case exprName:
		return r.inferName(e.token)
	case exprCall:
		return r.inferCall(e)
	case exprUnary, exprIndex:
		return r.infer(e.operands[0])
	case exprMember:
		return r.inferMember(e.token.text, r.infer(e.operands[0]))
	}
	// As in evaluate, a long sum is walked in a loop.
	var operands []*expr
	for ; e.kind == exprBinary; e = e.operands[0] {
		switch e.token.text {
		case "==", "!=", "<", ">", "<=", ">=":
			return boolean.Type()
		case "<<", ">>":
		default:
			operands = append(operands, e.operands[1])
		}
	}
	return r.inferCommon(append(operands, e))
}

func innermost(t *Type) *Type {
	for t.Elem != nil {
		t = t.Elem
	}
	return t
}

func (r *resolver) inferName(name token) *Type {
	if name.text == "true" || name.text == "false" {
		return boolean.Type()
	}
	d := r.constant(name)
	if d.keyword == "override" {
		return r.overrideScalar(d).Type()
	}
	return r.inferDeclared(d)
}

func (r *resolver) inferDeclared(d *decl) *Type {
	if d.typ != nil {
		return innermost(r.typeOf(d.typ))
	}
	t, known := r.inferred[d]
	if known && t == nil {
		r.fail(d.name, "'%s' depends on itself", d.name.text)
	}
	if !known {
		r.inferred[d] = nil
		t = r.infer(d.value)
		r.inferred[d] = t
	}
	return t
}

func (r *resolver) inferMember(name string, whole *Type) *Type {
	if i := slices.IndexFunc(whole.Members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return innermost(whole.Members[i].Type)
	}
	switch {
	case name != "exp": // a swizzle, or a part of what modf or frexp gives
		return whole
	case whole.Scalar == abstractFloat:
		return abstractInt.Type()
	}
	return I32.Type()
}

// inferCommon returns the type in which operands meet.
func (r *resolver) inferCommon(operands []*expr) *Type {
	formats := make([]value, len(operands))
	for i, operand := range operands {
		t := r.infer(operand)
		if t.Kind == Struct {
			return t
		}
		formats[i].scalar = t.Scalar
	}
	return commonScalar(formats).Type()
}

// These built-in functions take integers as well as floats, and give what they take.
var keepIntegers = []string{"abs", "array", "clamp", "dot", "max", "min", "sign", "vec2", "vec3", "vec4"}

func (r *resolver) inferCall(e *expr) *Type {
	if t := r.lookUpType(e); t != nil {
		return innermost(t)
	}
	name, operands := e.token.text, e.operands
	switch {
	case name == "bitcast" && len(e.template) == 1:
		return innermost(r.typeOf(e.template[0]))
	case name == "all", name == "any":
		return boolean.Type()
	case name == "dot4I8Packed", name == "unpack4xI8":
		return I32.Type()
	case name == "dot4U8Packed", name == "unpack4xU8", strings.HasPrefix(name, "pack"):
		return U32.Type()
	case name == "quantizeToF16", strings.HasPrefix(name, "unpack"):
		return F32.Type()
	case name == "select", name == "insertBits":
		return r.inferCommon(operands[:min(len(operands), 2)])
	case name == "extractBits", bitFunctions[name] != nil:
		return r.inferCommon(operands[:min(len(operands), 1)])
	case slices.Contains(keepIntegers, name):
		return r.inferCommon(operands)
	case name == "ldexp":
		operands = operands[:min(len(operands), 1)]
	}
	if t := r.inferCommon(operands); t.Scalar != abstractInt {
		return t
	}
	return abstractFloat.Type()
}
