package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

// Variable is the state of one tensor. When it is assigned an update of its own value, it writes only
// the block that changes.
//
// The old value may still have handles then, as it does in v.assign(v.value.update(...)). So the block is
// saved first, and the old node is redirected to a lazy update that puts it back. A replay has no such
// handles as a rule, and copies the whole value if it finds one.
type Variable struct {
	state *State
	ir.Type
	// past has the old values that rest on the present one, and may still be alive.
	past []pastValue
}

type pastValue struct {
	node       *ir.Node
	savedBytes int
}

// maxPastValues bounds the chain of updates behind a handle that is never disposed.
const maxPastValues = 256

// NewVariable computes its first value.
func (r *Runtime) NewVariable(value *ir.Node) *Variable {
	v := &Variable{state: r.newState("variable"), Type: value.Type}
	v.state.private = true
	v.replace(value)
	return v
}

// Value returns the present value.
func (v *Variable) Value() *ir.Node { return v.state.Read(1)[0] }

// Dispose frees the value. It is called outside Do.
func (v *Variable) Dispose() { v.state.Dispose() }

// Assign computes a new value, of the same type and shape.
func (v *Variable) Assign(value *ir.Node) {
	v.state.checkAlive()
	if value.Weak {
		value = primitive.Coerce(value, v.DType)
	}
	if value.DType != v.DType || !ir.SameShape(value.Shape, v.Shape) {
		ir.Refuse("a variable of %s %v cannot be given %s %v", v.DType, v.Shape, value.DType, value.Shape)
	}
	if c := v.state.runtime.capture(); c != nil {
		v.recordUpdates(c, value)
	} else if v.updateInPlace(value) {
		return
	}
	v.replace(value)
}

func (v *Variable) replace(value *ir.Node) {
	if c := value.Constant(); c != nil {
		// The caller's zeros would otherwise keep the memory too, and the first update would copy it.
		value = ir.New(c, value.Type)
	}
	v.state.Assign([]*ir.Node{value})
	v.past = nil
}

// updatesTo returns the updates that are still to be computed for n, first one first, and the node
// that they start from. valueOf sees through aliases, and reports whether what it finds has a value.
func updatesTo(n *ir.Node, valueOf func(*ir.Node) (*ir.Node, bool)) (start *ir.Node, updates []*ir.Node) {
	for {
		found, computed := valueOf(n)
		if computed {
			slices.Reverse(updates)
			return found, updates
		}
		x, _, _, isUpdate := primitive.UpdateOperands(found)
		// A trace needs the node as it is.
		if !isUpdate || n.Traced() || found.Traced() || n.OfSample {
			return nil, nil
		}
		n, updates = x, append(updates, found)
	}
}

// ownUpdatesTo returns the updates that lead from the present value to n, if nothing else does.
func (v *Variable) ownUpdatesTo(n *ir.Node) []*ir.Node {
	start, updates := updatesTo(n, func(n *ir.Node) (*ir.Node, bool) {
		n = underlying(n)
		return n, n.Memory != nil
	})
	if start != v.state.values[0] {
		return nil
	}
	return updates
}

// updateInPlace reports whether it has assigned the value.
func (v *Variable) updateInPlace(value *ir.Node) bool {
	r, updates := v.state.runtime, v.ownUpdatesTo(value)
	// A recording that another goroutine is making may rely on the present node.
	if len(updates) == 0 || len(r.captures) > 0 || !v.hasRoomFor(updates) {
		return false
	}
	// Whatever may be refused comes before the first write.
	var operands []*ir.Node
	for _, update := range updates {
		_, values, offset, _ := primitive.UpdateOperands(update)
		if operands = append(operands, values); offset.Constant() == nil {
			operands = append(operands, offset)
		}
	}
	r.evaluate(partsOf(operands), false)
	// That may have taken the value of one of the updates.
	if updates = v.ownUpdatesTo(value); len(updates) == 0 {
		return false
	}
	for _, update := range updates {
		v.apply(update)
	}
	return true
}

// hasRoomFor reports whether the saved blocks would still be few, and take less memory than a copy.
func (v *Variable) hasRoomFor(updates []*ir.Node) bool {
	v.past = slices.DeleteFunc(v.past, func(p pastValue) bool { return p.node.Holds() == 0 })
	bytes := 0
	for _, p := range v.past {
		bytes += p.savedBytes
	}
	for _, update := range updates {
		_, values, _, _ := primitive.UpdateOperands(update)
		bytes += values.Bytes()
	}
	return len(v.past)+len(updates) <= maxPastValues && bytes < v.Bytes()
}

// apply writes one update of the present value, whose operands have been computed.
func (v *Variable) apply(update *ir.Node) {
	r, old := v.state.runtime, v.state.values[0]
	_, values, offset, _ := primitive.UpdateOperands(update)
	saved := primitive.DynamicSlice(primitive.Reshape(old, update.Shape), offset, values.Shape, 0)
	r.evaluate([]*ir.Node{saved}, false)
	next := ir.Stored(v.Type, r.amend(memoryOf(old), primitive.Patch(update.Type, values, offset)))

	v.state.values[0] = next.Hold()
	old.Redirect(primitive.Update(primitive.Reshape(next, update.Shape), saved, offset))
	update.Redirect(next)
	v.past = append(v.past, pastValue{old, saved.Bytes()})
	old.Release()
}

// amend disposes a buffer, and returns one with its value and a patch.
func (r *Runtime) amend(b *engine.Buffer, patch *ir.Node) *engine.Buffer {
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: []*ir.Node{r.borrow(patch)}})
	e := r.compiler.cached(g.Key)
	if e == nil {
		e = r.compiler.compile(string(g.Key), g.Outline(), r.Tuner)
	}
	inputs, constants := operandsOf(&g)
	program := e.programFor(r.Tuner, nil)
	heir, err := r.stream.Inherit(r.op, b)
	r.must(err)
	work := program.work(inputs, []*engine.Buffer{heir}, constants)
	work.Amends = true
	r.must(r.stream.Run(r.op, work))
	return heir
}

// recordUpdates adds a step for each update that leads from the present value to n, if nothing else does.
func (v *Variable) recordUpdates(c *Capture, n *ir.Node) {
	start, updates := updatesTo(n, func(n *ir.Node) (*ir.Node, bool) {
		n = c.underlying(n)
		return n, n.Memory != nil || c.knows(n)
	})
	use := c.useOf(v.state)
	if len(updates) == 0 || !c.knows(start) || c.nodes[start] != use.present[0] {
		return
	}
	from := use.present[0]
	for _, update := range updates {
		from = c.addPatch(update, &inheritance{from: from, use: use})
	}
}

// addPatch adds the step that computes an update, and returns its slot.
func (c *Capture) addPatch(update *ir.Node, of *inheritance) slot {
	_, values, offset, _ := primitive.UpdateOperands(update)
	patch := c.runtime.borrow(primitive.Patch(update.Type, values, offset))
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: []*ir.Node{patch}, Known: c.knows})
	if slices.ContainsFunc(g.Inputs, func(n *ir.Node) bool { return c.knows(n) && c.nodes[n] == of.from }) {
		// What reads the old value must have ended before that is written.
		c.evaluate(partsOf([]*ir.Node{values, offset}))
	}
	of.to = c.evaluate([]*ir.Node{patch})[0]
	s := &c.tape.steps[len(c.tape.steps)-1]
	s.action.(*workStep).inherits, s.reads = of, append(s.reads, of.from)
	c.know(update, of.to)
	return of.to
}

// inheritance is how a step's patch gets memory that holds the rest of its value.
type inheritance struct {
	from, to slot
	// use is that of the variable.
	use *stateUse
	// neededLater is set if the tape has another use for the old value.
	neededLater bool
}

func (h *inheritance) take(t *Tape) *engine.Buffer {
	r, old := t.runtime, t.buffers[h.from]
	isOwn := t.made[h.from] || h.from == h.use.before[0] && h.use.state.values[0].Holds() == 1
	var err error
	if h.neededLater || !isOwn {
		old, err = r.stream.Snapshot(r.op, old)
		r.must(err)
	}
	heir, err := r.stream.Inherit(r.op, old)
	r.must(err)
	return heir
}
