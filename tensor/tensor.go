// Package tensor is lazy, fused, differentiable tensors on the buffers of package gpu.
//
// Operations have NumPy's names, broadcasting and negative axes. They only build a graph: nothing runs
// until [Readback], [Evaluate] or a dispatch needs a value, and then chains fuse into few kernels.
//
// An operation never fails by itself. A tensor carries its first error to [Tensor.Err], to all that is
// made from it, and to its readback.
//
// Tensors are immutable and safe for concurrent use. Memory is freed by [Tensor.Close], by [Scope], or
// some time after a tensor has become garbage.
package tensor

import (
	"context"
	"runtime"
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
)

type node = graph.Node

// DType is the type of a tensor's elements.
type DType uint8

// The element types.
const (
	Bool = DType(graph.Bool) // a u32 that is 0 or 1 in memory
	U32  = DType(graph.U32)
	I32  = DType(graph.I32)
	F16  = DType(graph.F16) // only where the adapter has "shader-f16"
	F32  = DType(graph.F32)
)

func (t DType) String() string { return graph.DType(min(t, F32)).String() }

func (t DType) check(g *graph.Graph) graph.DType {
	if t > F32 {
		g.Refuse("there is no element type %d", int(t))
	}
	return graph.DType(t)
}

// Tensor is an immutable array on a device.
type Tensor struct {
	node  *node
	err   error
	scope *Scope
	// closed is guarded by the graph's lock.
	closed bool
}

// Operand is a [*Tensor], or a float64, float32 or int. A number takes its type from the tensor that it meets.
type Operand any

// Err returns the first error in making the tensor.
func (t *Tensor) Err() error {
	if t == nil || t.node == nil && t.err == nil {
		return engine.Errorf(gpu.ErrArgument, "tensor", "expected a tensor, got nil")
	}
	return t.err
}

// Shape returns the size of each axis, or nil if the tensor has an error.
func (t *Tensor) Shape() []int {
	if t.Err() != nil {
		return nil
	}
	return append([]int{}, t.node.Shape()...)
}

// DType returns the type of the elements, or F32 if the tensor has an error.
func (t *Tensor) DType() DType {
	if t.Err() != nil {
		return F32
	}
	return DType(t.node.DType())
}

// Close gives up the tensor. What was made from it stays valid. Closing it again does nothing.
func (t *Tensor) Close() error {
	if t.Err() == nil {
		t.node.Graph().Release(t.node, func() bool {
			was := t.closed
			t.closed = true
			return !was
		})
	}
	return nil
}

// call is one operation in progress.
type call struct {
	*graph.Graph
	op    string
	scope *Scope
}

// use returns an operand's node, or nil for a nil operand.
func (c *call) use(x Operand) *node {
	switch x := x.(type) {
	case float64:
		return c.Number(x)
	case float32:
		return c.Number(float64(x))
	case int:
		return c.Number(float64(x))
	case *Tensor:
		switch err := x.Err(); {
		case err != nil:
			panic(engine.Typed(c.op, err))
		case x.node.Graph() != c.Graph:
			c.Refuse("a tensor of shape %v is on another device", x.node.Shape())
		case x.closed:
			panic(engine.Errorf(gpu.ErrDisposed, c.op, "a tensor of shape %v has been closed", x.node.Shape()))
		}
		if c.scope == nil {
			c.scope = x.scope
		}
		return x.node
	}
	c.Refuse("expected a tensor or a number, got %T", x)
	return nil
}

func (c *call) useAll(tensors []*Tensor) []*node {
	nodes := make([]*node, len(tensors))
	for i, t := range tensors {
		nodes[i] = c.use(t)
	}
	return nodes
}

// give wraps nodes for the caller.
func (c *call) give(nodes ...*node) []*Tensor {
	c.Settle(nodes)
	tensors := make([]*Tensor, len(nodes))
	for i, n := range nodes {
		tensors[i] = &Tensor{node: c.Keep(n), scope: c.scope}
		runtime.SetFinalizer(tensors[i], (*Tensor).Close)
		c.scope.add(tensors[i])
	}
	return tensors
}

func do(g *graph.Graph, s *engine.Stream, op string, f func(*call)) error {
	if s == nil {
		s = g.Device().DefaultStream()
	}
	return g.Do(s, op, func() { f(&call{Graph: g, op: op}) })
}

func build(g *graph.Graph, op string, f func(*call) *node) (t *Tensor) {
	if err := do(g, nil, op, func(c *call) { t = c.give(f(c))[0] }); err != nil {
		return &Tensor{err: err}
	}
	return t
}

func create(d *gpu.Device, op string, f func(*call) *node) *Tensor {
	if d == nil {
		return &Tensor{err: engine.Errorf(gpu.ErrArgument, op, "expected a device, got nil")}
	}
	return build(graphOf(d), op, f)
}

func (t *Tensor) derive(op string, f func(c *call, x *node) *node) *Tensor {
	if err := t.Err(); err != nil {
		return &Tensor{err: err}
	}
	return build(t.node.Graph(), op, func(c *call) *node { return f(c, c.use(t)) })
}

func (t *Tensor) deriveTwo(op string, f func(c *call, x *node) (*node, *node)) (first, second *Tensor) {
	err := t.Err()
	if err == nil {
		err = do(t.node.Graph(), nil, op, func(c *call) {
			both := c.give(f(c, c.use(t)))
			first, second = both[0], both[1]
		})
	}
	if err != nil {
		return &Tensor{err: err}, &Tensor{err: err}
	}
	return first, second
}

func (t *Tensor) apply(name string, others ...Operand) *Tensor {
	return t.derive(name, func(c *call, x *node) *node {
		operands := []*node{x}
		for _, other := range others {
			operands = append(operands, c.use(other))
		}
		return graph.Apply(name, operands...)
	})
}

// planner is the upstream service, which fuses graphs into kernels while earlier ones are dispatched.
var planner = gpu.Service[*graph.Graph]{
	Stage: gpu.Upstream,
	Init:  func(_ context.Context, d *gpu.Device) (*graph.Graph, error) { return graphOf(d), nil },
}

// upstream runs f, which computes values, on the upstream stage of g's device.
func upstream(ctx context.Context, g *graph.Graph, op string, f func(*call)) error {
	d := (*gpu.Device)(g.Device())
	s := (*engine.Stream)(d.CurrentStream(ctx))
	if _, inside := g.Device().StageOf(ctx); inside || engine.Inline {
		return do(g, s, op, f)
	}
	// Planning does not wait for the GPU, and f must not outlive this call.
	return planner.Call(context.WithoutCancel(ctx), d, func(context.Context, *graph.Graph) error { return do(g, s, op, f) })
}

// Evaluate queues the work that computes the tensors, and keeps their values. It does not wait for the GPU.
func Evaluate(ctx context.Context, tensors ...*Tensor) error {
	for _, t := range tensors {
		if err := t.Err(); err != nil {
			return err
		}
		if err := upstream(ctx, t.node.Graph(), "evaluate", func(c *call) { c.Value(c.use(t)) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tensor) snapshot(ctx context.Context, op string) (b *engine.Buffer, err error) {
	if err := t.Err(); err != nil {
		return nil, err
	}
	err = upstream(ctx, t.node.Graph(), op, func(c *call) { b = c.Snapshot(c.use(t)) })
	return b, err
}

func init() {
	engine.AsLazy = func(value any) (engine.Lazy, bool) {
		t, ok := value.(*Tensor)
		return func(ctx context.Context, _ *engine.Stream) (*engine.Buffer, error) {
			return t.snapshot(ctx, "dispatch")
		}, ok
	}
}

// Readback computes a tensor and returns its elements in row-major order, converted to T.
func Readback[T any](ctx context.Context, t *Tensor) ([]T, error) {
	b, err := t.snapshot(ctx, "readback")
	if err != nil {
		return nil, err
	}
	defer b.Dispose()
	return gpu.Readback[T](ctx, (*gpu.Buffer)(b))
}

// orAll turns an empty list of axes into nil, which means all of them.
func orAll(axes []int) []int {
	if len(axes) == 0 {
		return nil
	}
	return slices.Clone(axes)
}
