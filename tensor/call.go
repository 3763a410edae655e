package tensor

import (
	"context"
	"runtime"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/run"
)

var runtimes engine.Local[*run.Runtime]

// runtimeOf returns the device's runtime, with the autotuner set up as the device was opened.
func runtimeOf(d *gpu.Device, op string) (*run.Runtime, error) {
	if d == nil {
		return nil, engine.Errorf(gpu.ErrArgument, op, "expected a device, got nil")
	}
	device := (*engine.Device)(d)
	return runtimes.Get(device, func() *run.Runtime {
		r := run.New(device)
		if device.Autotune() {
			r.Tuner.InBackground(loadTuning(), saveTuning)
		}
		return r
	}), nil
}

func runtimeOfAll(op string, tensors []*Tensor) (*run.Runtime, error) {
	if len(tensors) == 0 {
		return nil, engine.Errorf(gpu.ErrArgument, op, "there must be at least one tensor")
	}
	if err := tensors[0].Err(); err != nil {
		return nil, err
	}
	return tensors[0].runtime, nil
}

// call is one operation in progress.
type call struct {
	*run.Runtime
	op string
	// scope is the one that its results go in.
	scope *Scope
}

// do makes a call that takes no context.
func do(r *run.Runtime, op string, f func(*call)) error {
	return r.Do(r.Device().DefaultStream(), op, func() { f(&call{Runtime: r, op: op}) })
}

// doOn makes a call on the context's stream.
func doOn(ctx context.Context, r *run.Runtime, op string, f func(*call)) error {
	return r.Do(streamOf(ctx, r), op, func() { f(&call{Runtime: r, op: op}) })
}

func streamOf(ctx context.Context, r *run.Runtime) *engine.Stream {
	return (*engine.Stream)((*gpu.Device)(r.Device()).CurrentStream(ctx))
}

func (c *call) use(x Operand) *ir.Node {
	switch x := x.(type) {
	case float64:
		return ir.Number(x)
	case float32:
		return ir.Number(float64(x))
	case int:
		return ir.Number(float64(x))
	case *Tensor:
		switch err := x.Err(); {
		case err != nil:
			panic(engine.Typed(c.op, err))
		case x.runtime != c.Runtime:
			ir.Refuse("a tensor of shape %v is on another device", x.node.Shape)
		case x.closed:
			panic(engine.Errorf(gpu.ErrDisposed, c.op, "a tensor of shape %v has been closed: Clone or Keep gives one that outlives it", x.node.Shape))
		}
		if c.scope == nil {
			c.scope = x.scope
		}
		return x.node
	}
	ir.Refuse("expected a tensor or a number, got %T", x)
	return nil
}

// useIfSet gives nil for a nil operand or tensor.
func (c *call) useIfSet(x Operand) *ir.Node {
	if x == nil || x == Operand((*Tensor)(nil)) {
		return nil
	}
	return c.use(x)
}

func (c *call) useAll(tensors []*Tensor) []*ir.Node {
	nodes := make([]*ir.Node, len(tensors))
	for i, t := range tensors {
		nodes[i] = c.use(t)
	}
	return nodes
}

// useAllThatAreSet gives nil for a nil tensor.
func (c *call) useAllThatAreSet(tensors []*Tensor) []*ir.Node {
	nodes := make([]*ir.Node, len(tensors))
	for i, t := range tensors {
		nodes[i] = c.useIfSet(t)
	}
	return nodes
}

// give wraps nodes for the caller.
func (c *call) give(nodes ...*ir.Node) []*Tensor {
	c.Give(nodes...)
	tensors := make([]*Tensor, len(nodes))
	for i, n := range nodes {
		tensors[i] = &Tensor{hold: &hold{runtime: c.Runtime, node: n}, scope: c.scope}
		// A tensor and its scope point to each other, and a finalizer would never run on such a cycle.
		runtime.AddCleanup(tensors[i], (*hold).release, tensors[i].hold)
		c.scope.add(tensors[i])
	}
	return tensors
}

func build(r *run.Runtime, op string, f func(*call) *ir.Node) (t *Tensor) {
	if err := do(r, op, func(c *call) { t = c.give(f(c))[0] }); err != nil {
		return &Tensor{err: err}
	}
	return t
}

// create makes a tensor on a device.
func create(d *gpu.Device, op string, f func(*call) *ir.Node) *Tensor {
	r, err := runtimeOf(d, op)
	if err != nil {
		return &Tensor{err: err}
	}
	return build(r, op, f)
}

// derive makes a tensor on t's device.
func derive(t *Tensor, op string, f func(*call) *ir.Node) *Tensor {
	if err := t.Err(); err != nil {
		return &Tensor{err: err}
	}
	return build(t.runtime, op, f)
}

// deriveInto is derive for several results.
func deriveInto(t *Tensor, op string, f func(*call) []*ir.Node, results ...**Tensor) {
	var given []*Tensor
	err := t.Err()
	if err == nil {
		err = do(t.runtime, op, func(c *call) { given = c.give(f(c)...) })
	}
	for i, result := range results {
		if err != nil {
			*result = &Tensor{err: err}
		} else {
			*result = given[i]
		}
	}
}

func firstOf(parts []*Tensor) *Tensor {
	if _, err := runtimeOfAll("tensor", parts); err != nil {
		return &Tensor{err: err}
	}
	return parts[0]
}
