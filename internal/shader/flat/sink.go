package flat

import "slices"

// branch is a list of instructions, and where it lies among the others.
type branch struct {
	parent *branch
	depth  int
	isLoop bool
	list   *[]*Value
	// sunk has the values that have moved here, last first.
	sunk []*Value
}

// join returns the innermost list that holds both. The receiver may be nil.
func (b *branch) join(other *branch) *branch {
	if b == nil {
		return other
	}
	for b != other {
		if b.depth > other.depth {
			b = b.parent
		} else {
			other = other.parent
		}
	}
	return b
}

// sinker visits instructions from last to first, so that it has seen a value's uses before the value.
type sinker struct {
	// uses has the innermost list that holds all of each value's uses.
	uses     []*branch
	branches []*branch
}

// Sink moves each computed value into the innermost branch that needs it, but never into a loop.
func Sink(f *Function) {
	s := sinker{uses: make([]*branch, f.Values)}
	s.visit(&branch{list: &f.Body})
	for _, b := range s.branches {
		slices.Reverse(b.sunk)
		*b.list = append(b.sunk, slices.DeleteFunc(*b.list, func(v *Value) bool { return v == nil })...)
	}
}

func (s *sinker) visit(here *branch) {
	s.branches = append(s.branches, here)
	for i, v := range slices.Backward(*here.list) {
		for _, inner := range [...]*[]*Value{&v.Else, &v.Body} {
			if len(*inner) > 0 {
				s.visit(&branch{parent: here, depth: here.depth + 1, isLoop: v.Op == Loop, list: inner})
			}
		}
		home := s.homeOf(v, here)
		if home != here {
			(*here.list)[i], home.sunk = nil, append(home.sunk, v)
		}
		for _, arg := range v.Args {
			s.uses[arg.ID] = s.uses[arg.ID].join(home)
		}
	}
}

func (s *sinker) homeOf(v *Value, here *branch) *branch {
	home := s.uses[v.ID]
	if home == nil || !v.Op.onlyComputes() {
		return here
	}
	for b := home; b != here; b = b.parent {
		if b.isLoop {
			home = b.parent
		}
	}
	return home
}
