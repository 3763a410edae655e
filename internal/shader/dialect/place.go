package dialect

import (
	"slices"
	"strings"

	"example.com/weft/internal/shader/typed"
)

// A place is what a pointer points to: a variable, and a path into it.
type place struct {
	// root is the text of a reference to the variable.
	root     string
	variable *typed.Variable
	// own is set for a variable of the function that is being written.
	own  bool
	path []step
}

// A step takes a member or an element of a value of the type from.
type step struct {
	from   *typed.Type
	member int
	// index is the text of an element's index.
	index string
}

func (s step) String() string {
	switch {
	case s.from.Kind == typed.Struct:
		return "." + memberName(s.member)
	case wrapsElements(s.from):
		return "[" + s.index + "]." + memberName(0)
	}
	return "[" + s.index + "]"
}

func (p place) String() string {
	var text strings.Builder
	text.WriteString(p.root)
	for _, s := range p.path {
		text.WriteString(s.String())
	}
	return text.String()
}

func (p place) then(s step) place {
	p.path = append(slices.Clip(p.path), s)
	return p
}

// place evaluates a pointer.
func (b *body) place(e typed.Expression) place {
	switch e := e.(type) {
	case *typed.Address:
		if name, own := b.variables[e.Variable]; own {
			return place{root: name, variable: e.Variable, own: true}
		}
		return place{root: b.globals[e.Variable], variable: e.Variable}
	case *typed.Name:
		return b.pointers[e.Value]
	case *typed.Field:
		return b.place(e.Base).then(step{from: typeOf(e.Base).Element, member: e.Member})
	case *typed.Index:
		base := b.place(e.Base)
		return base.then(b.element(typeOf(e.Base).Element, e.Index))
	}
	panic("an expression of an unknown kind gives a pointer")
}

// element keeps a known index within bounds. naga looks through a let, and refuses an index that WGSL allows there.
func (b *body) element(from *typed.Type, index typed.Expression) step {
	known, isKnown := b.knownBits(index)
	if !isKnown {
		return step{from: from, index: b.pinned(index)}
	}
	if !isRuntimeSized(from) {
		known = min(known, uint32(from.Count-1))
	}
	return step{from: from, index: literal(typed.U32, known)}
}

// knownBits gives the value of a scalar that is a constant, or a name for one.
func (b *body) knownBits(e typed.Expression) (bits uint32, known bool) {
	switch e := e.(type) {
	case *typed.Constant:
		if e.Bits == nil {
			return 0, e.Type.IsScalar()
		}
		return e.Bits[0], e.Type.IsScalar()
	case *typed.Name:
		bits, known = b.known[e.Value]
	}
	return bits, known
}

// inMemory returns a reference to a value, which naga can then index at run time. Nothing writes to it.
func (b *body) inMemory(e typed.Expression) string {
	switch e := e.(type) {
	case *typed.Constant:
		return b.tableOf(e)
	case *typed.Name:
		// It is copied where it is declared, and so not in each turn of a loop that reads it.
		v := b.values[e.Value]
		b.lines[v.line] = "var" + b.lines[v.line][len("let"):]
		return v.name
	case *typed.Field:
		return b.inMemory(e.Base) + step{from: typeOf(e.Base), member: e.Member}.String()
	case *typed.Index:
		return b.inMemory(e.Base) + b.element(typeOf(e.Base), e.Index).String()
	}
	name := b.newName("copy")
	b.add("var %s = %s;", name, b.value(e))
	return name
}
