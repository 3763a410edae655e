package lower

import (
	"slices"

	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// place is where a value is kept: in memory, or else in locals.
type place struct {
	t *typed.Type
	// variable is nil for a value that has no name.
	variable *typed.Variable

	// The place starts at offset + access.Offset.
	access flat.Access
	offset *flat.Value

	// choices has several entries once a vector or a matrix has been indexed at run time. One of them holds.
	choices []choice

	// path spells the place, and bounds has the indices that led to it. Only a checked kernel has them.
	path   string
	bounds []bound
}

type choice struct {
	holds  *flat.Value
	locals []*flat.Local
}

func (p *place) named(variable *typed.Variable) *place {
	p.variable, p.path = variable, variable.Name
	return p
}

func (l *lowerer) whole(memory *flat.Memory, t *typed.Type) *place {
	p := &place{t: t, access: flat.Access{Memory: memory, Extent: memory.Size}, offset: l.Int(0), path: "an array"}
	if memory.Space == flat.Private {
		p.offset = l.Op(flat.Mul, l.read(flat.LaneIndex), l.Int(wordBytes))
	}
	return p
}

// allocate returns private memory, which lasts until the call that is being inlined ends.
func (l *lowerer) allocate(t *typed.Type) *place {
	p := l.reserve(t)
	l.Clear(p.access.Memory, 0)
	return p
}

func (l *lowerer) reserve(t *typed.Type) *place {
	memory := &flat.Memory{Space: flat.Private, Start: l.privateTop, Size: sizeIn(flat.Private, t), Writable: true}
	l.privateTop += memory.Size
	if l.privateTop > maxPrivateBytes {
		l.refuse("each invocation's own arrays take more than 256 KiB, which is the CPU device's limit: keep them in a buffer")
	}
	l.program.PrivateBytes = max(l.program.PrivateBytes, l.privateTop)
	return l.whole(memory, t)
}

// holding returns a new place with a value in it.
func (l *lowerer) holding(t *typed.Type, value operand) *place {
	if value.place != nil {
		p := l.allocate(t)
		l.copy(p, value.place, typed.Position{})
		return p
	}
	locals := make([]*flat.Local, len(value.scalars))
	for i, v := range value.scalars {
		locals[i] = l.Declare(v)
	}
	return &place{t: t, choices: []choice{{l.Bool(true), locals}}}
}

// zeroed returns a new place with zero in it.
func (l *lowerer) zeroed(t *typed.Type) *place {
	if !holds(t, typed.Array) {
		return l.holding(t, l.scalarsOf(t, nil))
	}
	p := l.reserve(t)
	l.Clear(p.access.Memory, p.access.Memory.Size)
	return p
}

// scalarsOf returns constants with these bits, or zeros for nil.
func (l *lowerer) scalarsOf(t *typed.Type, bits []uint32) operand {
	kinds := scalarKinds(nil, t)
	if bits == nil {
		bits = make([]uint32, len(kinds))
	}
	return operand{scalars: each(len(kinds), func(i int) *flat.Value { return l.Const(kindOf(kinds[i]), false, bits[i]) })}
}

func (l *lowerer) constant(c *typed.Constant) operand {
	switch {
	case !holds(c.Type, typed.Array):
		return l.scalarsOf(c.Type, c.Bits)
	case c.Bits == nil:
		return operand{place: l.zeroed(c.Type)}
	}
	// A constant and its first element may share their first word.
	p := l.tables[&c.Bits[0]]
	if p == nil || p.t != c.Type {
		p = l.whole(&flat.Memory{Space: flat.Table, Start: wordBytes * len(l.program.Table), Size: wordBytes * len(c.Bits)}, c.Type)
		l.program.Table = append(l.program.Table, c.Bits...)
		l.tables[&c.Bits[0]] = p
	}
	return operand{place: p}
}

func (l *lowerer) field(p *place, member int) *place {
	part := *p
	part.t = p.t.Members[member].Type
	if l.Check {
		part.path += "." + p.t.Members[member].Name
	}
	if memory := p.access.Memory; memory != nil {
		part.access.Offset += offsetIn(memory.Space, p.t, member)
		return &part
	}
	first := scalarsBefore(p.t, member)
	part.choices = nil
	for _, c := range p.choices {
		part.choices = append(part.choices, choice{c.holds, c.locals[first:][:part.t.Scalars()]})
	}
	return &part
}

func (l *lowerer) element(p *place, index *flat.Value) *place {
	part := *p
	part.t = p.t.Element
	if l.Check {
		part.path += "[…]"
	}
	fixed, isFixed := index.Constant()
	isFixed = isFixed && int64(fixed) < int64(p.t.Count)
	memory := p.access.Memory
	if memory == nil {
		part.choices = l.narrow(p, index)
		return &part
	}
	stride := strideIn(memory.Space, p.t)
	if isFixed {
		part.access.Offset += int(fixed) * stride
		return &part
	}
	// Private memory is not checked again, since one lane must never reach another's.
	if memory.Space == flat.Private {
		memory.Indexed = true
		index = l.Op(flat.MinU, index, l.Int(p.t.Count-1))
	}
	part.offset = l.Op(flat.Add, p.offset, l.Op(flat.Mul, index, l.Int(stride)))
	part.access.Extent = part.access.Offset + stride
	return &part
}

func (l *lowerer) narrow(p *place, index *flat.Value) []choice {
	var choices []choice
	size := p.t.Element.Scalars()
	for _, c := range p.choices {
		for i := range p.t.Count {
			if holds := l.Op(flat.And, c.holds, l.Op(flat.Eq, index, l.Int(i))); !holds.Is(0) {
				choices = append(choices, choice{holds, c.locals[i*size:][:size]})
			}
		}
	}
	if choices == nil {
		return []choice{{l.Bool(false), p.choices[0].locals[:size]}}
	}
	return choices
}

// index is [lowerer.element] for an index that the shader's author wrote.
func (l *lowerer) index(p *place, index *flat.Value, e *typed.Index) *place {
	part := l.element(p, index)
	if l.Check {
		part.bounds = append(slices.Clip(p.bounds), bound{index, l.checkedLength(p), p.path, e})
	}
	return part
}

// length counts the elements of an array, a matrix or a vector.
func (l *lowerer) length(p *place) *flat.Value {
	if p.t.Count > 0 {
		return l.Int(p.t.Count)
	}
	size := l.Pure(flat.Value{Op: flat.BufferSize, Kind: flat.Int, Bits: uint32(p.access.Memory.Index)})
	return l.Op(flat.DivU, l.Op(flat.Sub, size, l.Int(p.access.Offset)), l.Int(p.t.Stride))
}
