// Package wgsl reads and rewrites WGSL, and packs Go values by its layouts. Package gpu/wgsl is its
// public face, and has aliases of most of these types: their exported fields and methods are public.
package wgsl

import (
	"fmt"
	"strings"
)

// Module is a WGSL source that has been read. It is safe for concurrent use.
type Module struct {
	source string
	decls  map[string]*decl
	order  []*decl
}

// Parse reads a module. A leading byte-order mark is ignored.
func Parse(source string) (m *Module, err error) {
	defer catch(&err)
	if len(source) > MaxSourceBytes {
		message := fmt.Sprintf("the source is %d bytes, and the limit is %d", len(source), MaxSourceBytes)
		return nil, &Error{Problem: PastLimit, Message: message}
	}
	module := &Module{source: trimByteOrderMark(source), decls: map[string]*decl{}}
	p := parser{source: module.source, tokens: lex(module.source)}
	for p.peek().kind != tokenEnd {
		d := p.declaration()
		if d == nil {
			continue
		}
		if module.decls[d.name.text] != nil {
			failAt(p.source, d.name.start(), BadSource, "'%s' is declared twice", d.name.text)
		}
		module.decls[d.name.text] = d
		module.order = append(module.order, d)
	}
	return module, nil
}

// ParseType reads a type that needs no declarations, such as "vec3f" or "array<u32, 4>", or one of
// the packed formats "i8", "u8", "i16" and "u16".
func ParseType(name string) (t *Type, err error) {
	for s := F32; s <= U16; s++ {
		if name == s.String() {
			return s.Type(), nil
		}
	}
	if t, err = parseType(name); err != nil || t.hasBool {
		message := fmt.Sprintf("%q is not a type: use one such as f32, i32, u32, f16, u8, vec3f or mat4x4f, "+
			"or a struct from a kernel's types", name[:min(len(name), 80)])
		return nil, &Error{Problem: BadArgument, Message: message}
	}
	return t, nil
}

func parseType(name string) (t *Type, err error) {
	defer catch(&err)
	p := parser{source: name, tokens: lex(name)}
	e := p.typeName()
	p.expect("")
	return (&Module{source: name}).newResolver().typeOf(e), nil
}

// Structs returns the module's structs that a buffer can hold, by name.
func (m *Module) Structs() (structs map[string]*Type, err error) {
	defer catch(&err)
	r := m.newResolver()
	structs = map[string]*Type{}
	for _, d := range m.order {
		if d.keyword != "struct" {
			continue
		}
		if t := r.declaredType(d); !t.hasBool {
			structs[t.Name] = t
		}
	}
	return structs, nil
}

func (m *Module) findEntry(name string) *decl {
	var names []string
	for _, d := range m.order {
		if d.keyword == "fn" && findAttribute(d.attributes, "compute") != nil {
			if d.name.text == name {
				return d
			}
			names = append(names, d.name.text)
		}
	}
	switch {
	case len(names) == 0:
		panic(&Error{Message: "the source has no entry point: mark a function with @compute @workgroup_size(64)"})
	case name != "":
		failArgument("there is no entry point %q; the source has %s", name, strings.Join(names, ", "))
	case len(names) > 1:
		failArgument("the source has several entry points: name one of %s as entry", strings.Join(names, ", "))
	}
	return m.decls[names[0]]
}
