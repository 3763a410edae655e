package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// SiteKind says what happens at a [Site], and what its record holds.
type SiteKind uint8

// The kinds of site.
const (
	ReadOutOfBounds  SiteKind = iota // the index, and the length
	WriteOutOfBounds                 // the same
	NotFinite                        // the offset in the variable, and the value
	Printing                         // the scalars of the parts, for an assertion too
	Reading                          // for a race: the offset in the variable, the other site, and the other invocation
	Writing                          // the same
)

// Site is a place in the source that the checker can report.
type Site struct {
	Kind     SiteKind
	Position typed.Position
	Variable *typed.Variable
	// Path spells what is indexed out of bounds, and Signed is set if the index is an i32.
	Path   string
	Signed bool
	Print  *typed.Print
}

// IsFault reports whether the site's record ends the dispatch.
func (s *Site) IsFault() bool { return s.Kind != Printing || s.Print.Condition != nil }

// maxPrinted is the number of scalars that one line may show.
const maxPrinted = 64

// bound is an index, which must be below a length when the element is accessed.
type bound struct {
	index, length *flat.Value
	path          string
	source        *typed.Index
}

func (l *lowerer) site(site Site) uint32 {
	number, known := l.sites[site]
	if !known {
		number = uint32(len(l.program.Sites))
		l.sites[site] = number
		l.program.Sites = append(l.program.Sites, site)
	}
	return number
}

func (l *lowerer) record(site Site, values ...*flat.Value) {
	l.Emit(flat.Value{Op: flat.Record, Bits: l.site(site), Args: values})
}

func (l *lowerer) checkBounds(p *place, at typed.Position, writes bool) {
	for _, b := range p.bounds {
		site := Site{Kind: ReadOutOfBounds, Position: at, Path: b.path, Signed: b.source.Index.Info().Type.Kind == typed.I32}
		if writes {
			site.Kind = WriteOutOfBounds
		}
		l.If(l.Op(flat.LtU, b.index, b.length), nil, func() { l.record(site, b.index, b.length) })
	}
}

func (l *lowerer) offsetOf(c cell) *flat.Value {
	return l.Op(flat.Add, c.offset, l.Int(c.access.Offset+c.access.Component))
}

// watch notes an access to memory that invocations share.
func (l *lowerer) watch(c cell, at typed.Position, kind SiteKind) {
	if memory := c.access.Memory; l.Check && memory.Writable && memory.Space != flat.Private {
		site := l.site(Site{Kind: kind, Position: at, Variable: c.variable})
		l.Emit(flat.Value{Op: flat.Watch, Bits: site, Access: c.access, Args: []*flat.Value{l.offsetOf(c)}})
	}
}

func (l *lowerer) checkFinite(c cell, v *flat.Value, at typed.Position) {
	if l.Check && l.Finite && v.Kind == flat.Float && c.access.Memory.Space == flat.Buffer {
		l.If(l.isFinite(v), nil, func() { l.record(Site{Kind: NotFinite, Position: at, Variable: c.variable}, l.offsetOf(c), v) })
	}
}

func (l *lowerer) print(s *typed.Print) {
	if !l.Check {
		return
	}
	holds := l.Bool(false)
	if s.Condition != nil {
		holds = l.one(s.Condition)
	}
	l.If(holds, nil, func() {
		var values []*flat.Value
		for _, part := range s.Parts {
			if part.Value == nil {
				continue
			}
			if len(values)+part.Value.Info().Type.Scalars() > maxPrinted {
				panic(&typed.Error{Position: s.Position, Message: "a line can print at most 64 numbers"})
			}
			values = l.appendScalars(values, l.expression(part.Value))
		}
		l.record(Site{Kind: Printing, Position: s.Position, Print: s}, values...)
	})
}

// appendScalars takes any value apart.
func (l *lowerer) appendScalars(values []*flat.Value, value operand) []*flat.Value {
	p := value.place
	if p == nil {
		return append(values, value.scalars...)
	}
	for member := range p.t.Members {
		values = l.appendScalars(values, l.valueAt(l.field(p, member), typed.Position{}))
	}
	for i := range p.t.Count {
		values = l.appendScalars(values, l.valueAt(l.element(p, l.Int(i)), typed.Position{}))
	}
	return values
}

// checkedLength leaves out an element that is bound only because a binding has whole words, and is never empty.
func (l *lowerer) checkedLength(p *place) *flat.Value {
	if p.t.Count > 0 {
		return l.length(p)
	}
	ofBuffer := func(op flat.Op) *flat.Value {
		return l.Pure(flat.Value{Op: op, Kind: flat.Int, Bits: uint32(p.access.Memory.Index)})
	}
	data := l.Op(flat.Sub, l.Op(flat.Sub, ofBuffer(flat.BufferSize), ofBuffer(flat.BufferPadding)), l.Int(p.access.Offset))
	begun := l.Op(flat.DivU, l.Op(flat.Add, data, l.Int(p.t.Stride-1)), l.Int(p.t.Stride))
	return l.Op(flat.MinU, begun, l.length(p))
}
