package flat

// cell is one scalar of a private memory.
type cell struct {
	memory *Memory
	offset int
}

// promoter turns the private arrays that have only fixed indices into locals, which engines keep in registers.
type promoter struct {
	*Builder
	locals map[cell]*Local
	// declarations has those that take the place of each memory's Clear.
	declarations map[*Memory][]*Value
}

func (b *Builder) promote() {
	p := promoter{Builder: b, locals: map[cell]*Local{}, declarations: map[*Memory][]*Value{}}
	Walk(b.function.Body, p.replaceAccess)
	b.function.Body = p.replaceClears(b.function.Body)
}

func isPromoted(v *Value) bool {
	return v.Access != nil && v.Access.Memory.Space == Private && !v.Access.Memory.Indexed
}

func (p *promoter) replaceAccess(v *Value) {
	switch {
	case !isPromoted(v):
	case v.Op == Load:
		*v = Value{Op: Get, ID: v.ID, Kind: v.Kind, Local: p.localAt(v.Access, v.Kind)}
	case v.Op == Store:
		*v = Value{Op: Set, ID: v.ID, Args: v.Args[1:], Local: p.localAt(v.Access, v.Args[1].Kind)}
	}
}

func (p *promoter) localAt(access *Access, kind Kind) *Local {
	at := cell{access.Memory, access.Offset + access.Component}
	if p.locals[at] == nil {
		p.locals[at] = p.newLocal(kind, false)
		declaration := p.place(Value{Op: Declare, Local: p.locals[at], Args: []*Value{p.Const(kind, false, 0)}}, nil)
		p.declarations[at.memory] = append(p.declarations[at.memory], declaration)
	}
	return p.locals[at]
}

func (p *promoter) replaceClears(list []*Value) []*Value {
	replaced := make([]*Value, 0, len(list))
	for _, v := range list {
		if isPromoted(v) {
			replaced = append(replaced, p.declarations[v.Access.Memory]...)
			continue
		}
		v.Body, v.Else = p.replaceClears(v.Body), p.replaceClears(v.Else)
		replaced = append(replaced, v)
	}
	return replaced
}
