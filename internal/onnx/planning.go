package onnx

import (
	"slices"

	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

// maxStepNodes bounds what one step adds to a plan. A long loop is better interpreted, since its turns then share plans.
const maxStepNodes = 1 << 15

// device is the runtime as the operators see it. While a stage is planned, its nodes have no values to compute from.
type device struct {
	*run.Runtime
	planning bool
	// stepBegan is [ir.Now] as of the start of the step that is being planned.
	stepBegan uint64
}

// unplannable is the panic that gives up on planning a step.
type unplannable struct{}

func (d *device) Evaluate(nodes ...*ir.Node) {
	if d.planning {
		panic(unplannable{})
	}
	d.Runtime.Evaluate(nodes...)
}

func (d *device) Give(nodes ...*ir.Node) {
	if !d.planning {
		d.Runtime.Give(nodes...)
		return
	}
	if ir.Now()-d.stepBegan > maxStepNodes {
		panic(unplannable{})
	}
	for _, n := range nodes {
		n.Hold()
	}
}

// plan evaluates a stage on stand-ins for what it reads. It returns nil if that has shown a better way to take the
// stage, which must then be tried again.
func (r *Run) plan(s *stage, reads []*operator.Value, key ir.Key) *plan {
	standIns, nodes := slices.Clone(reads), run.StandIns(nodesOf(reads))
	for i, v := range reads {
		if v.Node != nil {
			standIns[i], nodes = operator.Tensor(v.Type, nodes[0]), nodes[1:]
		}
	}
	e := r.parts()
	e.Begin(s.Part, standIns)
	defer e.End()
	survey := make([]surveyed, len(s.Steps))
	var stepKey ir.Key
	for step := range survey {
		stepKey = e.AppendKeyOfStep(stepKey[:0])
		if need, passed := r.planStep(e, s); !passed {
			if need == nil || !r.markDeciding(s, standIns, need) {
				r.course.setApart(s, step)
			}
			return nil
		}
		survey[step] = surveyed{hash: codegen.Hash(string(stepKey)), folded: e.HasFolded()}
	}
	if r.course.refine(s, survey) {
		return nil
	}
	made := r.plain(e.Made())
	if made == nil {
		s.interpreted = true
		return nil
	}
	// A stage that changes replays each plan only a few times.
	if !s.changing {
		r.model.device.Precompute(nodesOf(made))
	}
	p := &plan{key: slices.Clone(key), routine: r.model.device.NewRoutine(nodesOf(made))}
	p.routine.SizesChange = s.changing
	for _, v := range made {
		if v.Node != nil {
			p.made = append(p.made, plannedValue{&operator.Value{Type: v.Type}, true})
		} else {
			p.made = append(p.made, plannedValue{v, false})
		}
	}
	s.plans.keep(p)
	return p
}

// planStep also returns what the step would have to read back, if that is why it has not been passed.
func (r *Run) planStep(e *operator.PartEvaluation, s *stage) (need *operator.Need, passed bool) {
	if r.course.Steps[s.Steps[e.Done]].Random {
		return nil, false
	}
	d := r.model.device
	d.planning, d.stepBegan = true, ir.Now()
	defer func() {
		d.planning = false
		if problem := recover(); problem != nil && problem != (unplannable{}) {
			panic(problem)
		}
	}()
	need = e.Advance()
	return need, need == nil
}

// markDeciding reports whether knowing some small values that the stage reads may spare it a need. Plans are then
// kept by their elements, so they must be the very values that are needed, or else the model's settings.
func (r *Run) markDeciding(s *stage, standIns []*operator.Value, need *operator.Need) bool {
	valueOf := map[*ir.Node]int{}
	for i, v := range standIns {
		if v.Node != nil && v.Node.Size <= operator.MaxFolded {
			valueOf[v.Node] = s.Reads[i]
		}
	}
	isSetting := map[int]bool{}
	for name, value := range r.course.Inputs {
		isSetting[value] = r.model.declared[name].isSetting()
	}
	var deciding []int
	for _, needed := range need.Tensors {
		for needed.Alias && needed.Memory == nil {
			needed = needed.Inputs[0]
		}
		for _, source := range standInsUnder(needed) {
			value, isSmall := valueOf[source]
			if !isSmall || source != needed && !isSetting[value] {
				return false
			}
			deciding = append(deciding, value)
		}
	}
	for _, value := range deciding {
		r.course.deciding[value] = true
	}
	return deciding != nil
}

func standInsUnder(root *ir.Node) (standIns []*ir.Node) {
	seen := map[*ir.Node]bool{root: true}
	for found := ir.List(root); len(found) > 0; found = found[1:] {
		if run.IsStandIn(found[0]) {
			standIns = append(standIns, found[0])
		}
		for _, in := range found[0].Inputs {
			if !seen[in] {
				seen[in], found = true, append(found, in)
			}
		}
	}
	return standIns
}
