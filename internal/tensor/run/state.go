package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// State is some tensors that are replaced together, such as an optimiser's. A recording reads it
// afresh at each replay, and advances it.
type State struct {
	runtime *Runtime
	// owner is what messages call it.
	owner string
	// values are held, and computed.
	values []*ir.Node
	// private is set if those must be nodes of its own, which it may redirect.
	private  bool
	disposed bool
}

// stateRead is an alias that marks where a value came from, so that a recording can tell that it
// would go stale.
type stateRead struct{ ir.NoParameters }

func (stateRead) Name() string { return "state" }

func isStateRead(n *ir.Node) bool {
	_, ok := n.Op.(stateRead)
	return ok
}

// NewState computes an optimiser's first values.
func (r *Runtime) NewState(values []*ir.Node) *State {
	s := r.newState("optimiser")
	s.Assign(values)
	return s
}

func (r *Runtime) newState(owner string) *State {
	if r.capture() != nil {
		ir.Refuse("the %s, made inside a recording, would start afresh each time: make it outside", owner)
	}
	return &State{runtime: r, owner: owner}
}

func (s *State) checkAlive() {
	if s.disposed {
		panic(engine.Errorf(engine.Disposed, s.runtime.op, "the %s has been disposed", s.owner))
	}
}

// Read returns the first count of the present values.
func (s *State) Read(count int) []*ir.Node {
	s.checkAlive()
	r, values := s.runtime, s.values
	for _, c := range r.captures {
		if use := c.useOf(s); use.assigned != nil {
			values = use.assigned
		}
	}
	reads := make([]*ir.Node, count)
	for i := range reads {
		read := ir.NewUntraced(stateRead{}, values[i].Type, values[i]).AsAlias()
		for _, c := range r.captures {
			c.know(read, c.useOf(s).present[i])
		}
		reads[i] = r.escapes.Enter(read)
	}
	return reads
}

// Operands is Read of all the values, for a caller that only computes with them. Outside a recording those need
// no nodes of their own.
func (s *State) Operands() []*ir.Node {
	if len(s.runtime.captures) > 0 {
		return s.Read(len(s.values))
	}
	s.checkAlive()
	operands := make([]*ir.Node, len(s.values))
	for i, n := range s.values {
		operands[i] = s.runtime.escapes.Enter(n)
	}
	return operands
}

// Assign computes new values, and replaces all of the present ones by them.
func (s *State) Assign(values []*ir.Node) {
	s.checkAlive()
	r := s.runtime
	values = slices.Clone(values)
	for i, n := range values {
		r.escapes.Leave(n)
		values[i] = widened(n)
	}
	if c := r.capture(); c != nil {
		c.assign(s, values)
		return
	}
	r.Evaluate(values...)
	s.replace(values)
}

// replace takes computed values.
func (s *State) replace(values []*ir.Node) {
	next := make([]*ir.Node, len(values))
	for i, n := range values {
		if s.private {
			next[i] = s.runtime.twin(n).Hold()
		} else {
			next[i] = primitive.Reshape(primitive.StopGradient(underlying(n)), n.Shape).Hold()
		}
	}
	for _, n := range s.values {
		n.Release()
	}
	s.values = next
}

// twin returns a new node that shares the memory of a computed one. If either is a variable's, the other
// keeps its value and its memory when that is updated.
func (r *Runtime) twin(n *ir.Node) *ir.Node {
	snapshot, err := r.stream.Snapshot(r.op, memoryOf(underlying(n)))
	r.must(err)
	return ir.Stored(n.Type, snapshot)
}

// Dispose frees the values. It is called outside Do.
func (s *State) Dispose() {
	s.runtime.Free(func() {
		s.replace(nil)
		s.disposed = true
	})
}

// Clone returns n's value as a node that no longer stands for the state that it was read from.
func (r *Runtime) Clone(n *ir.Node) *ir.Node {
	for _, c := range r.captures {
		if c.knows(n) {
			return n
		}
	}
	if isStateRead(n) {
		return primitive.Reshape(primitive.StopGradient(underlying(n)), n.Shape)
	}
	return n
}
