package ops

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Reshape gives the same elements another shape, in which one size may be -1.
func Reshape(x *ir.Node, asked []int) *ir.Node {
	shape := asked
	if free := slices.Index(asked, -1); free >= 0 {
		rest := ir.SizeOf(ir.Replace(asked, free, 1))
		shape = ir.Replace(asked, free, x.Size/max(rest, 1))
	}
	if ir.SizeOf(shape) != x.Size {
		ir.Refuse("shape %v cannot become %v", x.Shape, asked)
	}
	return primitive.Reshape(x, shape)
}

func flat(x *ir.Node) *ir.Node { return primitive.Reshape(x, []int{x.Size}) }

// Transpose puts the axes in the given order, or reverses them if that is nil.
func Transpose(x *ir.Node, axes []int) *ir.Node {
	rank := len(x.Shape)
	if x.Axes(axes); axes != nil && len(axes) != rank {
		ir.Refuse("axes %v do not list each axis of shape %v", axes, x.Shape)
	}
	order := make([]int, rank)
	for i := range order {
		order[i] = rank - 1 - i
		if axes != nil {
			order[i] = x.Axis(axes[i])
		}
	}
	return primitive.Transpose(x, order)
}

// ExpandDims adds an axis of size 1.
func ExpandDims(x *ir.Node, axis int) *ir.Node {
	axis = x.AxisAmong(axis, len(x.Shape)+1)
	return primitive.Reshape(x, ir.Join(x.Shape[:axis], []int{1}, x.Shape[axis:]))
}

// Squeeze removes axes of size 1: those given, or all if axes is nil.
func Squeeze(x *ir.Node, axes []int) *ir.Node {
	var shape []int
	for axis, chosen := range x.Axes(axes) {
		if chosen && x.Shape[axis] != 1 && axes != nil {
			ir.Refuse("axis %d of shape %v is not of size 1", axis, x.Shape)
		}
		if !chosen || x.Shape[axis] != 1 {
			shape = append(shape, x.Shape[axis])
		}
	}
	return primitive.Reshape(x, shape)
}

// Flip reverses axes: those given, or all if axes is nil.
func Flip(x *ir.Node, axes []int) *ir.Node {
	for axis, chosen := range x.Axes(axes) {
		if chosen {
			x = primitive.Reverse(x, axis)
		}
	}
	return x
}

// Range is what to take of one axis.
type Range struct {
	// Place, if set, is a number that picks one place, and drops the axis.
	Place *ir.Node
	// Start and Stop may be [Absent].
	Start, Stop, Step int
}

// Slice takes a range of each leading axis.
func Slice(x *ir.Node, ranges []Range) *ir.Node {
	// From the last axis, so that dropping one leaves the numbers of the others alone.
	for axis := len(ranges) - 1; axis >= 0; axis-- {
		if r := ranges[axis]; r.Place != nil {
			x = Index(x, axis, r.Place)
		} else {
			x = SliceAxis(x, axis, r.Start, r.Stop, r.Step)
		}
	}
	return x
}

// SliceAxis takes every step-th element of an axis from start up to stop, as Python does.
func SliceAxis(x *ir.Node, axis, start, stop, step int) *ir.Node {
	axis = x.Axis(axis)
	size := x.Shape[axis]
	if step == 0 {
		ir.Refuse("a slice's step cannot be 0")
	}
	step = max(min(step, size+1), -size-1)
	// first and end are where an open start and stop lie.
	first, end, direction := 0, size, 1
	if step < 0 {
		first, end, direction = size-1, -1, -1
	}
	place := func(at, open int) int {
		if at == Absent {
			return open
		}
		if at < 0 {
			at += size
		}
		return max(min(at, max(first, end)), min(first, end))
	}
	start, stop = place(start, first), place(stop, end)
	count := max((stop-start+step-direction)/step, 0)
	return primitive.Shear{Axis: axis, Size: count, Step: step, Offset: start}.Of(x)
}

// Index takes one place of an axis, and drops the axis. The place is a plain number or a recording's.
func Index(x *ir.Node, axis int, place *ir.Node) *ir.Node {
	if !place.Weak {
		ir.Refuse("a place must be a number: use gather for a tensor of them")
	}
	c, size := place.Constant(), x.Shape[x.Axis(axis)]
	if !c.IsWholeWithin(float64(-size), float64(size-1)) {
		ir.Refuse("index %s is outside axis %d of shape %v", ir.Digits(c.Value), axis, x.Shape)
	}
	if c.Argument != nil {
		return Gather(x, place, axis)
	}
	axis = x.Axis(axis)
	return primitive.Reshape(primitive.Part(x, axis, (int(c.Value)+size)%size, 1), ir.Replace(x.Shape, axis))
}

// PadMode says what lies beyond the ends of an axis.
type PadMode = primitive.PadMode

// Pad adds a value before and after each axis. widths has two for each axis.
func Pad(x *ir.Node, widths []int, value float64) *ir.Node {
	return PadWith(x, widths, primitive.PadConstant, value)
}

// PadWith is Pad in any mode. The value is for [primitive.PadConstant].
func PadWith(x *ir.Node, widths []int, mode PadMode, value float64) *ir.Node {
	if len(widths) != 2*len(x.Shape) || slices.ContainsFunc(widths, func(w int) bool { return w < 0 || w > ir.MaxSize }) {
		ir.Refuse("shape %v needs two widths of 0 or more for each axis, not %v", x.Shape, widths)
	}
	if mode > primitive.PadWrap {
		ir.Refuse("there is no padding mode %d", int(mode))
	}
	for axis, size := range x.Shape {
		switch before, after := widths[2*axis], widths[2*axis+1]; {
		case mode == primitive.PadConstant || before+after == 0:
			x = primitive.Shear{Axis: axis, Size: before + size + after, Step: 1, Offset: -before, Fill: value}.Of(x)
		case size == 0:
			ir.Refuse("axis %d has no elements to pad with: give a value instead of a mode", axis)
		default:
			x = primitive.Extend(x, axis, before, after, mode)
		}
	}
	return x
}

// Concat joins at least one tensor along an axis.
func Concat(parts []*ir.Node, axis int) *ir.Node {
	first := parts[0]
	axis = first.Axis(axis)
	for _, part := range parts {
		if len(part.Shape) != len(first.Shape) || !ir.SameShape(part.Shape[:axis], first.Shape[:axis]) ||
			!ir.SameShape(part.Shape[axis+1:], first.Shape[axis+1:]) {
			ir.Refuse("shapes %v and %v differ in more than axis %d", first.Shape, part.Shape, axis)
		}
	}
	dtype := primitive.CommonType(parts...)
	for i, part := range parts {
		parts[i] = primitive.Cast(part, dtype)
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return primitive.Concat(parts, axis)
}

// Stack joins at least one tensor of one shape along a new axis.
func Stack(parts []*ir.Node, axis int) *ir.Node {
	raised, dtype := make([]*ir.Node, len(parts)), primitive.CommonType(parts...)
	for i, part := range parts {
		if !ir.SameShape(part.Shape, parts[0].Shape) {
			ir.Refuse("shapes %v and %v differ", parts[0].Shape, part.Shape)
		}
		raised[i] = ExpandDims(primitive.Coerce(part, dtype), axis)
	}
	return Concat(raised, axis)
}
