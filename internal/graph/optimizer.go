package graph

import (
	"math"
	"slices"

	"example.com/weft/internal/engine"
)

// Hyperparameters set up an [Optimizer]. For SGD, Beta1 is the momentum.
type Hyperparameters struct {
	Adam                                             bool
	LearningRate, Beta1, Beta2, Epsilon, WeightDecay float64
}

// Optimizer owns some parameters and the state that updates them. Its methods run inside
// [Graph.Do], but for Dispose.
type Optimizer struct {
	graph *Graph
	Hyperparameters
	count int
	// state is the parameters, their first moments, their second moments, and the number of steps.
	// The step is on the GPU too, so that a recording advances it.
	state []*Node
}

// NewOptimizer holds the parameters.
func (g *Graph) NewOptimizer(parameters []*Node, h Hyperparameters) *Optimizer {
	for _, value := range [...]float64{h.LearningRate, h.Beta1, h.Beta2, h.Epsilon, h.WeightDecay} {
		if !(value >= 0) || math.IsInf(value, 0) || max(h.Beta1, h.Beta2) >= 1 {
			g.Refuse("the options must be finite and not negative, and momentum and the betas below 1")
		}
	}
	if g.recording != nil {
		g.Refuse("an optimiser made inside a recording would start afresh each time: make it outside")
	}
	state := slices.Clone(parameters)
	for moment := range flag(h.Adam || h.Beta1 > 0) + flag(h.Adam) + 1 {
		for _, p := range parameters {
			if !p.dtype.isFloat() {
				g.Refuse("a parameter of shape %v is %s, not a float", p.shape, p.dtype)
			}
			if moment > 0 {
				state = append(state, g.Full(p.shape, 0, F32))
			}
		}
	}
	if h.Adam {
		state = append(state, g.Full(nil, 0, I32))
	}
	o := &Optimizer{graph: g, Hyperparameters: h, count: len(parameters)}
	o.replace(state)
	return o
}

// replace computes the new state in order from the back, so that each parameter finds its moments ready.
func (o *Optimizer) replace(state []*Node) {
	g := o.graph
	for i := range state {
		state[i] = g.borrow(StopGradient(state[i]))
	}
	for _, n := range slices.Backward(state) {
		g.compute(n)
	}
	for _, n := range state {
		n.hold()
	}
	for _, n := range o.state {
		n.release()
	}
	o.state = state
}

// Parameters returns the present parameters.
func (o *Optimizer) Parameters() []*Node { return o.present()[:o.count] }

// present returns all of the state, as part of any recording in progress.
func (o *Optimizer) present() []*Node {
	if o.state == nil && o.count > 0 {
		o.graph.fail(engine.Disposed, "the optimiser has been disposed")
	}
	o.graph.recording.track(o)
	return o.state
}

// Step updates the parameters. rate is the learning rate, or nil for the optimiser's own.
func (o *Optimizer) Step(gradients []*Node, rate *Node) {
	g, parameters := o.graph, o.Parameters()
	if len(gradients) != o.count {
		g.Refuse("there are %d gradients for %d parameters", len(gradients), o.count)
	}
	if rate == nil {
		rate = g.Number(o.LearningRate)
	} else if len(rate.shape) > 0 {
		g.Refuse("the learning rate must be one number, not shape %v", rate.shape)
	}
	next := slices.Clone(o.state)
	first, second := next[min(o.count, len(next)):], next[min(2*o.count, len(next)):]
	var step *Node
	if o.Adam {
		next[len(next)-1] = formula("add(a, 1)", next[len(next)-1])
		step = Cast(next[len(next)-1], F32)
	}
	// An average's share of the weight after so many steps.
	unbiased := func(average *Node, beta float64) *Node {
		return formula("div(a, negative(expm1(mul(b, c))))", average, step, g.Number(math.Log(beta)))
	}
	for i, p := range parameters {
		if !slices.Equal(gradients[i].shape, p.shape) {
			g.Refuse("a gradient of shape %v does not fit its parameter of shape %v", gradients[i].shape, p.shape)
		}
		change := Cast(gradients[i], F32)
		switch {
		case o.Adam:
			const average = "add(mul(a, b), mul(c, d))"
			first[i] = formula(average, first[i], g.Number(o.Beta1), change, g.Number(1-o.Beta1))
			second[i] = formula(average, second[i], g.Number(o.Beta2), Apply("square", change), g.Number(1-o.Beta2))
			change = formula("div(a, add(sqrt(b), c))", unbiased(first[i], o.Beta1), unbiased(second[i], o.Beta2), g.Number(o.Epsilon))
		case o.Beta1 > 0:
			first[i] = formula("add(mul(a, b), c)", first[i], g.Number(o.Beta1), change)
			change = first[i]
		}
		if o.WeightDecay > 0 {
			change = formula("add(a, mul(b, c))", change, p, g.Number(o.WeightDecay))
		}
		next[i] = Cast(formula("sub(a, mul(b, c))", p, change, rate), p.dtype)
	}
	o.replace(next)
}

// Dispose frees the parameters and the state.
func (o *Optimizer) Dispose() {
	o.graph.mu.Lock()
	defer o.graph.mu.Unlock()
	for _, n := range o.state {
		n.release()
	}
	o.state = nil
}
