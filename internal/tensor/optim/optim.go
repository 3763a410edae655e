// Package optim has the optimisers. Its methods run inside [run.Runtime.Do], but for Dispose.
package optim

import (
	"math"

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

// Optimizer has some parameters, and the state that updates them.
type Optimizer struct {
	settings Settings
	count    int
	// state has the values of a [snapshot], one list after another.
	state *run.State
	size  int
}

// snapshot is an optimiser's state.
type snapshot struct {
	parameters, firstMoments, secondMoments []*ir.Node
	// steps is Adam's count. It is on the GPU too, so that a recording advances it.
	steps *ir.Node
}

// New starts from some parameters, which it leaves as they are.
func New(r *run.Runtime, parameters []*ir.Node, s Settings) *Optimizer {
	for _, value := range [...]float64{s.LearningRate, s.WeightDecay, s.Momentum, s.Beta1, s.Beta2, s.Epsilon} {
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
		for _, p := range parameters {
			values = append(values, primitive.Full(p.Shape, 0, ir.F32))
		}
	}
	if s.adam {
		values = append(values, primitive.Full(nil, 0, ir.I32))
	}
	return &Optimizer{settings: s, count: len(parameters), state: r.NewState(values), size: len(values)}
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
	} else if c := rate.Constant(); c != nil && (math.IsNaN(c.Value) || math.IsInf(c.Value, 0)) {
		ir.Refuse("the learning rate must be finite, not %v", c.Value)
	}
	values := o.state.Read(o.size)
	s := o.snapshotOf(values)
	direction := o.sgdDirection(&s)
	if o.settings.adam {
		s.steps = primitive.Add.Of(s.steps, primitive.Int(1))
		values[o.size-1], direction = s.steps, o.adamDirection(&s)
	}
	for i, p := range s.parameters {
		if !ir.SameShape(gradients[i].Shape, p.Shape) {
			ir.Refuse("a gradient of shape %v does not fit its parameter of shape %v", gradients[i].Shape, p.Shape)
		}
		change := direction(i, primitive.Cast(gradients[i], ir.F32))
		if o.settings.WeightDecay > 0 {
			change = primitive.Add.Of(change, scaled(p, o.settings.WeightDecay))
		}
		s.parameters[i] = primitive.Cast(primitive.Sub.Of(p, primitive.Mul.Of(change, rate)), p.DType)
	}
	o.state.Assign(values)
}

// A direction updates the moments of parameter i by its gradient, and returns which way to move it.
type direction func(i int, gradient *ir.Node) *ir.Node

func scaled(x *ir.Node, factor float64) *ir.Node { return primitive.Mul.Of(x, ir.Number(factor)) }

func (o *Optimizer) sgdDirection(s *snapshot) direction {
	return func(i int, gradient *ir.Node) *ir.Node {
		if s.firstMoments == nil {
			return gradient
		}
		s.firstMoments[i] = primitive.Add.Of(scaled(s.firstMoments[i], o.settings.Momentum), gradient)
		return s.firstMoments[i]
	}
}

func (o *Optimizer) adamDirection(s *snapshot) direction {
	beta1, beta2 := o.settings.Beta1, o.settings.Beta2
	average := func(old, latest *ir.Node, beta float64) *ir.Node {
		return primitive.Add.Of(scaled(old, beta), scaled(latest, 1-beta))
	}
	// An average that started at 0 has 1 - beta^steps of its weight.
	weight := func(beta float64) *ir.Node {
		if beta == 0 {
			return primitive.Int(1)
		}
		return primitive.Negative.Of(primitive.Expm1.Of(scaled(primitive.Cast(s.steps, ir.F32), math.Log(beta))))
	}
	firstWeight, secondWeight := weight(beta1), weight(beta2)
	return func(i int, gradient *ir.Node) *ir.Node {
		s.firstMoments[i] = average(s.firstMoments[i], gradient, beta1)
		s.secondMoments[i] = average(s.secondMoments[i], primitive.Square(gradient), beta2)
		spread := primitive.Sqrt.Of(primitive.Div.Of(s.secondMoments[i], secondWeight))
		return primitive.Div.Of(primitive.Div.Of(s.firstMoments[i], firstWeight), primitive.Add.Of(spread, ir.Number(o.settings.Epsilon)))
	}
}

// Dispose frees the parameters and the state.
func (o *Optimizer) Dispose() { o.state.Dispose() }
