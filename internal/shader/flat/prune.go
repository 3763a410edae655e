package flat

// pruner finds the instructions that have an effect, and those that they need.
type pruner struct {
	live    []bool
	parents []*Value
	// assignments has the Declare and the Sets of each local, until something needs them.
	assignments [][]*Value
	pending     []*Value
	// exited is set for each Block that an Exit leaves.
	exited []bool
}

// prune removes what cannot be reached, what is not needed, and blocks that nothing leaves early.
func prune(f *Function) {
	p := pruner{
		live: make([]bool, f.Values), exited: make([]bool, f.Values), parents: make([]*Value, f.Values),
		assignments: make([][]*Value, f.Locals),
	}
	p.survey(f.Body, nil)
	for len(p.pending) > 0 {
		v := p.pending[len(p.pending)-1]
		p.pending = p.pending[:len(p.pending)-1]
		p.need(p.parents[v.ID])
		p.need(v.Args...)
		if v.Op == Get {
			p.need(p.assignments[v.Local.ID]...)
			p.assignments[v.Local.ID] = nil
		}
	}
	f.Body = p.keep(make([]*Value, 0, len(f.Body)), f.Body)
}

func (p *pruner) need(values ...*Value) {
	for _, v := range values {
		if v != nil && !p.live[v.ID] {
			p.live[v.ID] = true
			p.pending = append(p.pending, v)
		}
	}
}

// survey reports whether the end of the list can be reached.
func (p *pruner) survey(list []*Value, parent *Value) bool {
	for i, v := range list {
		p.parents[v.ID] = parent
		if v.Op == Exit && v.Target == parent {
			// What follows cannot be reached, so the block ends here anyway.
			parent.Body = list[:i]
			return true
		}
		if v.Op.HasEffect() {
			p.need(v)
		}
		switch v.Op {
		case Declare, Set:
			p.assignments[v.Local.ID] = append(p.assignments[v.Local.ID], v)
		case Exit:
			p.exited[v.Target.ID] = true
			return false
		case Return:
			return false
		case If:
			thenEnds, elseEnds := p.survey(v.Body, v), p.survey(v.Else, v)
			if !thenEnds && !elseEnds {
				return false
			}
		case Block:
			if !p.survey(v.Body, v) && !p.exited[v.ID] {
				return false
			}
		case Loop:
			p.survey(v.Body, v)
			return false
		}
	}
	return true
}

func (p *pruner) keep(kept, list []*Value) []*Value {
	for _, v := range list {
		switch {
		case !p.live[v.ID]:
		case v.Op == Block && !p.exited[v.ID]:
			kept = p.keep(kept, v.Body)
		case v.Op.Branches():
			v.Body, v.Else = p.keep(make([]*Value, 0, len(v.Body)), v.Body), p.keep(nil, v.Else)
			kept = append(kept, v)
		default:
			kept = append(kept, v)
		}
	}
	return kept
}
