package operator

import (
	"slices"

	"example.com/weft/internal/order"
	"example.com/weft/internal/tensor/ir"
)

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

// Signature is the same for parts that do the same to what they read, such as those of a decoder's layers.
func (part *Part) Signature() string {
	p, numbers := part.layout.program, map[slot]int{}
	var key ir.Key
	appendSlot := func(at slot) {
		if _, isMet := numbers[at]; !isMet {
			numbers[at] = len(numbers)
		}
		key = key.Int(numbers[at]).Bool(at == omitted).Bool(p.constants[at] != nil).Int(len(p.declaredShapes[at]))
		for _, d := range p.declaredShapes[at] {
			key = key.Int(d.Size).Text(d.Name)
		}
		if v := p.constants[at]; v != nil && v.isKnown() && v.size() <= MaxFolded {
			key = v.AppendKey(key.Bool(true))
		} else if v != nil {
			key = key.Bool(false).Int(int(at))
		}
	}
	for _, s := range part.steps {
		key = s.appendSettings(key)
		for _, slots := range [][]slot{s.inputs, s.outputs} {
			key = key.Int(len(slots))
			for _, at := range slots {
				appendSlot(at)
			}
		}
		// Subgraphs are not compared.
		for _, g := range s.graphs {
			key = key.Ints(part.Steps).Int(len(g.steps))
		}
	}
	for _, at := range slices.Concat(part.Reads, part.Makes) {
		appendSlot(slot(at))
	}
	return string(key)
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

// HasFolded reports whether the CPU knows all that the last step has made.
func (e *PartEvaluation) HasFolded() bool {
	return !slices.ContainsFunc(e.part.layout.Steps[e.part.Steps[e.Done-1]].Makes, func(at int) bool {
		return e.evaluation.values[at] == nil || !e.evaluation.values[at].isKnown()
	})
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
	inner.lastAngles.release()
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
