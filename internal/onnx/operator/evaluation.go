package operator

import (
	"encoding/binary"
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// maxTurns bounds the branches and the turns of loops in one evaluation, so that an endless loop ends.
const maxTurns = 1 << 20

// Evaluation builds the nodes of a model for some inputs. It never waits: where it needs elements from
// the GPU, it says so and can be resumed. It holds its nodes until Dispose, which must follow a refusal too.
type Evaluation struct {
	program *Program
	// values are held. A slot without one has the program's constant.
	values []*Value
	// stale marks the slots whose constants do not hold here. It is nil if there are none.
	stale []bool
	// frames has the main graph, and then the subgraphs that are being evaluated.
	frames []*frame
	turns  int
	// call is reused by each step.
	call       call
	lastAngles angles
}

type frame struct {
	*graph
	// next is the step in progress.
	next int
	progress
}

// progress is what a step remembers between its turns. Its values are held.
type progress struct {
	// turn counts the times that the step has had a subgraph evaluated.
	turn int
	// carried are the subgraph's first outputs as of the last turn, and gathered the others of every turn.
	carried  []*Value
	gathered [][]*Value
	// entry is set by a run that wants another turn.
	entry entry
}

type entry struct {
	graph  *graph
	inputs []*Value
	// carries is how many of the outputs are carried.
	carries int
}

// Need says what an evaluation must know to go on.
type Need struct {
	// Node describes the node that asks.
	Node string
	// Tensors are to be read back. None is f16, and none is empty. They are held by the evaluation.
	Tensors []*ir.Node
	values  []*Value
}

// Supply takes the bytes of one of the tensors.
func (n *Need) Supply(index int, data []byte) {
	v := n.values[index]
	v.numbers = known(v.Type, v.Shape, func(i int) int {
		switch word := binary.LittleEndian.Uint32(data[4*i:]); {
		case isFloat(v.Type):
			return floatBits(float64(math.Float32frombits(word)))
		case isSigned(v.Type):
			return int(int32(word))
		default:
			return int(word)
		}
	}).numbers
}

// Start begins an evaluation. inputs may include those that have defaults, and replaced has other
// values for trainable tensors, with their shapes.
func (p *Program) Start(inputs map[string]*Value, replaced map[*Stored]*ir.Node) *Evaluation {
	e := &Evaluation{program: p, values: make([]*Value, len(p.constants)), frames: []*frame{{graph: p.main}}}
	for name, v := range inputs {
		at := p.named[name]
		if at == omitted || p.relied[at] {
			ir.Refuse("'%s' is no input that can be given", name)
		}
		e.values[at] = v
	}
	for stored, n := range replaced {
		if n != stored.Value.Node {
			e.values[stored.slot] = Tensor(stored.Value.Type, primitive.Cast(n, stored.Value.Node.DType))
		}
	}
	for name, at := range p.named {
		if e.value(at) == nil {
			ir.Refuse("the input '%s' is missing", name)
		}
	}
	p.hold(e.values)
	e.markStale()
	return e
}

func (e *Evaluation) markStale() {
	for _, stored := range e.program.Tensors {
		if e.values[stored.slot] != nil {
			if e.stale == nil {
				e.stale = make([]bool, len(e.values))
			}
			e.stale[stored.slot] = true
		}
	}
	if e.stale != nil {
		e.program.main.walk(func(s *step) {
			if e.readsStale(s) {
				for _, output := range s.outputs {
					e.stale[output] = output != omitted
				}
			}
		})
	}
}

func (e *Evaluation) readsStale(s *step) bool {
	for i := 0; e.stale != nil && i < len(s.inputs); i++ {
		if e.stale[s.inputs[i]] {
			return true
		}
	}
	return false
}

func (e *Evaluation) value(at slot) *Value {
	if v := e.values[at]; v != nil {
		return v
	}
	return e.program.constants[at]
}

func (e *Evaluation) appendValues(values []*Value, slots []slot) []*Value {
	for _, at := range slots {
		values = append(values, e.value(at))
	}
	return values
}

// Resume goes on until the outputs are there, and then returns nil, or until something must be read.
func (e *Evaluation) Resume() (need *Need) {
	defer func() {
		e.call.dropAll()
		if problem := recover(); problem != nil {
			need = e.interrupted(problem)
		}
	}()
	for {
		switch f := e.frames[len(e.frames)-1]; {
		case f.next < len(f.steps):
			e.advance(f)
		case len(e.frames) > 1:
			e.leave(f)
		default:
			return nil
		}
	}
}

// interrupted takes the panic of a step.
func (e *Evaluation) interrupted(problem any) *Need {
	values, isUnread := problem.(unread)
	if !isUnread {
		panic(inNode(problem, e.call.node))
	}
	need := NeedOf(values)
	need.Node = e.call.node.String()
	// They are released with what the next run keeps.
	e.call.keep(need.Tensors...)
	return need
}

// inNode has a refusal name its node.
func inNode(problem any, n *onnx.Node) any {
	if refusal, ok := problem.(*ir.Refusal); ok {
		return &ir.Refusal{Message: "the " + n.String() + " cannot run: " + refusal.Message, PastLimit: refusal.PastLimit}
	}
	return problem
}

func (e *Evaluation) advance(f *frame) {
	s, c := f.steps[f.next], &e.call
	if !s.prepared || e.readsStale(s) {
		*c = call{
			Program: e.program, step: s, in: e.appendValues(c.in[:0], s.inputs), out: c.out[:0], progress: &f.progress, kept: c.kept,
			lastAngles: &e.lastAngles,
		}
		s.operator.run(c)
		if f.entry.graph != nil {
			e.enter(f.entry)
			return
		}
		e.assign(s.outputs, c.results())
		c.dropAll()
		e.forget(&f.progress)
	}
	e.free(s.lastUses)
	f.next++
}

// results has a value for each output that is wanted, and nil for the others.
func (c *call) results() []*Value {
	for i := range c.outputs {
		if i == len(c.out) {
			c.out = append(c.out, nil)
		}
		if !c.wants(i) {
			c.out[i] = nil
		} else if c.out[i] == nil {
			ir.Refuse("it has no output %d", i)
		}
	}
	return c.out[:len(c.outputs)]
}

func (e *Evaluation) assign(slots []slot, values []*Value) {
	var room [4]*ir.Node
	nodes := room[:0]
	for _, v := range values {
		nodes = v.appendNodes(nodes)
	}
	e.program.device.Give(nodes...)
	for i, at := range slots {
		e.values[at] = values[i]
	}
}

func (e *Evaluation) free(slots []slot) {
	for _, at := range slots {
		e.program.release(e.values[at : at+1])
		e.values[at] = nil
	}
}

// enter asks for a turn of a subgraph, after which the operator runs again.
func (c *call) enter(g *graph, inputs []*Value, carries int) {
	if len(inputs) != len(g.inputs) || len(g.outputs) < carries {
		ir.Refuse("its subgraph has %d inputs and %d outputs, and needs %d and at least %d", len(g.inputs), len(g.outputs), len(inputs), carries)
	}
	c.progress.entry = entry{g, inputs, carries}
}

func (e *Evaluation) enter(next entry) {
	if e.turns++; e.turns > maxTurns {
		ir.RefuseLimit("the model's loops have taken more than %d turns", maxTurns)
	}
	e.assign(next.graph.inputs, next.inputs)
	e.frames = append(e.frames, &frame{graph: next.graph})
}

// leave hands the outputs of a subgraph to the step that entered it.
func (e *Evaluation) leave(f *frame) {
	e.frames = e.frames[:len(e.frames)-1]
	p, outputs := &e.frames[len(e.frames)-1].progress, e.appendValues(nil, f.outputs)
	e.program.hold(outputs)
	e.program.release(p.carried)
	p.carried, p.gathered = outputs[:p.entry.carries], append(p.gathered, outputs[p.entry.carries:])
	p.turn, p.entry = p.turn+1, entry{}
	e.free(f.inputs)
	for _, s := range f.steps {
		e.free(s.outputs)
	}
}

func (e *Evaluation) forget(p *progress) {
	e.program.release(p.carried)
	for _, values := range p.gathered {
		e.program.release(values)
	}
	*p = progress{}
}

// hold keeps the nodes of some values, which may be nil, until release.
func (p *Program) hold(values []*Value) {
	for _, v := range values {
		var room [1]*ir.Node
		for _, n := range v.appendNodes(room[:0]) {
			n.Hold()
		}
	}
}

func (p *Program) release(values []*Value) {
	for _, v := range values {
		var room [1]*ir.Node
		for _, n := range v.appendNodes(room[:0]) {
			p.device.Release(n)
		}
	}
}

// Outputs returns the main graph's outputs, once Resume has returned nil. The caller must hold each that is to
// outlast the runtime's call or the evaluation.
func (e *Evaluation) Outputs() (outputs []*ir.Node) {
	for i, at := range e.program.main.outputs {
		outputs = append(outputs, e.program.nodeOfOutput(i, e.value(at)))
	}
	return outputs
}

func (p *Program) nodeOfOutput(index int, v *Value) *ir.Node {
	if v == nil || v.Type == onnx.Undefined {
		ir.Refuse("the output '%s' is no tensor", p.main.declared[index].Name)
	}
	return p.nodeOf(v)
}

// Dispose releases the evaluation's nodes. Later calls do nothing.
func (e *Evaluation) Dispose() {
	e.call.dropAll()
	e.lastAngles.release()
	for _, f := range e.frames {
		e.forget(&f.progress)
	}
	e.program.release(e.values)
	e.frames, e.values = nil, nil
}
