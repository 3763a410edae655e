package operator

import (
	"slices"

	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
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
	// Resizes is set if it only turns a cache that grows into one with room to spare, or back. It computes nothing.
	Resizes bool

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
	l := &Layout{program: p, all: p.withRoom(p.mainSteps(switches)), Inputs: map[string]int{}, lazyMakers: map[slot]int{}}
	l.Uses = make([]int, len(p.constants))
	varies, resized := make([]bool, len(p.constants)), map[slot]bool{}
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
		next := Step{place: place, Resizes: s.resizes || s.operator.name == "Identity" && resized[s.inputs[0]]}
		for _, at := range s.taken() {
			if varies[at] {
				next.Reads = append(next.Reads, int(at))
				l.Uses[at]++
			}
		}
		s.walk(func(s *step) { next.Random = next.Random || p.Random && s.operator.is(random) })
		isLazy := next.Reads == nil && !next.Random && !slices.ContainsFunc(s.outputs, func(at slot) bool { return isOutput[at] })
		for _, at := range s.outputs {
			switch {
			case at == omitted:
			case isLazy:
				l.lazyMakers[at] = place
			default:
				next.Makes, varies[at] = append(next.Makes, int(at)), true
				if next.Resizes {
					resized[at] = true
				}
			}
		}
		if !isLazy {
			l.Steps = append(l.Steps, next)
		}
	}
	return l
}

const noBranch = elseBranch + 1

// Branch says which of an If's graphs a condition chooses, or gives another number if that is not known.
func (v *Value) Branch() int {
	if !v.isKnown() || v.size() != 1 {
		return noBranch
	}
	return branchFor(v.numbers[0])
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
	s.walk(func(s *step) {
		take(s.inputs)
		for _, inner := range s.graphs {
			take(inner.outputs)
		}
	})
	return slots
}

// Output returns one of the main graph's outputs, given its value, or nil if no step has made that. The
// node lasts only until the runtime's call ends, unless it is held.
func (l *Layout) Output(index int, v *Value) *ir.Node {
	p := l.program
	if v == nil {
		v = p.constants[l.Outputs[index]]
	}
	return p.nodeOfOutput(index, v)
}
