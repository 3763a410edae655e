package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// load returns the value that is in a place now.
func (l *lowerer) load(p *place, at typed.Position) operand {
	if !holds(p.t, typed.Array) || !p.access.Memory.Writable {
		return l.valueAt(p, at)
	}
	l.checkBounds(p, at, false)
	copied := l.allocate(p.t)
	l.copy(copied, p, at)
	return operand{place: copied}
}

func (l *lowerer) store(p *place, value operand, at typed.Position) {
	l.checkBounds(p, at, true)
	if value.place != nil {
		l.copy(p, value.place, at)
	} else {
		l.storeScalars(p, value.scalars, at)
	}
}

// valueAt is a load that copies no array, for a place that will not change.
func (l *lowerer) valueAt(p *place, at typed.Position) operand {
	l.checkBounds(p, at, false)
	if !holds(p.t, typed.Array) {
		return operand{scalars: l.loadScalars(p, at)}
	}
	same := *p
	same.bounds = nil
	return operand{place: &same}
}

// longestUnrolledCopy is in scalars.
const longestUnrolledCopy = 64

func (l *lowerer) copy(to, from *place, at typed.Position) {
	t := to.t
	element := func(i *flat.Value) { l.copy(l.element(to, i), l.element(from, i), at) }
	switch {
	case !holds(t, typed.Array):
		l.storeScalars(to, l.loadScalars(from, at), at)
	case t.Kind == typed.Struct:
		for member := range t.Members {
			l.copy(l.field(to, member), l.field(from, member), at)
		}
	case t.Scalars() > longestUnrolledCopy:
		l.Count(l.Int(t.Count), 1, element)
	default:
		for i := range t.Count {
			element(l.Int(i))
		}
	}
}

// cell is one scalar in memory.
type cell struct {
	*place
	kind   typed.Kind
	access *flat.Access
}

func (c cell) width() uint8 {
	if c.kind == typed.F16 && c.access.Memory.Space == flat.Buffer {
		return 2
	}
	return wordBytes
}

// cells appends the scalars of a place in memory that holds no array.
func (l *lowerer) cells(cells []cell, p *place) []cell {
	l.spend()
	switch p.t.Kind {
	case typed.Struct:
		for member := range p.t.Members {
			cells = l.cells(cells, l.field(p, member))
		}
	case typed.Matrix:
		for column := range p.t.Count {
			cells = l.cells(cells, l.element(p, l.Int(column)))
		}
	case typed.Vector:
		stride := strideIn(p.access.Memory.Space, p.t)
		for i := range p.t.Count {
			access := p.access
			access.Component, access.InRow = i*stride, stride == wordBytes && p.t.Count > 2
			cells = append(cells, cell{p, p.t.Scalar(), &access})
		}
	default:
		cells = append(cells, cell{p, p.t.Scalar(), new(p.access)})
	}
	return cells
}

func (l *lowerer) loadScalars(p *place, at typed.Position) []*flat.Value {
	if p.access.Memory == nil {
		return each(p.t.Scalars(), func(i int) *flat.Value {
			v := l.Get(p.choices[0].locals[i])
			for _, c := range p.choices[1:] {
				v = l.Op(flat.Select, c.holds, l.Get(c.locals[i]), v)
			}
			return v
		})
	}
	cells := l.cells(nil, p)
	for _, c := range cells {
		l.watch(c, at, Reading)
	}
	return each(len(cells), func(i int) *flat.Value { return l.loadCell(cells[i]) })
}

func (l *lowerer) loadCell(c cell) *flat.Value {
	load := flat.Value{Op: flat.Load, Kind: kindOf(c.kind), Width: c.width(), Access: c.access, Args: []*flat.Value{c.offset}}
	if c.kind == typed.Bool || load.Width == 2 {
		load.Kind = flat.Int
	}
	var v *flat.Value
	switch memory := c.access.Memory; {
	case memory.Space == flat.Table && c.offset.Is(0):
		v = l.Const(load.Kind, false, l.program.Table[(memory.Start+c.access.Offset+c.access.Component)/wordBytes])
	case memory.Writable:
		v = l.Emit(load)
	default:
		v = l.Pure(load)
	}
	switch {
	case c.kind == typed.Bool:
		return l.Op(flat.Ne, v, l.Int(0))
	case load.Width == 2:
		return l.halfWithBits(v)
	default:
		return v
	}
}

func (l *lowerer) storeScalars(p *place, values []*flat.Value, at typed.Position) {
	if p.access.Memory == nil {
		for _, c := range p.choices {
			for i, local := range c.locals {
				if c.holds.Is(1) {
					l.Set(local, values[i])
				} else {
					l.Set(local, l.Op(flat.Select, c.holds, values[i], l.Get(local)))
				}
			}
		}
		return
	}
	for i, c := range l.cells(nil, p) {
		v := values[i]
		l.watch(c, at, Writing)
		l.checkFinite(c, v, at)
		if c.kind == typed.Bool {
			v = l.Op(flat.Select, v, l.Int(1), l.Int(0))
		} else if c.width() == 2 {
			v = l.bitsOfHalf(v)
		}
		l.Emit(flat.Value{Op: flat.Store, Width: c.width(), Access: c.access, Args: []*flat.Value{c.offset, v}})
	}
}

func (l *lowerer) atomic(op flat.AtomicOp, p *place, at typed.Position, values ...*flat.Value) *flat.Value {
	l.checkBounds(p, at, op != flat.AtomicLoad)
	return l.Emit(flat.Value{
		Op: flat.Atomic, Kind: flat.Int, Bits: uint32(op), Width: wordBytes, Access: new(p.access),
		Args: append([]*flat.Value{p.offset}, values...),
	})
}
