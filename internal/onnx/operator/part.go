package operator

import (
	"slices"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Layout is the main graph as a list of steps over numbered values, so that it can be evaluated in parts.
// It leaves out all that rests on constants alone: each part makes what it needs of that.
type Layout struct {
	Steps []Step
	// Inputs has those without a default.
	Inputs  map[string]int
	Outputs []int
	// Uses counts the steps that read each value, and one more for each output that it is.
	Uses []int

	program *Program
	// all has the steps that are left out too, and lazyMakers says which of those makes each of their values.
	all        []*step
	lazyMakers map[slot]int
}

// Step is one use of an operator.
type Step struct {
	// Reads includes what its subgraphs read.
	Reads, Makes []int
	// Random is set if it must never be replayed.
	Random bool

	// place is in [Layout.all].
	place int
}

// Switches lists the inputs that are themselves the condition of an If in the main graph. Exporters use one
// to put a decoder with a cache and one without in the same file.
func (p *Program) Switches() (names []string) {
	conditions := map[slot]bool{}
	for _, s := range p.main.steps {
		if s.operator.name == "If" {
			conditions[s.inputs[0]] = true
		}
	}
	for _, name := range order.Keys(p.named) {
		if at := p.named[name]; conditions[at] && p.constants[at] == nil {
			names = append(names, name)
		}
	}
	return names
}

// NewLayout takes the known values of any of the switches, and has the branches that they choose in place of their Ifs.
func (p *Program) NewLayout(switches map[string]*Value) *Layout {
	l := &Layout{program: p, all: p.mainSteps(switches), Inputs: map[string]int{}, Uses: make([]int, len(p.constants)), lazyMakers: map[slot]int{}}
	varies := make([]bool, len(p.constants))
	for name, at := range p.named {
		if p.constants[at] == nil {
			l.Inputs[name], varies[at] = int(at), true
		}
	}
	isOutput := map[slot]bool{}
	for _, at := range p.main.outputs {
		l.Outputs, isOutput[at] = append(l.Outputs, int(at)), true
		l.Uses[at]++
	}
	for place, s := range l.all {
		if s.prepared {
			continue
		}
		next := Step{place: place}
		for _, at := range s.taken() {
			if varies[at] {
				next.Reads = append(next.Reads, int(at))
				l.Uses[at]++
			}
		}
		(&graph{steps: []*step{s}}).walk(func(s *step) { next.Random = next.Random || p.Random && s.operator.is(random) })
		isLazy := next.Reads == nil && !next.Random && !slices.ContainsFunc(s.outputs, func(at slot) bool { return isOutput[at] })
		for _, at := range s.outputs {
			switch {
			case at == omitted:
			case isLazy:
				l.lazyMakers[at] = place
			default:
				next.Makes, varies[at] = append(next.Makes, int(at)), true
			}
		}
		if !isLazy {
			l.Steps = append(l.Steps, next)
		}
	}
	return l
}

const noBranch = 2

// Branch says which of an If's graphs a condition chooses, or gives another number if that is not known.
func (v *Value) Branch() int {
	if !v.isKnown() || v.size() != 1 {
		return noBranch
	}
	return truth(v.numbers[0] == 0)
}

func (p *Program) mainSteps(switches map[string]*Value) (steps []*step) {
	branches := map[slot]int{}
	for name, v := range switches {
		if branch := v.Branch(); branch != noBranch {
			branches[p.named[name]] = branch
		}
	}
	identity := operatorsByName()["Identity"]
	for _, s := range p.main.steps {
		branch, chosen := 0, false
		if s.operator.name == "If" {
			branch, chosen = branches[s.inputs[0]]
		}
		if !chosen || len(s.graphs[branch].inputs) > 0 || len(s.graphs[branch].outputs) < len(s.outputs) {
			steps = append(steps, s)
			continue
		}
		steps = append(steps, s.graphs[branch].steps...)
		for i, output := range s.outputs {
			if output != omitted {
				steps = append(steps, &step{node: s.node, operator: identity, opset: s.opset, inputs: s.graphs[branch].outputs[i : i+1], outputs: []slot{output}})
			}
		}
	}
	return steps
}

// taken lists, once each, the slots that a step and its subgraphs read.
func (s *step) taken() (slots []slot) {
	seen := map[slot]bool{omitted: true}
	take := func(more []slot) {
		for _, at := range more {
			if !seen[at] {
				seen[at], slots = true, append(slots, at)
			}
		}
	}
	(&graph{steps: []*step{s}}).walk(func(s *step) {
		take(s.inputs)
		for _, inner := range s.graphs {
			take(inner.outputs)
		}
	})
	return slots
}

// Part is some of a layout's steps.
type Part struct {
	// Steps are in their order.
	Steps []int
	// Reads are the values that it takes from outside, and Uses counts the steps here that read each.
	Reads, Uses []int
	// Makes are its values that are needed outside, and UsesOutside says how often.
	Makes, UsesOutside []int

	layout *Layout
	// steps has the lazy ones too. ends says how many of them are done once each of Steps is.
	steps []*step
	ends  []int
}

// NewPart takes some steps in their order.
func (l *Layout) NewPart(steps []int) *Part {
	part := &Part{Steps: steps, layout: l}
	uses, made := map[int]int{}, map[int]bool{}
	for _, index := range steps {
		for _, at := range l.Steps[index].Reads {
			if uses[at]++; uses[at] == 1 && !made[at] {
				part.Reads = append(part.Reads, at)
			}
		}
		for _, at := range l.Steps[index].Makes {
			made[at] = true
		}
	}
	for _, at := range part.Reads {
		part.Uses = append(part.Uses, uses[at])
	}
	wanted := map[slot]bool{}
	for _, index := range steps {
		for _, at := range l.Steps[index].Makes {
			if l.Uses[at] > uses[at] {
				part.Makes, wanted[slot(at)] = append(part.Makes, at), true
				part.UsesOutside = append(part.UsesOutside, l.Uses[at]-uses[at])
			}
		}
	}
	for _, place := range l.withLazySteps(steps) {
		own := *l.all[place]
		part.steps = append(part.steps, &own)
		if place == l.Steps[steps[len(part.ends)]].place {
			part.ends = append(part.ends, len(part.steps))
		}
	}
	for _, s := range slices.Backward(part.steps) {
		s.lastUses = nil
		for _, at := range s.taken() {
			if !wanted[at] {
				wanted[at], s.lastUses = true, append(s.lastUses, at)
			}
		}
	}
	return part
}

// withLazySteps gives, in order, the places of some steps and of the lazy ones that they need.
func (l *Layout) withLazySteps(steps []int) (places []int) {
	for _, index := range steps {
		places = append(places, l.Steps[index].place)
	}
	listed := map[int]bool{}
	for i := 0; i < len(places); i++ {
		for _, at := range l.all[places[i]].taken() {
			if maker, isLazy := l.lazyMakers[at]; isLazy && !listed[maker] {
				listed[maker], places = true, append(places, maker)
			}
		}
	}
	order.Sort(places, func(a, b int) int { return a - b })
	return places
}

// Output returns one of the main graph's outputs, given its value, or nil if no step has made that. The
// node lasts only until the runtime's call ends, unless it is held.
func (l *Layout) Output(index int, v *Value) *ir.Node {
	p := l.program
	if v == nil {
		v = p.constants[l.Outputs[index]]
	}
	if v == nil || v.Type == onnx.Undefined {
		ir.Refuse("the output '%s' is no tensor", p.main.declared[index].Name)
	}
	return p.nodeOf(v)
}

// PartEvaluation evaluates one part after another. Its cost for each is that of the part alone.
type PartEvaluation struct {
	evaluation Evaluation
	part       *Part
	// Done counts the part's steps that are behind.
	Done int
}

// NewPartEvaluation returns an evaluation that is in no part yet.
func (p *Program) NewPartEvaluation() *PartEvaluation {
	return &PartEvaluation{evaluation: Evaluation{program: p, values: make([]*Value, len(p.constants))}}
}

// Begin takes the values that the part reads. End must follow, after a refusal too.
func (e *PartEvaluation) Begin(part *Part, reads []*Value) {
	e.part, e.Done = part, 0
	e.evaluation.frames, e.evaluation.turns = []*frame{{graph: &graph{}}}, 0
	e.evaluation.program.hold(reads)
	for i, at := range part.Reads {
		e.evaluation.values[at] = reads[i]
	}
}

// Advance is [Evaluation.Resume] for the part's next step.
func (e *PartEvaluation) Advance() *Need {
	e.evaluation.frames[0].steps = e.part.steps[:e.part.ends[e.Done]]
	need := e.evaluation.Resume()
	if need == nil {
		e.Done++
	}
	return need
}

// AppendKeyOfStep adds the keys of the values that the next step reads.
func (e *PartEvaluation) AppendKeyOfStep(key ir.Key) ir.Key {
	for _, at := range e.part.layout.Steps[e.part.Steps[e.Done]].Reads {
		key = e.evaluation.values[at].AppendKey(key)
	}
	return key
}

// Made returns the values that the part makes, once all its steps are done. They are held until End.
func (e *PartEvaluation) Made() []*Value {
	made := make([]*Value, len(e.part.Makes))
	for i, at := range e.part.Makes {
		made[i] = e.evaluation.values[at]
	}
	return made
}

// End releases the part's nodes. Outside a part it does nothing.
func (e *PartEvaluation) End() {
	if e.part == nil {
		return
	}
	inner := &e.evaluation
	inner.call.dropAll()
	for _, at := range e.part.Reads {
		inner.free([]slot{slot(at)})
	}
	for _, f := range inner.frames {
		inner.forget(&f.progress)
		inner.free(f.inputs)
		for _, s := range f.steps {
			inner.free(s.outputs)
		}
	}
	e.part, inner.frames = nil, nil
}

// IsKnown reports whether the CPU has the elements.
func (v *Value) IsKnown() bool { return v.isKnown() }

// AppendKey adds all that an operator can see of a value without reading it back.
func (v *Value) AppendKey(key ir.Key) ir.Key {
	key = key.Int(int(v.Type)).Ints(v.Shape).Bool(v.isKnown())
	if v.size() <= MaxFolded {
		key = key.Ints(v.numbers)
	}
	return key
}

// Plain returns a tensor that has either a node, or a few known numbers, and not both. It returns nil for what is
// no tensor, and for many numbers that the GPU cannot hold.
func (p *Program) Plain(v *Value) *Value {
	switch {
	case v.Type == onnx.Undefined:
		return nil
	case !v.isKnown():
		return v
	case v.size() <= MaxFolded:
		return &Value{Type: v.Type, Shape: v.Shape, numbers: v.numbers}
	case v.Node == nil && !isFloat(v.Type) && !v.fitsGPU():
		return nil
	}
	return Tensor(v.Type, p.nodeOf(v))
}

// Number makes a known value of one element.
func Number(t onnx.Type, shape []int, value float64) *Value {
	return &Value{Type: t, Shape: shape, numbers: []int{fromFloat(t, value)}}
}

// NeedOf asks for the elements of some tensors, which must not be empty. Its nodes are not held.
func NeedOf(values []*Value) *Need {
	need := &Need{values: values}
	for _, v := range values {
		need.Tensors = append(need.Tensors, primitive.Cast(v.Node, elements[v.Type].dtype))
	}
	return need
}

// Hold keeps a value's nodes until [Program.Release].
func (p *Program) Hold(v *Value) { p.hold([]*Value{v}) }

// Release undoes [Program.Hold].
func (p *Program) Release(v *Value) { p.release([]*Value{v}) }
