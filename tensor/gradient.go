package tensor

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/transform"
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

func differentiate(f Func, params []*Tensor) (all []*Tensor, err error) {
	const op = "grad"
	r, err := runtimeOfAll(op, params)
	if err != nil {
		return nil, err
	}
	var inner Scope
	var outer *Scope
	var d *transform.Differentiation
	var given []*Tensor
	defer func() { _ = inner.Close() }()
	err = do(r, op, func(c *call) {
		var standIns []*ir.Node
		d, standIns = transform.Begin(c.useAll(params))
		outer, c.scope = c.scope, &inner
		given = c.give(standIns...)
	})
	if d != nil {
		defer r.Free(d.End)
	}
	if err != nil {
		return nil, err
	}

	var backward Backward
	pause := func(c *call, pending *transform.Pending) {
		backward, c.scope = nil, &inner
		if pending != nil {
			backward, given = pending.Backward.(Backward), c.give(pending.Tensors()...)
		}
	}
	value := f(given...)
	err = do(r, op, func(c *call) { pause(c, d.Start(c.use(value))) })
	for err == nil && backward != nil {
		gradients := backward(given[0], given[2:], given[1])
		err = do(r, op, func(c *call) {
			nodes := make([]*ir.Node, len(gradients))
			for i, gradient := range gradients {
				nodes[i] = c.useIfSet(gradient)
			}
			pause(c, d.Resume(nodes))
		})
	}
	if err != nil {
		return nil, err
	}
	// First, or a deep gradient's evaluation would keep whatever f's tensors name.
	_ = inner.Close()
	err = do(r, op, func(c *call) {
		c.scope = outer
		all = c.give(c.Adopt(d.Finish())...)
	})
	return all, err
}

// Backward returns the gradient of each input, given that of the output. A nil one is zero.
type Backward func(gradient *Tensor, inputs []*Tensor, output *Tensor) []*Tensor

// CustomGrad returns forward with backward as its derivative. Either may dispatch kernels of its own.
// Every differentiated tensor that forward uses must be one of its arguments.
func CustomGrad(forward Func, backward Backward) Func {
	return func(inputs ...*Tensor) *Tensor {
		var scope Scope
		defer func() { _ = scope.Close() }()
		plain := make([]*Tensor, len(inputs))
		for i, input := range inputs {
			plain[i] = scope.With(input).StopGradient()
		}
		result := forward(plain...)
		return derive(result, "customGrad", func(c *call) *ir.Node {
			if backward == nil {
				ir.Refuse("backward must be a function, not nil")
			}
			n := c.use(result)
			c.scope = nil
			return transform.Custom(n, c.useAll(inputs), backward)
		})
	}
}
