package onnx

import (
	"slices"

	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// Run is one run of a model. It never waits:
//
//	for !r.Resume() {
//		r.Read(done) // and wait for done, outside Do
//	}
//	outputs := r.Outputs()
//
// Dispose must follow, after a refusal too.
type Run struct {
	model *Model
	// given is held until the run has found its course.
	given  *given
	course *course
	// stages are those that are still to come, with the next one last.
	stages []*stage
	values map[int]*liveValue
	// evaluation is made when a stage first needs it. interpreting is set while it is in the next stage.
	evaluation   *operator.PartEvaluation
	interpreting bool
	// unplanned takes the place of all that, for a run that replaces an input's default.
	unplanned *operator.Evaluation

	reading
	key ir.Key
}

// liveValue is a held value that some steps have yet to read.
type liveValue struct {
	*operator.Value
	usesLeft int
	// input is its name, if it is one.
	input string
}

// Start checks the inputs, and does nothing else.
func (m *Model) Start(inputs map[string]*ir.Node) *Run {
	m.checkAlive("run")
	for name, n := range inputs {
		if run.Transformed([]run.Argument{{Tensor: n}}) {
			ir.Refuse("the input '%s' is under a gradient or a vmap, which a run would cut off: use call there", name)
		}
	}
	if m.device.Recording() {
		ir.Refuse("a recording cannot wait for a model: use call there")
	}
	r := &Run{model: m, given: m.check(inputs), values: map[int]*liveValue{}}
	if len(inputs) > len(m.Inputs) {
		r.unplanned = m.program.Start(r.given.values, nil)
	}
	for name, v := range r.given.values {
		m.program.Hold(v)
		if value, known := m.device.RecallInteger(v.Node); known {
			r.given.numbers[name] = operator.Number(v.Type, v.Shape, value)
		}
	}
	m.runs++
	return r
}

// Resume reports whether all the work has been queued. If not, something must be read.
func (r *Run) Resume() bool {
	defer r.given.blame()
	r.supply()
	if r.unplanned != nil {
		return !r.ask(r.unplanned.Resume())
	}
	if r.course == nil && !r.findCourse() {
		return false
	}
	for len(r.stages) > 0 {
		if !r.take(r.stages[len(r.stages)-1]) {
			return false
		}
	}
	return true
}

// findCourse returns false if the switches must be read first.
func (r *Run) findCourse() bool {
	m, key := r.model, r.key[:0]
	switches := map[string]*operator.Value{}
	var unknown []*operator.Value
	for _, name := range m.switches {
		if switches[name] = r.recalled(name, r.given.values[name]); r.isUnread(switches[name]) {
			unknown = append(unknown, switches[name])
		}
		key = key.Int(switches[name].Branch())
	}
	if unknown != nil {
		return !r.ask(operator.NeedOf(unknown))
	}
	if r.course = m.courses[string(key)]; r.course == nil {
		r.course = newCourse(m.program.NewLayout(switches))
		m.courses[string(key)] = r.course
	}
	for name, v := range r.given.values {
		at := r.course.Inputs[name]
		r.values[at] = &liveValue{Value: v, usesLeft: r.course.Uses[at], input: name}
	}
	r.given.values, r.stages = nil, []*stage{r.course.whole}
	return true
}

// take does the next stage, or puts others in its place, or changes it for the better. It returns false if something
// must be read first.
func (r *Run) take(s *stage) bool {
	if r.interpreting || s.interpreted {
		return r.interpret(s)
	}
	if s.instead != nil {
		r.replaceNext(s.instead)
		return true
	}
	if r.askForDeciding(s) {
		return false
	}
	reads := r.plain(r.readsOf(s))
	if reads == nil {
		return r.interpret(s)
	}
	if p := r.planFor(s, reads); p != nil {
		r.finish(s, p.play(reads))
	}
	return true
}

// planFor finds or makes the next stage's plan. It returns nil if it has changed or replaced the stage instead.
func (r *Run) planFor(s *stage, reads []*operator.Value) *plan {
	r.key = r.key[:0]
	for _, v := range reads {
		r.key = v.AppendKey(r.key)
		if v.Node != nil {
			r.key = run.AppendArgumentKey(r.key, v.Node)
		}
	}
	if p := s.plans.find(r.key); p != nil {
		s.replays++
		return p
	}
	if s.prefersFiner(r.key) {
		r.replaceNext(s.finer)
		return nil
	}
	return r.plan(s, reads, r.key)
}

func (r *Run) replaceNext(stages []*stage) {
	r.stages = r.stages[:len(r.stages)-1]
	for _, s := range slices.Backward(stages) {
		r.stages = append(r.stages, s)
	}
}

func (r *Run) readsOf(s *stage) []*operator.Value {
	reads := make([]*operator.Value, len(s.Reads))
	for i, at := range s.Reads {
		reads[i] = r.values[at].Value
	}
	return reads
}

// plain returns nil if a plan cannot take or give one of the values.
func (r *Run) plain(values []*operator.Value) []*operator.Value {
	for i, v := range values {
		if values[i] = r.model.program.Plain(v); values[i] == nil {
			return nil
		}
	}
	return values
}

func (r *Run) parts() *operator.PartEvaluation {
	if r.evaluation == nil {
		r.evaluation = r.model.program.NewPartEvaluation()
	}
	return r.evaluation
}

func (r *Run) interpret(s *stage) bool {
	e := r.parts()
	if !r.interpreting {
		r.interpreting = true
		reads := r.readsOf(s)
		for i, at := range s.Reads {
			// No plan rests on these, so knowing a number costs nothing.
			if number := r.given.numbers[r.values[at].input]; s.lazy && number != nil {
				reads[i] = number
			}
		}
		e.Begin(s.Part, reads)
	}
	for e.Done < len(s.Steps) {
		if r.ask(e.Advance()) {
			return false
		}
	}
	made := e.Made()
	r.finish(s, made)
	e.End()
	r.interpreting = false
	if !s.lazy {
		// One evaluation lets them share kernels, and frees what they were made of.
		r.model.device.EvaluateParts(nodesOf(made)...)
	}
	return true
}

// finish takes what the next stage has made, and lets go of all that no later one reads.
func (r *Run) finish(s *stage, made []*operator.Value) {
	for i, at := range s.Makes {
		r.model.program.Hold(made[i])
		r.values[at] = &liveValue{Value: made[i], usesLeft: s.UsesOutside[i]}
	}
	for i, at := range s.Reads {
		v := r.values[at]
		if v.usesLeft -= s.Uses[i]; v.usesLeft == 0 {
			r.model.program.Release(v.Value)
			delete(r.values, at)
		}
	}
	r.stages = r.stages[:len(r.stages)-1]
}

// Outputs returns the nodes of the outputs, which last until the call ends unless they are given out.
func (r *Run) Outputs() []*ir.Node {
	if r.unplanned != nil {
		outputs := r.model.outputsOf(r.unplanned)
		r.model.device.EvaluateParts(outputs...)
		return outputs
	}
	outputs := make([]*ir.Node, len(r.course.Outputs))
	for i, at := range r.course.Outputs {
		var v *operator.Value
		if live := r.values[at]; live != nil {
			v = live.Value
		}
		outputs[i] = r.course.Output(i, v)
	}
	return outputs
}

// Dispose is called once, outside Do.
func (r *Run) Dispose() {
	m := r.model
	m.device.Free(func() {
		r.dropNeed()
		if r.evaluation != nil {
			r.evaluation.End()
		}
		if r.unplanned != nil {
			r.unplanned.Dispose()
		}
		for _, v := range r.given.values {
			m.program.Release(v)
		}
		for _, v := range r.values {
			m.program.Release(v.Value)
		}
		m.runs--
		m.freeIfUnused()
	})
}
