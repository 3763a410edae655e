package tensor

// What Grad, Vmap and their like have in common.

import (
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
	"example.com/weft/internal/tensor/transform"
)

// transformation is a run of calls, between which the caller's code runs. It keeps the first error.
type transformation struct {
	op      string
	runtime *run.Runtime
	err     error
	// inner has what the caller's code makes from its arguments, and outer is where the results go.
	inner Scope
	outer *Scope
}

// step makes a call, unless an earlier one has failed.
func (t *transformation) step(f func(*call)) {
	if t.err == nil {
		t.err = do(t.runtime, t.op, f)
	}
}

// apply runs f on what standInsFor makes of its arguments. It runs nothing after a failure.
func (t *transformation) apply(f func(...*Tensor) []*Tensor, arguments []*Tensor, standInsFor func([]*ir.Node) []*ir.Node) []*Tensor {
	if t.runtime, t.err = runtimeOfAll(t.op, arguments); t.err == nil && f == nil {
		t.err = engine.Errorf(gpu.ErrArgument, t.op, "expected a function, got nil")
	}
	var standIns []*Tensor
	t.step(func(c *call) {
		nodes := standInsFor(c.useAll(arguments))
		t.outer, c.scope = c.scope, &t.inner
		standIns = c.give(nodes...)
	})
	if t.err != nil {
		return nil
	}
	return f(standIns...)
}

// runPass starts a pass and runs it to its end, with the backward functions that it asks for. It then
// closes the inner scope: a deep gradient's evaluation would keep whatever those tensors name.
func (t *transformation) runPass(start func(*call) *transform.Pass) (pass *transform.Pass) {
	defer func() { _ = t.inner.Close() }()
	var backward Backward
	var given []*Tensor
	pause := func(c *call, pending *transform.Pending) {
		backward, c.scope = nil, &t.inner
		if pending != nil {
			backward, given = pending.Backward.(Backward), c.give(pending.Tensors...)
		}
	}
	t.step(func(c *call) {
		pass = start(c)
		pause(c, pass.Run())
	})
	for t.err == nil && backward != nil {
		gradients := backward(given[0], given[2:], given[1])
		t.step(func(c *call) { pause(c, pass.Resume(c.useAllThatAreSet(gradients))) })
	}
	if t.err != nil && pass != nil {
		t.runtime.Free(pass.End)
	}
	return pass
}

// orFailures returns the tensors, or after a failure count tensors that carry it, and at least one.
func (t *transformation) orFailures(tensors []*Tensor, count int) []*Tensor {
	if t.err != nil {
		return slices.Repeat([]*Tensor{{err: t.err}}, max(count, 1))
	}
	return tensors
}

// tape is a transformation that differentiates.
type tape struct {
	transformation
	*transform.Tape
	parameters, results int
}

func runOnTape(op string, f func(...*Tensor) []*Tensor, params []*Tensor) *tape {
	t := &tape{transformation: transformation{op: op}, parameters: len(params)}
	// A trace that stayed open after a panic would go on gathering.
	returned := false
	defer func() {
		if !returned {
			t.end()
		}
	}()
	results := t.apply(f, params, func(nodes []*ir.Node) (standIns []*ir.Node) {
		t.Tape, standIns = transform.Begin(nodes)
		return standIns
	})
	t.results = len(results)
	t.step(func(c *call) { t.Close(c.useAll(results)) })
	returned = t.err == nil
	return t
}

// last runs a pass and ends the tape. It returns the function's results, and the pass's.
func (t *tape) last(start func(*call) *transform.Pass) (values, derivatives []*Tensor) {
	defer t.end()
	pass := t.runPass(start)
	t.step(func(c *call) {
		nodes := c.Adopt(append(t.Results(), pass.Finish()...))
		t.End()
		c.scope = t.outer
		all := c.give(nodes...)
		values, derivatives = all[:t.results:t.results], all[t.results:]
	})
	return values, derivatives
}

func (t *tape) end() {
	_ = t.inner.Close() // it never fails
	if t.Tape != nil {
		t.runtime.Free(t.End)
	}
}

// listing has f return its results as a list.
func listing[R Results](f func(...*Tensor) R) func(...*Tensor) []*Tensor {
	if f == nil {
		return nil
	}
	return func(arguments ...*Tensor) []*Tensor {
		results := any(f(arguments...))
		if only, ok := results.(*Tensor); ok {
			return []*Tensor{only}
		}
		return results.([]*Tensor)
	}
}

// unlisted undoes listing.
func unlisted[R Results](tensors []*Tensor) R {
	if several, ok := any(tensors).(R); ok {
		return several
	}
	return any(tensors[0]).(R)
}

func closeAll(tensors []*Tensor) {
	for _, t := range tensors {
		_ = t.Close() // it never fails
	}
}
