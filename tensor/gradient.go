package tensor

import (
	"runtime"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/transform"
)

// Func is a function of some tensors.
type Func func(...*Tensor) *Tensor

// Results is what a function that is transformed may return: a tensor, or several.
type Results interface{ *Tensor | []*Tensor }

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
	values, gradients := ValuesAndGrad(listing(f), params...)
	return values[0], gradients
}

// ValuesAndGrad is [ValueAndGrad] for a function with further results, such as its predictions. Only the
// first is differentiated.
func ValuesAndGrad(f func(...*Tensor) []*Tensor, params ...*Tensor) (values, gradients []*Tensor) {
	t := runOnTape("grad", f, params)
	values, gradients = t.last(func(*call) *transform.Pass { return t.Gradient() })
	return t.orFailures(values, t.results), t.orFailures(gradients, len(params))
}

// JVP returns f's results at the primals, and how fast each changes as those move along the tangents.
// A nil tangent is zero.
func JVP[R Results](f func(...*Tensor) R, primals, tangents []*Tensor) (results, resultTangents R) {
	t := runOnTape("jvp", listing(f), primals)
	values, derivatives := t.last(func(c *call) *transform.Pass { return t.Push(c.useAllThatAreSet(tangents)) })
	return unlisted[R](t.orFailures(values, t.results)), unlisted[R](t.orFailures(derivatives, t.results))
}

// Jacobian returns the derivative of f's result by each parameter, with the result's axes and then the parameter's.
func Jacobian(f Func, params ...*Tensor) []*Tensor {
	t := runOnTape("jacobian", listing(f), params)
	values, blocks := t.last(func(*call) *transform.Pass { return t.Jacobian() })
	closeAll(values)
	return t.orFailures(blocks, len(params))
}

// Pullback gives the gradients of one run of a function. It holds all that the run computed, until it is
// closed or has become garbage. It may be called on several goroutines at once.
type Pullback struct {
	tape *tape
}

// VJP returns f's results at the primals, and the pullback that gives their gradients.
func VJP[R Results](f func(...*Tensor) R, primals ...*Tensor) (R, *Pullback) {
	t := runOnTape("vjp", listing(f), primals)
	var values []*Tensor
	t.step(func(c *call) {
		c.scope = t.outer
		values = c.give(c.Adopt(t.Results())...)
	})
	_ = t.inner.Close() // it never fails
	p := &Pullback{t}
	runtime.AddCleanup(p, (*tape).end, t)
	return unlisted[R](t.orFailures(values, t.results)), p
}

// Call takes a cotangent for each result, where nil is zero. It returns the gradient by each primal of the
// sum of the results times their cotangents.
func (p *Pullback) Call(cotangents ...*Tensor) (gradients []*Tensor) {
	defer runtime.KeepAlive(p)
	t := &transformation{op: "vjp", runtime: p.tape.runtime, err: p.tape.err}
	pass := t.runPass(func(c *call) *transform.Pass {
		given := c.useAllThatAreSet(cotangents)
		if p.tape.Ended() {
			panic(engine.Errorf(gpu.ErrDisposed, t.op, "the pullback has been closed"))
		}
		t.outer = c.scope
		return p.tape.Pull(given)
	})
	t.step(func(c *call) {
		c.scope = t.outer
		gradients = c.give(c.Adopt(pass.Finish())...)
	})
	return t.orFailures(gradients, p.tape.parameters)
}

// Close frees what the pullback holds. The gradients that it has given stay valid.
func (p *Pullback) Close() error {
	p.tape.end()
	return nil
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
