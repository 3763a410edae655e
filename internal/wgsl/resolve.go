package wgsl

import "strings"

const (
	// maxTypeBytes is past any buffer, and keeps products of sizes from overflowing.
	maxTypeBytes = 1 << 40
	// maxDepth bounds recursion through declarations that name each other.
	maxDepth = 2 * MaxNesting
)

// resolver works out types and constants on demand, for one set of override values.
type resolver struct {
	*Module
	types  map[*decl]*Type
	values map[*decl]value
	active map[*decl]bool
	// inferred is nil for a declaration while its type is being inferred.
	inferred map[*decl]*Type
	depth    int
}

func (m *Module) newResolver() *resolver {
	return &resolver{
		Module: m, types: map[*decl]*Type{}, values: map[*decl]value{}, active: map[*decl]bool{}, inferred: map[*decl]*Type{},
	}
}

func (r *resolver) fail(at token, format string, args ...any) {
	failAt(r.source, at.start(), BadSource, format, args...)
}

// refuse fails on a part of WGSL that Weft cannot bind.
func (r *resolver) refuse(at token, feature, cure string) {
	failAt(r.source, at.start(), PastLimit, "Weft does not support %s: %s", feature, cure)
}

func (r *resolver) descend(at token) {
	if r.depth++; r.depth > maxDepth {
		failAt(r.source, at.start(), PastLimit, "declarations depend on each other more than %d deep", MaxNesting)
	}
}

func (r *resolver) enter(d *decl) {
	if r.active[d] {
		r.fail(d.name, "'%s' depends on itself", d.name.text)
	}
	r.active[d] = true
}

func (r *resolver) typeOf(e *expr) *Type {
	t := r.lookUpType(e)
	if t == nil || e.kind != exprName {
		r.fail(e.token, "'%s' is not a type that a buffer can hold", e.token.text)
	}
	return t
}

// lookUpType returns nil if e does not name a type.
func (r *resolver) lookUpType(e *expr) *Type {
	r.descend(e.token)
	defer func() { r.depth-- }()
	if d := r.decls[e.token.text]; d != nil {
		return r.declaredType(d)
	}
	t := r.predeclaredType(e)
	if t != nil {
		r.checkType(e.token, t)
	}
	return t
}

func (r *resolver) checkType(at token, t *Type) {
	if t.depth > MaxNesting {
		failAt(r.source, at.start(), PastLimit, "types nest more than %d deep", MaxNesting)
	}
	if t.Size > maxTypeBytes {
		r.fail(at, "%s is too large", t)
	}
}

func (r *resolver) declaredType(d *decl) *Type {
	t, known := r.types[d]
	if known || d.keyword != "alias" && d.keyword != "struct" {
		return t
	}
	r.enter(d)
	if d.keyword == "alias" {
		t = r.typeOf(d.value)
	} else {
		t = r.structType(d)
	}
	r.types[d] = t
	return t
}

func (r *resolver) structType(d *decl) *Type {
	if len(d.fields) == 0 {
		r.fail(d.name, "a struct needs at least one member")
	}
	t := &Type{Name: d.name.text, Kind: Struct}
	for i, f := range d.fields {
		member := r.typeOf(f.typ)
		if elem, _ := member.Tail(); elem != nil && (i < len(d.fields)-1 || member.Kind == Struct) {
			r.fail(f.name, "a runtime-sized array must be the last member of the outermost struct")
		}
		size := r.integerAttribute(f.attributes, "size", member.Size)
		align := r.integerAttribute(f.attributes, "align", member.Align)
		if size < member.Size || align < 1 || align&(align-1) != 0 {
			r.fail(f.name, "@size must be at least %d, and @align a power of two", member.Size)
		}
		t.addMember(f.name.text, member, size, align)
		r.checkType(d.name, t)
	}
	t.finishStruct()
	return t
}

func (r *resolver) integerAttribute(attributes []attribute, name string, absent int) int {
	a := findAttribute(attributes, name)
	if a == nil {
		return absent
	}
	if len(a.args) != 1 {
		failAt(r.source, a.start, BadSource, "@%s takes one argument", name)
	}
	return r.count(a.args[0])
}

// count evaluates a size or an index.
func (r *resolver) count(e *expr) int {
	v := r.evaluate(e)
	if v.parts != nil || v.scalar.isFloat() || v.scalar == boolean || v.integer < 0 || v.integer >= 1<<32 {
		r.fail(e.token, "expected an integer from 0 to 4294967295")
	}
	return int(v.integer)
}

var suffixScalars = map[string]Scalar{"f": F32, "h": F16, "i": I32, "u": U32}

func dimension(name string, at int) int {
	if at < len(name) && name[at] >= '2' && name[at] <= '4' {
		return int(name[at] - '0')
	}
	return 0
}

func (r *resolver) predeclaredType(e *expr) *Type {
	name := e.token.text
	for _, s := range [...]Scalar{F32, F16, I32, U32, boolean} {
		if name == s.String() {
			return s.Type()
		}
	}
	switch {
	case name == "atomic":
		if s := r.componentOf(e, ""); s != Mixed {
			atomic := *s.Type()
			atomic.Name = "atomic<" + atomic.Name + ">"
			return &atomic
		}
	case name == "buffer":
		r.refuse(e.token, "the types buffer and buffer<N> of buffer_view", "declare an array or a struct")
	case name == "array" && len(e.template) > 0:
		return r.arrayType(e)
	case strings.HasPrefix(name, "vec") && dimension(name, 3) > 0:
		if s := r.componentOf(e, name[4:]); s != Mixed {
			return vectorOf(s, dimension(name, 3))
		}
	case strings.HasPrefix(name, "mat") && dimension(name, 3) > 0 && dimension(name, 5) > 0 && name[4] == 'x':
		if s := r.componentOf(e, name[6:]); s != Mixed {
			return matrixOf(s, dimension(name, 3), dimension(name, 5))
		}
	}
	return nil
}

// componentOf reads the f32 of vec3f or vec3<f32>; it returns Mixed if there is none.
func (r *resolver) componentOf(e *expr, suffix string) Scalar {
	if suffix != "" || len(e.template) != 1 {
		return suffixScalars[suffix]
	}
	component := r.typeOf(e.template[0])
	if component.Kind != Number {
		r.fail(e.template[0].token, "%s takes a scalar type", e.token.text)
	}
	return component.Scalar
}

func (r *resolver) arrayType(e *expr) *Type {
	elem := r.typeOf(e.template[0])
	if tail, _ := elem.Tail(); tail != nil {
		r.fail(e.template[0].token, "an array's elements must have a fixed size")
	}
	if len(e.template) == 1 {
		return arrayOf(elem, 0)
	}
	n := r.count(e.template[1])
	if n == 0 || n > maxTypeBytes/elem.Stride() {
		r.fail(e.template[1].token, "an array cannot have %d elements of %s", n, elem)
	}
	return arrayOf(elem, n)
}
