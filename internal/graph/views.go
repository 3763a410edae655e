package graph

import (
	"math"
	"slices"
)

// lazy reports whether n is of this kind and still has its inputs, so that it can be seen through.
func (n *Node) lazy(k kind) bool { return n.kind == k && n.buffer == nil && n.ints != nil }

func (n *Node) refill(shape []int) *Node {
	filled := n.graph.node(constant, n.dtype, shape)
	filled.value = n.value
	return filled
}

// Reshape gives the same elements another shape, in which one size may be -1.
func Reshape(x *Node, shape []int) *Node {
	asked := shape
	if free := slices.Index(shape, -1); free >= 0 {
		rest := x.graph.sizeOf(with(shape, free, 1))
		shape = with(shape, free, x.size/max(rest, 1))
	}
	switch {
	case x.graph.sizeOf(shape) != x.size:
		x.graph.Refuse("shape %v cannot become %v", x.shape, asked)
	case slices.Equal(shape, x.shape):
		return x
	case x.kind == constant:
		return x.refill(shape)
	}
	return x.graph.node(reshape, x.dtype, shape, x)
}

// viewed gives axis i of the result the input's axis from[i], or repeats the input along it if that is -1.
func viewed(x *Node, shape, from []int) *Node {
	if x.kind == constant {
		return x.refill(shape)
	}
	if x.lazy(view) {
		for i, axis := range from {
			if axis >= 0 {
				from[i] = x.ints[axis]
			}
		}
		x = x.in[0]
	}
	if product(shape) == x.size {
		// Moving or adding axes of size 1 moves no element.
		inOrder, last := true, -1
		for i, axis := range from {
			if shape[i] > 1 {
				inOrder, last = inOrder && axis > last, axis
			}
		}
		if inOrder {
			return Reshape(x, shape)
		}
	}
	n := x.graph.node(view, x.dtype, shape, x)
	n.ints = from
	return n
}

// Transpose puts the axes in the given order, or reverses them if that is nil.
func Transpose(x *Node, order []int) *Node {
	rank := len(x.shape)
	if x.axes(order); order != nil && len(order) != rank {
		x.graph.Refuse("axes %v do not list each axis of shape %v", order, x.shape)
	}
	shape, from := make([]int, rank), make([]int, rank)
	for i := range from {
		if from[i] = rank - 1 - i; order != nil {
			from[i] = x.axis(order[i], rank)
		}
		shape[i] = x.shape[from[i]]
	}
	return viewed(x, shape, from)
}

// swapped exchanges two axes.
func swapped(x *Node, a, b int) *Node {
	order := upTo(len(x.shape))
	a, b = x.axis(a, len(order)), x.axis(b, len(order))
	order[a], order[b] = b, a
	return Transpose(x, order)
}

// BroadcastTo repeats x to fill a shape.
func BroadcastTo(x *Node, shape []int) *Node {
	if slices.Equal(x.shape, shape) {
		return x
	}
	added := len(shape) - len(x.shape)
	fits, from, kept := added >= 0, make([]int, len(shape)), []int{}
	for i, size := range shape {
		if from[i] = -1; fits && i >= added && x.shape[i-added] == size {
			from[i], kept = len(kept), append(kept, size)
		} else if fits && i >= added {
			fits = x.shape[i-added] == 1
		}
	}
	if !fits {
		x.graph.Refuse("shape %v does not broadcast to %v", x.shape, shape)
	}
	return viewed(Reshape(x, kept), shape, from)
}

// ExpandDims adds an axis of size 1.
func ExpandDims(x *Node, axis int) *Node {
	axis = x.axis(axis, len(x.shape)+1)
	return Reshape(x, join(x.shape[:axis], []int{1}, x.shape[axis:]))
}

// Squeeze removes axes of size 1: those given, or all if axes is nil.
func Squeeze(x *Node, axes []int) *Node {
	var shape []int
	for i, chosen := range x.axes(axes) {
		if chosen && x.shape[i] != 1 && axes != nil {
			x.graph.Refuse("axis %d of shape %v is not of size 1", i, x.shape)
		}
		if !chosen || x.shape[i] != 1 {
			shape = append(shape, x.shape[i])
		}
	}
	return Reshape(x, shape)
}

// The parameters of a shear, in a node's ints.
const (
	shearAxis = iota
	shearStep
	shearOffset
	shearDivisor
	shearOther
	shearOtherStep
)

// sheared gives an axis a new size. Its element j is the input's at
//
//	(j*step + k*otherStep + offset) / divisor
//
// where k is the place along another axis, or fill if that is no whole number within the input.
// Slices, flips, padding and sliding windows are all shears, and so are their derivatives.
func sheared(x *Node, size int, fill float64, ints ...int) *Node {
	shape := with(x.shape, ints[shearAxis], size)
	filler := x.graph.Full(shape, fill, x.dtype)
	if x.size == 0 {
		return filler
	}
	if size == x.shape[ints[shearAxis]] && slices.Equal(ints[shearStep:], []int{1, 0, 1, ints[shearOther], 0}) {
		return x
	}
	n := x.graph.node(shear, x.dtype, shape, x)
	n.ints, n.value = ints, filler.value
	// Each may nest a branch, which counts twice against WGSL's limit of 127 levels.
	n.depth += flag(x.lazy(shear))
	return n
}

// Unbounded, as a start or stop of [Slice], means as far as the axis goes.
const Unbounded = math.MinInt64 / 2

// Slice takes every step-th element of an axis from start up to stop, as Python does.
func Slice(x *Node, axis, start, stop, step int) *Node {
	axis = x.axis(axis, len(x.shape))
	size, back := x.shape[axis], flag(step < 0)
	if step == 0 {
		x.graph.Refuse("a slice's step cannot be 0")
	}
	step = max(min(step, size+1), -size-1)
	place := func(at, open int) int {
		if at == Unbounded {
			return open
		}
		return max(min(at+size*flag(at < 0), size-back), -back)
	}
	start, stop = place(start, back*(size-1)), place(stop, size-back*(size+1))
	return sheared(x, max((stop-start+step-1+2*back)/step, 0), 0, axis, step, start, 1, axis, 0)
}

// Index takes one place of an axis, and drops the axis.
func Index(x *Node, axis, at int) *Node {
	size := x.shape[x.axis(axis, len(x.shape))]
	if at < -size || at >= size {
		x.graph.Refuse("index %d is outside axis %d of shape %v", at, axis, x.shape)
	}
	at = (at + size) % size
	return Squeeze(Slice(x, axis, at, at+1, 1), []int{axis})
}

// Flip reverses axes: those given, or all if axes is nil.
func Flip(x *Node, axes []int) *Node {
	for axis, chosen := range x.axes(axes) {
		if chosen {
			x = Slice(x, axis, Unbounded, Unbounded, -1)
		}
	}
	return x
}

// Pad adds elements before and after each axis. widths has two for each axis.
func Pad(x *Node, widths []int, value float64) *Node {
	if len(widths) != 2*len(x.shape) || slices.ContainsFunc(widths, func(w int) bool { return w < 0 || w > maxSize }) {
		x.graph.Refuse("shape %v needs two widths of 0 or more for each axis, not %v", x.shape, widths)
	}
	for axis, size := range x.shape {
		x = sheared(x, size+widths[2*axis]+widths[2*axis+1], value, axis, 1, -widths[2*axis], 1, axis, 0)
	}
	return x
}

// Concat joins tensors along an axis.
func Concat(parts []*Node, axis int) *Node {
	first := parts[0]
	axis = first.axis(axis, len(first.shape))
	for _, part := range parts {
		if len(part.shape) != len(first.shape) || !slices.Equal(with(part.shape, axis), with(first.shape, axis)) {
			first.graph.Refuse("shapes %v and %v differ in more than axis %d", first.shape, part.shape, axis)
		}
	}
	return joined(parts, axis, commonType(parts))
}

// joined works by halves, which keeps the graph shallow however many parts there are.
func joined(parts []*Node, axis int, dtype DType) *Node {
	if len(parts) == 1 {
		return Cast(parts[0], dtype)
	}
	a, b := joined(parts[:len(parts)/2], axis, dtype), joined(parts[len(parts)/2:], axis, dtype)
	seam := a.shape[axis]
	size := seam + b.shape[axis]
	a, b = sheared(a, size, 0, axis, 1, 0, 1, axis, 0), sheared(b, size, 0, axis, 1, -seam, 1, axis, 0)
	return formula("where(less(a, b), c, d)", a.graph.along(a.shape, axis), a.number(seam), a, b)
}

// Stack joins tensors of one shape along a new axis.
func Stack(parts []*Node, axis int) *Node {
	raised := make([]*Node, len(parts))
	for i, part := range parts {
		if !slices.Equal(part.shape, parts[0].shape) {
			part.graph.Refuse("shapes %v and %v differ", parts[0].shape, part.shape)
		}
		raised[i] = ExpandDims(part, axis)
	}
	return Concat(raised, axis)
}
