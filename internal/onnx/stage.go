package onnx

import (
	"bytes"
	"slices"

	"example.com/weft/internal/onnx/operator"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

const (
	// maxPlans is how many arrangements of shapes a stage keeps a plan for.
	maxPlans = 32
	// A stage that has finer ones is planned whole again once it has had the same shapes this often in a row.
	repeatsBeforePlanning = 64
)

// A course is the way that runs take through a model: a tree of stages, which grows as they find out where values
// must be read back, and which steps' shapes keep changing. Any tree gives the same results.
type course struct {
	*operator.Layout
	whole *stage
	// stages lists all of the tree.
	stages []*stage
	// deciding marks the values that shapes or branches rest on. They are read back before a stage that reads them.
	deciding map[int]bool
}

// A stage is some steps that are planned and replayed together, unless it says otherwise.
type stage struct {
	*operator.Part
	// interpreted is set if the steps are evaluated anew in each run.
	interpreted bool
	// halves, if set, always run in its place.
	halves []*stage
	// finer, if set, run in its place where it has no plan. They keep the steps whose shapes change, such as those
	// around a cache that grows, apart from the others, whose plans then go on serving.
	finer []*stage

	// plans has the one that was used last first.
	plans []*plan
	// survey has a hash of what each step read when the stage was last planned.
	survey []uint64
	// missed is the last key that had no plan, and repeats says how often in a row.
	missed  ir.Key
	repeats int
}

// A plan is a stage's work for one key of the values that it reads.
type plan struct {
	key     ir.Key
	routine *run.Routine
	// made has each value that the stage makes if that is known, and otherwise only its type.
	made []plannedValue
}

type plannedValue struct {
	*operator.Value
	computed bool
}

func newCourse(l *operator.Layout) *course {
	c := &course{Layout: l, deciding: map[int]bool{}}
	steps := make([]int, len(l.Steps))
	for i := range steps {
		steps[i] = i
	}
	c.whole = c.newStage(steps)
	return c
}

func (c *course) newStage(steps []int) *stage {
	s := &stage{Part: c.NewPart(steps)}
	c.stages = append(c.stages, s)
	return s
}

func (c *course) release() {
	for _, s := range c.stages {
		s.forgetPlans(0)
	}
}

// setApart has a stage stop before a step that no plan can pass. A step that is first already gets a stage of its own.
func (c *course) setApart(s *stage, step int) {
	s.forgetPlans(0)
	switch {
	case step > 0:
		s.halves = []*stage{c.newStage(s.Steps[:step]), c.newStage(s.Steps[step:])}
	case len(s.Steps) > 1:
		s.halves = []*stage{c.newStage(s.Steps[:1]), c.newStage(s.Steps[1:])}
		s.halves[0].interpreted = true
	default:
		s.interpreted = true
	}
}

// refine compares a survey with the last one, and reports whether it has given the stage finer ones.
func (c *course) refine(s *stage, survey []uint64) bool {
	last := s.survey
	s.survey = survey
	changed := 0
	for i := range last {
		if last[i] != survey[i] {
			changed++
		}
	}
	if s.finer != nil || changed == 0 || changed == len(survey) || 3*changed > 2*len(survey) {
		return false
	}
	// Each step goes in the first layer that it can. The odd layers are those that change.
	var layers [][]int
	layerOf := map[int]int{}
	for i, step := range s.Steps {
		layer := 0
		for _, value := range c.Steps[step].Reads {
			layer = max(layer, layerOf[value])
		}
		if isOdd, changes := layer%2 == 1, last[i] != survey[i]; isOdd != changes {
			layer++
		}
		for _, value := range c.Steps[step].Makes {
			layerOf[value] = layer
		}
		for len(layers) <= layer {
			layers = append(layers, nil)
		}
		layers[layer] = append(layers[layer], step)
	}
	for layer, steps := range layers {
		if steps != nil {
			finer := c.newStage(steps)
			finer.interpreted, s.finer = layer%2 == 1, append(s.finer, finer)
		}
	}
	return true
}

// prefersFiner notes a key that has no plan.
func (s *stage) prefersFiner(key ir.Key) bool {
	if !bytes.Equal(key, s.missed) {
		s.missed, s.repeats = append(s.missed[:0], key...), 0
	}
	s.repeats++
	return s.finer != nil && s.repeats <= repeatsBeforePlanning
}

// planFor returns nil if there is none.
func (s *stage) planFor(key ir.Key) *plan {
	for i, p := range s.plans {
		if bytes.Equal(p.key, key) {
			copy(s.plans[1:], s.plans[:i])
			s.plans[0] = p
			return p
		}
	}
	return nil
}

func (s *stage) keep(p *plan) {
	s.forgetPlans(maxPlans - 1)
	s.plans = slices.Insert(s.plans, 0, p)
}

// forgetPlans keeps the count that were used last.
func (s *stage) forgetPlans(count int) {
	count = min(count, len(s.plans))
	for _, p := range s.plans[count:] {
		p.routine.Release()
	}
	s.plans = slices.Delete(s.plans, count, len(s.plans))
}

func nodesOf(values []*operator.Value) []*ir.Node {
	nodes := make([]*ir.Node, 0, len(values))
	for _, v := range values {
		if v.Node != nil {
			nodes = append(nodes, v.Node)
		}
	}
	return nodes
}

// play takes values as [operator.Program.Plain] gives them.
func (p *plan) play(reads []*operator.Value) []*operator.Value {
	results, made := p.routine.Play(nodesOf(reads)), make([]*operator.Value, len(p.made))
	for i, v := range p.made {
		if made[i] = v.Value; v.computed {
			made[i], results = operator.Tensor(v.Type, results[0]), results[1:]
		}
	}
	return made
}
