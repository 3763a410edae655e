package tensor

import (
	"slices"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/internal/graph"
)

// Reshape gives the same elements another shape, in which one size may be -1.
func (t *Tensor) Reshape(shape ...int) *Tensor {
	return t.derive("reshape", func(_ *call, x *node) *node { return graph.Reshape(x, slices.Clone(shape)) })
}

// Transpose puts the axes in the given order, or reverses them.
func (t *Tensor) Transpose(axes ...int) *Tensor {
	return t.derive("transpose", func(_ *call, x *node) *node { return graph.Transpose(x, orAll(axes)) })
}

// BroadcastTo repeats t to fill a shape.
func (t *Tensor) BroadcastTo(shape ...int) *Tensor {
	return t.derive("broadcastTo", func(_ *call, x *node) *node { return graph.BroadcastTo(x, slices.Clone(shape)) })
}

// ExpandDims adds an axis of size 1.
func (t *Tensor) ExpandDims(axis int) *Tensor {
	return t.derive("expandDims", func(_ *call, x *node) *node { return graph.ExpandDims(x, axis) })
}

// Squeeze removes axes of size 1: those given, or else all.
func (t *Tensor) Squeeze(axes ...int) *Tensor {
	return t.derive("squeeze", func(_ *call, x *node) *node { return graph.Squeeze(x, orAll(axes)) })
}

// Flip reverses the axes given, or else all.
func (t *Tensor) Flip(axes ...int) *Tensor {
	return t.derive("flip", func(_ *call, x *node) *node { return graph.Flip(x, orAll(axes)) })
}

// Unbounded, as a start or stop of [Tensor.Slice], means as far as the axis goes.
const Unbounded = graph.Unbounded

// Slice takes every step-th element of an axis from start up to stop, as Python does.
func (t *Tensor) Slice(axis, start, stop, step int) *Tensor {
	return t.derive("slice", func(_ *call, x *node) *node { return graph.Slice(x, axis, start, stop, step) })
}

// Index takes one place of an axis, and drops the axis.
func (t *Tensor) Index(axis, at int) *Tensor {
	return t.derive("index", func(_ *call, x *node) *node { return graph.Index(x, axis, at) })
}

// Pad adds value before and after each axis, as many times as that axis's widths say.
func (t *Tensor) Pad(value float64, widths ...[2]int) *Tensor {
	var flat []int
	for _, pair := range widths {
		flat = append(flat, pair[:]...)
	}
	return t.derive("pad", func(_ *call, x *node) *node { return graph.Pad(x, flat, value) })
}

// Gather picks places along an axis, as NumPy's take does. A place outside gives NaN, or 0 for integers.
func (t *Tensor) Gather(indices *Tensor, axis int) *Tensor {
	return t.derive("gather", func(c *call, x *node) *node { return graph.Gather(x, c.use(indices), axis) })
}

// TakeAlongAxis picks, for each element of indices, that place along an axis.
func (t *Tensor) TakeAlongAxis(indices *Tensor, axis int) *Tensor {
	return t.derive("takeAlongAxis", func(c *call, x *node) *node { return graph.TakeAlongAxis(x, c.use(indices), axis) })
}

// ScatterAdd returns t with terms added at the places that Gather would pick. Places outside are dropped.
func (t *Tensor) ScatterAdd(indices *Tensor, terms Operand, axis int) *Tensor {
	return t.derive("scatterAdd", func(c *call, x *node) *node { return graph.ScatterAdd(x, c.use(indices), c.use(terms), axis) })
}

func joinAll(op string, parts []*Tensor, axis int, join func([]*node, int) *node) *Tensor {
	if len(parts) == 0 {
		return &Tensor{err: engine.Errorf(gpu.ErrArgument, op, "there must be at least one tensor")}
	}
	return parts[0].derive(op, func(c *call, _ *node) *node { return join(c.useAll(parts), axis) })
}

// Concat joins tensors along an axis.
func Concat(axis int, parts ...*Tensor) *Tensor { return joinAll("concat", parts, axis, graph.Concat) }

// Stack joins tensors of one shape along a new axis.
func Stack(axis int, parts ...*Tensor) *Tensor { return joinAll("stack", parts, axis, graph.Stack) }
