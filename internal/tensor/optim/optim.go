// Package optim has the optimisers. Its methods run inside [run.Runtime.Do], but for Dispose.
package optim

import (
	"math"
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
	"example.com/weft/internal/tensor/run"
)

// Settings set up an [Optimizer]. Start from [SGD] or [Adam].
type Settings struct {
	adam                      bool
	LearningRate, WeightDecay float64
	// Momentum is SGD's.
	Momentum float64
	// These are Adam's.
	Beta1, Beta2, Epsilon float64
	// These are nil, or have an entry for each parameter. WeightDecays takes the place of WeightDecay.
	Frozen       []bool
	WeightDecays []float64
}

// SGD returns the defaults of stochastic gradient descent.
func SGD() Settings { return Settings{LearningRate: 0.01} }

// Adam returns the defaults of Adam. Its weight decay is decoupled, as in AdamW.
func Adam() Settings {
	return Settings{adam: true, LearningRate: 0.001, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
}

// moments is how many averages are kept for each parameter.
func (s *Settings) moments() int {
	switch {
	case s.adam:
		return 2
	case s.Momentum > 0:
		return 1
	}
	return 0
}

// forEach gives the lists an entry for each of count parameters.
func (s *Settings) forEach(count int) {
	if s.Frozen == nil {
		s.Frozen = make([]bool, count)
	}
	if s.WeightDecays == nil {
		s.WeightDecays = slices.Repeat([]float64{s.WeightDecay}, count)
	} else if s.WeightDecay != 0 {
		ir.Refuse("give one weight decay for all the parameters or one for each, not both")
	}
	if len(s.Frozen) != count || len(s.WeightDecays) != count {
		ir.Refuse("a list of options needs an entry for each of the %d parameters", count)
	}
}

// Optimizer has some parameters, and the state that updates them.
type Optimizer struct {
	settings Settings
	count    int
	// state has the values of a [snapshot], one list after another.
	state *run.State
	// types are those of the values.
	types []ir.Type
}

// snapshot is an optimiser's state.
type snapshot struct {
	parameters, firstMoments, secondMoments []*ir.Node
	// steps is Adam's count. It is on the GPU too, so that a recording advances it.
	steps *ir.Node
}

// New starts from some parameters, which it leaves as they are.
func New(r *run.Runtime, parameters []*ir.Node, s Settings) *Optimizer {
	s.forEach(len(parameters))
	for _, value := range append([]float64{s.LearningRate, s.Momentum, s.Beta1, s.Beta2, s.Epsilon}, s.WeightDecays...) {
		if !(value >= 0) || math.IsInf(value, 0) || max(s.Momentum, s.Beta1, s.Beta2) >= 1 {
			ir.Refuse("the options must be finite and not negative, and momentum and the betas below 1")
		}
	}
	var values []*ir.Node
	for _, p := range parameters {
		if !p.DType.IsFloat() {
			ir.Refuse("a parameter of shape %v is %s, not a float", p.Shape, p.DType)
		}
		values = append(values, p)
	}
	for range s.moments() {
		for i, p := range parameters {
			shape := p.Shape
			if s.Frozen[i] {
				shape = []int{0}
			}
			values = append(values, primitive.Full(shape, 0, ir.F32))
		}
	}
	if s.adam {
		values = append(values, primitive.Full(nil, 0, ir.I32))
	}
	o := &Optimizer{settings: s, count: len(parameters), state: r.NewState(values)}
	for _, n := range values {
		o.types = append(o.types, n.Type)
	}
	return o
}

// State returns all that a step changes: the parameters, then each list of moments, and then Adam's count of
// steps. A frozen parameter's moments are empty.
func (o *Optimizer) State() []*ir.Node { return o.state.Read(len(o.types)) }

// Restore takes values like those of State.
func (o *Optimizer) Restore(values []*ir.Node) {
	if len(values) != len(o.types) {
		ir.Refuse("this optimiser's state has %d tensors, not %d", len(o.types), len(values))
	}
	for i, t := range o.types {
		if n := values[i]; n.DType != t.DType || !ir.SameShape(n.Shape, t.Shape) {
			ir.Refuse("the state has %s %v where this optimiser has %s %v: restore one that was made in the same way",
				n.DType, n.Shape, t.DType, t.Shape)
		}
	}
	o.state.Assign(values)
}

// Parameters returns the present parameters.
func (o *Optimizer) Parameters() []*ir.Node { return o.state.Read(o.count) }

// snapshotOf sees the state's values by their meaning. Changing its lists changes values.
func (o *Optimizer) snapshotOf(values []*ir.Node) (s snapshot) {
	s.parameters = values[:o.count]
	if o.settings.moments() > 0 {
		s.firstMoments = values[o.count : 2*o.count]
	}
	if o.settings.adam {
		s.secondMoments, s.steps = values[2*o.count:3*o.count], values[3*o.count]
	}
	return s
}

// Step updates the parameters. rate is the learning rate, or nil for the optimiser's own.
func (o *Optimizer) Step(gradients []*ir.Node, rate *ir.Node) {
	if len(gradients) != o.count {
		ir.Refuse("there are %d gradients for %d parameters", len(gradients), o.count)
	}
	if rate == nil {
		rate = ir.Number(o.settings.LearningRate)
	} else if len(rate.Shape) > 0 {
		ir.Refuse("the learning rate must be one number, not shape %v", rate.Shape)
	} else if c := rate.Constant(); c != nil && !c.IsFinite() {
		ir.Refuse("the learning rate must be finite, not %v", c.Value)
	}
	values := o.state.Operands()
	s := o.snapshotOf(values)
	var direction direction
	if o.settings.adam {
		s.steps = primitive.Add.Of(s.steps, primitive.Int(1))
		values[len(values)-1], direction = s.steps, o.adamDirection(&s)
	} else {
		direction = o.sgdDirection(&s)
	}
	rate = primitive.Coerce(rate, ir.F32)
	for i, p := range s.parameters {
		if !ir.SameShape(gradients[i].Shape, p.Shape) {
			ir.Refuse("a gradient of shape %v does not fit its parameter of shape %v", gradients[i].Shape, p.Shape)
		}
		if o.settings.Frozen[i] {
			continue
		}
		change := direction(i, primitive.Cast(gradients[i], ir.F32))
		if decay := o.settings.WeightDecays[i]; decay > 0 {
			change = addScaled.Of(change, p, scalar(decay))
		}
		s.parameters[i] = descend.Of(p, change, rate)
	}
	o.state.Assign(values)
}

// A direction updates the moments of parameter i by its gradient, and returns which way to move it.
type direction func(i int, gradient *ir.Node) *ir.Node

func scalar(value float64) *ir.Node { return primitive.Full(nil, value, ir.F32) }

func (o *Optimizer) sgdDirection(s *snapshot) direction {
	if s.firstMoments == nil {
		return func(_ int, gradient *ir.Node) *ir.Node { return gradient }
	}
	momentum := scalar(o.settings.Momentum)
	return func(i int, gradient *ir.Node) *ir.Node {
		s.firstMoments[i] = addScaled.Of(gradient, s.firstMoments[i], momentum)
		return s.firstMoments[i]
	}
}

// averaging has the scalars of one of Adam's averages.
type averaging struct {
	// keep and take are the shares of the old average and of the latest value.
	keep, take *ir.Node
	// weight is 1 - beta^steps, which is all the weight that an average has if it started at 0.
	weight *ir.Node
}

func newAveraging(beta float64, steps *ir.Node) averaging {
	a := averaging{keep: scalar(beta), take: scalar(1 - beta), weight: scalar(1)}
	if beta > 0 {
		exponent := primitive.Mul.Of(primitive.Cast(steps, ir.F32), scalar(math.Log(beta)))
		a.weight = primitive.Negative.Of(primitive.Expm1.Of(exponent))
	}
	return a
}

func (o *Optimizer) adamDirection(s *snapshot) direction {
	first, second := newAveraging(o.settings.Beta1, s.steps), newAveraging(o.settings.Beta2, s.steps)
	epsilon := scalar(o.settings.Epsilon)
	return func(i int, gradient *ir.Node) *ir.Node {
		s.firstMoments[i] = average.Of(s.firstMoments[i], gradient, first.keep, first.take)
		s.secondMoments[i] = average.Of(s.secondMoments[i], primitive.Square(gradient), second.keep, second.take)
		return normalize.Of(s.firstMoments[i], first.weight, s.secondMoments[i], second.weight, epsilon)
	}
}

// Dispose frees the parameters and the state.
func (o *Optimizer) Dispose() { o.state.Dispose() }
