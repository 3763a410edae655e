package run

import (
	"slices"

	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/schedule"
)

// Capture makes a tape. It runs nothing and changes no node: what would be computed gets a slot of
// the tape instead of memory.
//
// Evaluations, dispatches, writes, copies and clears are the capture's if they are on its stream.
// Reading a buffer or a state names no stream, so every capture notes every such read, and drops
// those that it turns out not to need.
type Capture struct {
	recorded *Recorded
	runtime  *Runtime
	key      string
	tape     *Tape
	stream   *engine.Stream
	// began is [ir.Now] as of the start.
	began uint64
	// nodes are held.
	nodes   map[*ir.Node]slot
	buffers map[*engine.Buffer]slot
	states  map[*State]*stateUse
	// named has the buffers that the captured calls name.
	named map[*engine.Buffer]bool
	// failure is why a call was refused.
	failure error
}

// Capture starts a tape, and returns stand-ins for the arguments. A number's is a tensor. With
// allStreams it takes the calls of the whole device, which one goroutine must then be driving.
func (f *Recorded) Capture(arguments []Argument, allStreams bool) (*Capture, []Argument) {
	r := f.runtime
	c := &Capture{
		recorded: f, runtime: r, key: string(f.keyOf(arguments)), tape: &Tape{runtime: r}, began: ir.Now(),
		nodes: map[*ir.Node]slot{}, buffers: map[*engine.Buffer]slot{}, states: map[*State]*stateUse{}, named: map[*engine.Buffer]bool{},
	}
	standIns := make([]Argument, len(arguments))
	for i, a := range arguments {
		var parameter parameter
		switch {
		case a.Tensor != nil:
			standIns[i].Tensor = c.standInFor(a.Tensor)
		case a.Buffer != nil:
			// The function may also reach the same buffer by itself, and then means that one every time.
			standIns[i].Buffer = a.Buffer.StandIn()
			parameter.slot = c.tape.newSlot()
			c.buffers[standIns[i].Buffer] = parameter.slot
		case a.Handle != nil:
			kind, _ := r.device.KindOfHandle(a.Handle)
			parameter.handle = &engine.HandleStandIn{Actual: a.Handle, Kind: kind}
			standIns[i].Handle = parameter.handle
		default:
			standIns[i].Tensor = ir.NewArgument(i, a.Number)
			parameter.number = standIns[i].Tensor.Constant().Argument
		}
		c.tape.parameters = append(c.tape.parameters, parameter)
	}
	c.stream = r.device.Intercept(c, allStreams)
	r.captures = append(r.captures, c)
	return c, standIns
}

// standInFor gives a slot to each part of a tensor argument.
func (c *Capture) standInFor(tensor *ir.Node) *ir.Node {
	parts := primitive.AppendParts(nil, tensor)
	for i, part := range parts {
		parts[i] = primitive.Identity(part)
		c.know(parts[i], c.tape.newSlot())
		c.tape.tensorParts = append(c.tape.tensorParts, c.nodes[parts[i]])
	}
	return primitive.FormOf(tensor).Of(parts)
}

// Stream returns the stream whose calls are captured.
func (c *Capture) Stream() *engine.Stream { return c.stream }

func (c *Capture) knows(n *ir.Node) bool {
	_, known := c.nodes[n]
	return known
}

func (c *Capture) know(n *ir.Node, s slot) { c.nodes[n.Hold()] = s }

// underlying is like the function, and also stops at a node that has a slot.
func (c *Capture) underlying(n *ir.Node) *ir.Node {
	c.checkInput(n)
	for !c.knows(n) {
		if n.Pending != nil {
			n.Pending.Settle()
		}
		if n.Memory != nil || !n.Alias {
			break
		}
		if n.Serial > c.began {
			c.checkInput(n.Inputs[0])
		}
		n = n.Inputs[0]
	}
	return n
}

// checkInput refuses a node that the function has used, and that a replay would get wrong.
func (c *Capture) checkInput(n *ir.Node) {
	if n.Serial <= c.began && isStateRead(n) {
		ir.Refuse("a recording would keep using this state as it is now: read optimizer.params inside the function, " +
			"and variable.value too, or clone() the tensor if that is meant")
	}
	if k := n.Constant(); k != nil && n.Serial > c.began && k.Word != ir.WholeNumber && k.Argument == nil {
		ir.Refuse("a recording would repeat the same random values: pass the seed as one of its arguments")
	}
}

// slotOf takes a node that has a slot, or memory.
func (c *Capture) slotOf(n *ir.Node) slot {
	if !c.knows(n) {
		c.know(n, c.tape.newSlot())
		twin := c.runtime.twin(n).Hold()
		c.tape.fixed = append(c.tape.fixed, fixed{slot: c.nodes[n], buffer: memoryOf(twin), tensor: twin})
	}
	return c.nodes[n]
}

func (c *Capture) slotOfBuffer(b *engine.Buffer) slot {
	s, known := c.buffers[b]
	if !known {
		s = c.tape.newSlot()
		c.buffers[b] = s
		c.tape.fixed = append(c.tape.fixed, fixed{slot: s, buffer: b.Actual()})
	}
	return s
}

// evaluate adds the work that computes some nodes, and returns their slots.
func (c *Capture) evaluate(nodes []*ir.Node) []slot {
	r := c.runtime
	for _, n := range nodes {
		c.checkValue(r.borrow(n))
	}
	for older := c.addWork(nodes); len(older) > 0; older = c.addWork(nodes) {
		r.evaluate(older, false)
	}
	slots := make([]slot, len(nodes))
	for i, n := range nodes {
		slots[i] = c.slotOf(c.underlying(n))
	}
	return slots
}

// checkValue refuses a node whose value a replay cannot give.
func (c *Capture) checkValue(n *ir.Node) {
	n.CheckHasValue()
	if slices.ContainsFunc(n.OpenTraces(), func(t *ir.Trace) bool { return t.Began < c.began }) {
		ir.Refuse("the recorded function uses a tensor that is being differentiated, and a replay has no gradient: " +
			"pass it as an argument, or record the function that calls grad")
	}
}

// addWork adds nothing if the work would store nodes that no replay changes. It returns those instead,
// to be computed once.
func (c *Capture) addWork(nodes []*ir.Node) (unchanging []*ir.Node) {
	var roots []*ir.Node
	for _, n := range nodes {
		switch root := c.underlying(n); {
		case root.Memory != nil || c.knows(root):
		case root.Size == 0:
			unchanging = append(unchanging, root)
		default:
			roots = append(roots, root)
		}
	}
	if len(roots) == 0 || len(unchanging) > 0 {
		return unchanging
	}
	var g schedule.Graph
	g.Walk(schedule.Request{Roots: roots, Known: c.knows})
	for _, n := range g.Nodes {
		if n.Serial > c.began && !c.knows(n) {
			for _, in := range n.Inputs {
				c.checkInput(in)
			}
		}
	}
	if len(g.Foreign) > 0 {
		for _, n := range g.Foreign {
			if n.Serial <= c.began {
				c.runtime.dispatch(c.runtime.borrow(n))
			} else {
				c.addApplication(n)
			}
		}
		return c.addWork(nodes)
	}
	work := &workStep{plan: c.runtime.compiler.plan(g.Outline())}
	for _, kept := range work.plan.Kept {
		if n := g.Nodes[kept.Node]; n.Serial <= c.began {
			unchanging = append(unchanging, n)
		}
	}
	if len(unchanging) > 0 {
		return unchanging
	}

	s := step{action: work}
	for _, n := range g.Inputs {
		s.reads = append(s.reads, c.slotOf(n))
	}
	for _, kept := range work.plan.Kept {
		n := g.Nodes[kept.Node]
		c.know(n, c.tape.newSlot())
		s.makes, work.outputs = append(s.makes, c.nodes[n]), append(work.outputs, n.Type)
	}
	for i, n := range g.Constants {
		k := n.Constant()
		work.constants = append(work.constants, k.Bits(k.Value, n.DType))
		if c.tape.owns(k.Argument) {
			work.varying = append(work.varying, varyingConstant{index: i, constant: k, dtype: n.DType})
		}
	}
	c.tape.steps = append(c.tape.steps, s)
	return nil
}

// placeholder returns a buffer that stands for n's value in a captured call. It has no memory.
func (c *Capture) placeholder(n *ir.Node) *engine.Buffer {
	r, s := c.runtime, c.evaluate([]*ir.Node{n})[0]
	snapshot, err := r.stream.Snapshot(r.op, memoryOf(r.blank(n.Type)))
	r.must(err)
	c.buffers[snapshot] = s
	return snapshot
}

// noteSnapshot notes that n was made of b's value.
func (c *Capture) noteSnapshot(n *ir.Node, b *engine.Buffer) {
	snapshot := &snapshotStep{elements: memoryOf(n).Spec().Type}
	if c.named[b.Actual()] {
		snapshot.premature = n.Hold()
	}
	source := c.slotOfBuffer(b)
	c.know(n, c.tape.newSlot())
	c.tape.steps = append(c.tape.steps, step{action: snapshot, reads: []slot{source}, makes: []slot{c.nodes[n]}})
}

func (c *Capture) useOf(s *State) *stateUse {
	use := c.states[s]
	if use == nil {
		use = &stateUse{state: s}
		for _, n := range s.values {
			use.before, use.types = append(use.before, c.tape.newSlot()), append(use.types, n.Type)
		}
		use.present = use.before
		c.states[s], c.tape.states = use, append(c.tape.states, use)
	}
	return use
}

func (c *Capture) assign(s *State, values []*ir.Node) {
	use := c.useOf(s)
	use.present = c.evaluate(values)
	for _, n := range values {
		n.Hold()
	}
	use.forgetAssigned()
	use.assigned, use.advances = values, true
}

// Take implements [engine.Interceptor].
func (c *Capture) Take(call *engine.Call) { c.runtime.Free(func() { c.take(call) }) }

func (c *Capture) take(call *engine.Call) {
	action := &callStep{call: call}
	s := step{action: action}
	for _, b := range call.Buffers {
		s.reads = append(s.reads, c.slotOfBuffer(b))
		c.named[b.Actual()] = true
		action.onArguments = action.onArguments || b != b.Actual()
	}
	for _, number := range call.Numbers {
		if k := number.Source.(*ir.Constant); c.tape.owns(k.Argument) {
			action.varying = append(action.varying, varyingMember{data: number.Data, constant: k, dtype: dtypeFor(k, number.Scalar)})
		}
	}
	for _, handle := range call.Handles {
		if i := slices.IndexFunc(c.tape.parameters, func(p parameter) bool { return p.handle == handle.StandIn }); i >= 0 {
			action.handles = append(action.handles, varyingHandle{place: handle.Place, parameter: i})
		}
	}
	c.tape.steps = append(c.tape.steps, s)
}

// Refused implements [engine.Interceptor].
func (c *Capture) Refused(err error) {
	c.runtime.Free(func() {
		if c.failure == nil {
			c.failure = err
		}
	})
}

// Finish ends the capture with the function's results. If it refuses, call Dispose.
func (c *Capture) Finish(results []*ir.Node) *Tape {
	c.runtime.must(c.failure)
	t := c.tape
	for _, n := range results {
		c.checkValue(n)
		t.resultForms = append(t.resultForms, primitive.FormOf(n))
	}
	parts := partsOf(results)
	for i, s := range c.evaluate(parts) {
		t.results = append(t.results, result{slot: s, Type: parts[i].Type})
	}
	t.finish()
	c.tape = nil
	c.end()

	f := c.recorded
	t.ID = f.count
	f.count++
	f.tapes[c.key] = append(f.tapes[c.key], t)
	return t
}

// Dispose abandons the capture, unless it has finished. It is called outside Do.
func (c *Capture) Dispose() {
	c.runtime.Free(func() {
		if c.tape != nil {
			c.tape.dispose()
			c.tape = nil
			c.end()
		}
	})
}

func (c *Capture) end() {
	r := c.runtime
	c.stream.EndIntercepting()
	r.captures = slices.DeleteFunc(r.captures, func(other *Capture) bool { return other == c })
	for n := range c.nodes {
		n.Release()
	}
	for _, use := range c.states {
		use.forgetAssigned()
	}
	c.nodes, c.buffers, c.states, c.named = nil, nil, nil, nil
}
