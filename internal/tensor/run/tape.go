package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// slot numbers a buffer of a tape.
type slot int

// Tape is the work of a recorded function, for one arrangement of its arguments.
type Tape struct {
	// ID counts among the function's tapes.
	ID      int
	runtime *Runtime

	// Each slot is filled by one of these, or by the step that makes it.
	parameters []parameter
	// tensorParts take the parts of the parameters that are tensors.
	tensorParts []slot
	fixed       []fixed
	states      []*stateUse

	steps []step
	// results are the parts of the function's results, which resultForms put together.
	results     []result
	resultForms []primitive.Form
	// buffers has what is in each slot during a play.
	buffers []*engine.Buffer
	// made marks the slots whose buffers a play makes, and so owns.
	made []bool
}

type parameter struct {
	// These are set for a parameter that is a buffer, a number or a handle.
	slot   slot
	number *ir.Argument
	handle *engine.HandleStandIn
}

// fixed is a buffer that every play uses: the caller's, or that of a tensor, which is then held.
type fixed struct {
	slot   slot
	buffer *engine.Buffer
	tensor *ir.Node
}

// stateUse is how a tape uses a state.
type stateUse struct {
	state *State
	types []ir.Type
	// before has the state's values at the start of a play, and present those at its end.
	before, present []slot
	advances        bool
	// assigned has the held nodes of present while the tape is captured, if the state has advanced.
	assigned []*ir.Node
}

func (u *stateUse) forgetAssigned() {
	for _, n := range u.assigned {
		n.Release()
	}
	u.assigned = nil
}

type result struct {
	ir.Type
	slot slot
}

func (t *Tape) newSlot() slot {
	t.buffers = append(t.buffers, nil)
	return slot(len(t.buffers) - 1)
}

// owns reports whether a number is one of this tape's parameters.
func (t *Tape) owns(number *ir.Argument) bool {
	return number != nil && number.Index < len(t.parameters) && t.parameters[number.Index].number == number
}

func (t *Tape) allows(arguments []Argument) bool {
	for i, p := range t.parameters {
		if p.number != nil && !p.number.Allows(arguments[i].Number) {
			return false
		}
	}
	return true
}

// finish drops all that has no effect on a result, a state or a buffer, and works out when each
// buffer can be freed.
func (t *Tape) finish() {
	needed := make([]bool, len(t.buffers))
	for _, result := range t.results {
		needed[result.slot] = true
	}
	for _, use := range t.states {
		for _, s := range use.present {
			needed[s] = needed[s] || use.advances
		}
	}
	t.made = make([]bool, len(t.buffers))
	for _, s := range t.steps {
		for _, made := range s.makes {
			t.made[made] = true
		}
	}
	var steps []step
	for _, s := range slices.Backward(t.steps) {
		if !s.action.finish(t.runtime, &s, needed) {
			continue
		}
		for _, used := range slices.Concat(s.makes, s.reads) {
			if !needed[used] && t.made[used] {
				s.frees = append(s.frees, used)
			}
			needed[used] = true
		}
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	t.steps = steps

	t.fixed = slices.DeleteFunc(t.fixed, func(f fixed) bool {
		if !needed[f.slot] && f.tensor != nil {
			f.tensor.Release()
		}
		return !needed[f.slot]
	})
	t.states = slices.DeleteFunc(t.states, func(use *stateUse) bool {
		return !use.advances && !slices.ContainsFunc(use.before, func(s slot) bool { return needed[s] })
	})
}

// Play does the work on arguments that suit the tape, and returns the function's results.
func (t *Tape) Play(arguments []Argument) []*ir.Node {
	r := t.runtime
	defer t.empty()
	t.fill(arguments)
	// A refused play must have no effect, so whatever could refuse a step is checked first.
	for i := range t.steps {
		t.steps[i].action.check(t, &t.steps[i])
	}
	for i := range t.steps {
		s := &t.steps[i]
		s.action.play(t, s, arguments)
		for _, free := range s.frees {
			t.buffers[free].Dispose()
			t.buffers[free] = nil
		}
	}

	nodes := map[slot]*ir.Node{}
	nodeOf := func(s slot, like ir.Type) *ir.Node {
		if nodes[s] == nil {
			nodes[s] = r.borrow(ir.Stored(like, t.take(s)))
		}
		return primitive.Reshape(nodes[s], like.Shape)
	}
	parts := make([]*ir.Node, len(t.results))
	for i, result := range t.results {
		parts[i] = nodeOf(result.slot, result.Type)
	}
	results := make([]*ir.Node, len(t.resultForms))
	for i, form := range t.resultForms {
		results[i], parts = r.escapes.Enter(form.Of(parts[:form.Parts()])), parts[form.Parts():]
	}
	for _, use := range t.states {
		if use.advances {
			values := make([]*ir.Node, len(use.present))
			for i, s := range use.present {
				values[i] = nodeOf(s, use.types[i])
			}
			// Later states may yet read this one's old buffers.
			defer use.state.replace(values)
		}
	}
	return results
}

// fill puts in their slots the buffers that a play does not make.
func (t *Tape) fill(arguments []Argument) {
	r := t.runtime
	var tensors []*ir.Node
	var callers []*engine.Buffer
	for i, a := range arguments {
		if a.Tensor != nil {
			tensors = primitive.AppendParts(tensors, a.Tensor)
		} else if a.Buffer != nil {
			t.buffers[t.parameters[i].slot] = a.Buffer
			callers = append(callers, a.Buffer)
		}
	}
	for _, f := range t.fixed {
		t.buffers[f.slot] = f.buffer
		if f.tensor == nil {
			callers = append(callers, f.buffer)
		}
	}
	if len(callers) > 0 {
		r.must(r.stream.CheckAlive(r.op, callers))
	}
	for _, use := range t.states {
		use.state.checkAlive()
		for i, n := range use.state.values {
			if underlying(n).Memory == nil {
				// It came from a variable, which has since been updated in place.
				r.evaluate([]*ir.Node{n}, false)
			}
			t.buffers[use.before[i]] = memoryOf(underlying(n))
		}
	}
	r.evaluate(tensors, false)
	for i, n := range tensors {
		t.buffers[t.tensorParts[i]] = memoryOf(underlying(n))
	}
}

// take returns a slot's value as a buffer for the caller to dispose.
func (t *Tape) take(s slot) *engine.Buffer {
	b := t.buffers[s]
	if t.made[s] {
		t.buffers[s] = nil
		return b
	}
	snapshot, err := t.runtime.stream.Snapshot(t.runtime.op, b)
	t.runtime.must(err)
	return snapshot
}

// empty frees what a play that failed has left in the slots.
func (t *Tape) empty() {
	for s, b := range t.buffers {
		if b != nil && t.made[s] {
			b.Dispose()
		}
		t.buffers[s] = nil
	}
}

func (t *Tape) dispose() {
	for _, s := range t.steps {
		s.action.dispose()
	}
	for _, f := range t.fixed {
		if f.tensor != nil {
			f.tensor.Release()
		}
	}
	t.steps, t.fixed = nil, nil
}
