package onnx

import (
	"slices"

	"example.com/weft/internal/onnx/operator"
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
	// shared has the plans of the stages that keep changing, by their signatures.
	shared map[string]*plans
}

// trend is how the values that a step reads go from one run to the next.
type trend int

const (
	steady trend = iota
	changing
	// folded is steady, for a step that the CPU computes. It may as well be among those that change.
	folded
)

func newCourse(l *operator.Layout) *course {
	c := &course{Layout: l, deciding: map[int]bool{}, shared: map[string]*plans{}}
	steps, trends := make([]int, len(l.Steps)), make([]trend, len(l.Steps))
	for i, step := range l.Steps {
		if steps[i] = i; step.Resizes {
			trends[i] = changing
		}
	}
	c.whole = c.newStage(steps)
	if slices.Contains(trends, changing) {
		c.whole.instead = c.inLayers(steps, trends, func(s *stage) { s.interpreted, s.lazy = true, true })
	}
	return c
}

func (c *course) newStage(steps []int) *stage {
	s := &stage{Part: c.NewPart(steps), plans: &plans{}}
	c.stages = append(c.stages, s)
	return s
}

func (c *course) release() {
	for _, s := range c.stages {
		s.plans.forget(0)
	}
}

// setApart has a stage stop before a step that no plan can pass. A step that is first already gets a stage of its own.
func (c *course) setApart(s *stage, step int) {
	s.plans.forget(0)
	switch {
	case step > 0:
		s.instead = []*stage{c.newStage(s.Steps[:step]), c.newStage(s.Steps[step:])}
	case len(s.Steps) > 1:
		s.instead = []*stage{c.newStage(s.Steps[:1]), c.newStage(s.Steps[1:])}
		s.instead[0].interpreted = true
	default:
		s.interpreted = true
	}
	for _, half := range s.instead {
		if s.changing {
			c.markChanging(half)
		}
	}
}

// refine compares a survey with the last one, and reports whether it has given the stage finer ones.
func (c *course) refine(s *stage, survey []surveyed) bool {
	last, replays := s.survey, s.replays
	s.survey, s.replays = survey, 0
	if last == nil || s.finer != nil || s.changing || replays >= replaysWorthAPlan {
		return false
	}
	trends, changed := make([]trend, len(survey)), 0
	for i, step := range survey {
		if step.hash != last[i].hash {
			trends[i] = changing
			changed++
		} else if step.folded {
			trends[i] = folded
		}
	}
	if changed == 0 || 3*changed > 2*len(survey) {
		return false
	}
	s.finer = c.inLayers(s.Steps, trends, c.markChanging)
	return true
}

// markChanging has a stage share its plans with those like it. Of a decoder's layers, the first then makes
// a plan for each new length of the cache, and the others replay that.
func (c *course) markChanging(s *stage) {
	signature := s.Signature()
	if c.shared[signature] == nil {
		c.shared[signature] = &plans{}
	}
	s.changing, s.plans = true, c.shared[signature]
}

// inLayers parts some steps into as few stages as it can, and calls mark on those that have the steps that change.
func (c *course) inLayers(steps []int, trends []trend, mark func(*stage)) (stages []*stage) {
	for layer, steps := range c.layersOf(steps, trends) {
		if steps == nil {
			continue
		}
		s := c.newStage(steps)
		if trendOf(layer) == changing {
			mark(s)
		}
		stages = append(stages, s)
	}
	return stages
}

// trendOf says which steps a layer is for. The two kinds take turns.
func trendOf(layer int) trend {
	if layer%2 == 0 {
		return steady
	}
	return changing
}

// layersOf puts each step in the first layer of its trend that has all that it reads.
func (c *course) layersOf(steps []int, trends []trend) (layers [][]int) {
	layerOf := map[int]int{}
	for i, step := range steps {
		layer := 0
		for _, value := range c.Steps[step].Reads {
			layer = max(layer, layerOf[value])
		}
		if trends[i] != folded && trends[i] != trendOf(layer) {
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
	return layers
}
