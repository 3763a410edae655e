package tensor

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
)

// Func is a function of some tensors.
type Func func(...*Tensor) *Tensor

// Grad returns the gradient of f by each parameter. f must return a float tensor of one element.
// The gradients are ordinary lazy tensors, so calls nest for higher derivatives.
func Grad(f Func, params ...*Tensor) []*Tensor {
	value, gradients := ValueAndGrad(f, params...)
	_ = value.Close() // it never fails
	return gradients
}

// ValueAndGrad is Grad that also returns f's result. What f makes from its arguments is closed when
// it returns; use [Tensor.Keep] to prevent that.
func ValueAndGrad(f Func, params ...*Tensor) (value *Tensor, gradients []*Tensor) {
	all, err := differentiate(f, params)
	if err != nil {
		all = slices.Repeat([]*Tensor{{err: err}}, 1+len(params))
	}
	return all[0], all[1:]
}

func graphOfAll(op string, tensors []*Tensor) (*graph.Graph, error) {
	if len(tensors) == 0 {
		return nil, engine.Errorf(gpu.ErrArgument, op, "there must be at least one tensor")
	}
	if err := tensors[0].Err(); err != nil {
		return nil, err
	}
	return tensors[0].node.Graph(), nil
}

func differentiate(f Func, params []*Tensor) (all []*Tensor, err error) {
	const op = "grad"
	g, err := graphOfAll(op, params)
	if err != nil {
		return nil, err
	}
	var scope Scope
	var outer *Scope
	var watched []*Tensor
	trace := g.NewTrace()
	defer trace.Dispose()
	defer func() { _ = scope.Close() }()
	err = do(g, nil, op, func(c *call) {
		nodes := c.useAll(params)
		for i, n := range nodes {
			nodes[i] = trace.Watch(n)
		}
		outer, c.scope = c.scope, &scope
		watched = c.give(nodes...)
	})
	if err != nil {
		return nil, err
	}
	result := f(watched...)
	err = do(g, nil, op, func(c *call) { trace.Start(c.use(result)) })
	for done := false; err == nil && !done; {
		done, err = advance(g, trace, &scope)
	}
	if err == nil {
		err = do(g, nil, op, func(c *call) {
			nodes := append([]*node{c.use(result)}, trace.Gradients()...)
			c.scope = outer
			all = c.give(nodes...)
		})
	}
	return all, err
}

// advance runs the backward pass as far as the next custom operation, and through that.
func advance(g *graph.Graph, trace *graph.Trace, scope *Scope) (done bool, err error) {
	var backward Backward
	var given []*Tensor
	err = do(g, nil, "grad", func(c *call) {
		if pending := trace.Advance(); pending != nil {
			c.scope = scope
			backward, given = pending.Backward.(Backward), c.give(append([]*node{pending.Gradient, pending.Result}, pending.Arguments...)...)
		}
	})
	if err != nil || given == nil {
		return true, err
	}
	gradients := backward(given[0], given[2:], given[1])
	return false, do(g, nil, "grad", func(c *call) {
		nodes := make([]*node, len(gradients))
		for i, gradient := range gradients {
			if gradient != nil {
				nodes[i] = c.use(gradient)
			}
		}
		trace.Provide(nodes)
	})
}

// Backward returns the gradient of each input, given that of the output. A nil one is zero.
type Backward func(gradient *Tensor, inputs []*Tensor, output *Tensor) []*Tensor

// CustomGrad returns forward with backward as its derivative. Either may dispatch kernels of its own.
func CustomGrad(forward Func, backward Backward) Func {
	return func(inputs ...*Tensor) *Tensor {
		var scope Scope
		defer func() { _ = scope.Close() }()
		plain := make([]*Tensor, len(inputs))
		for i, input := range inputs {
			plain[i] = scope.With(input).StopGradient()
		}
		return forward(plain...).derive("customGrad", func(c *call, result *node) *node {
			c.scope = nil
			return graph.Custom(result, c.useAll(inputs), backward)
		})
	}
}

// StopGradient returns t as a constant for differentiation.
func (t *Tensor) StopGradient() *Tensor {
	return t.derive("stopGradient", func(_ *call, x *node) *node { return graph.StopGradient(x) })
}

// Optimizer updates parameters by their gradients. It keeps its own hold on them, and frees those that
// it replaces.
type Optimizer struct {
	graph *graph.Graph
	state *graph.Optimizer
	count int
}

// SGDOptions set up [SGD]. A zero LearningRate means 0.01.
type SGDOptions struct{ LearningRate, Momentum, WeightDecay float64 }

// AdamOptions set up [Adam]. Zero fields mean 0.001, 0.9, 0.999, 1e-8 and no decay.
type AdamOptions struct{ LearningRate, Beta1, Beta2, Epsilon, WeightDecay float64 }

// SGD returns a stochastic gradient descent optimiser.
func SGD(params []*Tensor, o SGDOptions) (*Optimizer, error) {
	return newOptimizer(params, graph.Hyperparameters{LearningRate: cmp.Or(o.LearningRate, 0.01), Beta1: o.Momentum, WeightDecay: o.WeightDecay})
}

// Adam returns an Adam optimiser. Its weight decay is decoupled, as in AdamW.
func Adam(params []*Tensor, o AdamOptions) (*Optimizer, error) {
	return newOptimizer(params, graph.Hyperparameters{
		Adam: true, LearningRate: cmp.Or(o.LearningRate, 0.001), Beta1: cmp.Or(o.Beta1, 0.9), Beta2: cmp.Or(o.Beta2, 0.999),
		Epsilon: cmp.Or(o.Epsilon, 1e-8), WeightDecay: o.WeightDecay,
	})
}

func newOptimizer(params []*Tensor, h graph.Hyperparameters) (*Optimizer, error) {
	g, err := graphOfAll("optimizer", params)
	if err != nil {
		return nil, err
	}
	o := &Optimizer{graph: g, count: len(params)}
	if err := do(g, nil, "optimizer", func(c *call) { o.state = c.NewOptimizer(c.useAll(params), h) }); err != nil {
		return nil, err
	}
	runtime.AddCleanup(o, (*graph.Optimizer).Dispose, o.state)
	return o, nil
}

// Params returns the present parameters as new tensors, in scope if that is not nil.
func (o *Optimizer) Params(scope *Scope) (params []*Tensor) {
	err := do(o.graph, nil, "params", func(c *call) {
		c.scope = scope
		params = c.give(slices.Clone(o.state.Parameters())...)
	})
	if err != nil {
		return slices.Repeat([]*Tensor{{err: err}}, o.count)
	}
	return params
}

// Step queues one update, with a gradient for each parameter.
func (o *Optimizer) Step(ctx context.Context, gradients []*Tensor) error {
	return upstream(ctx, o.graph, "step", func(c *call) { o.state.Step(c.useAll(gradients), nil) })
}

// Close frees the optimiser's state, and its hold on the parameters.
func (o *Optimizer) Close() error {
	o.state.Dispose()
	return nil
}
