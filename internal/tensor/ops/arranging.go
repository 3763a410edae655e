package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// MaxSections keeps a mistaken count from filling the memory with handles.
const MaxSections = 1 << 16

// Cuts says where to split an axis: into equal Sections, or if that is [Absent] before each of Places.
type Cuts struct {
	Sections int
	Places   []int
}

// Split cuts an axis into parts.
func Split(x *ir.Node, cuts Cuts, axis int) []*ir.Node {
	size, places := x.Shape[x.Axis(axis)], cuts.Places
	if sections := cuts.Sections; sections != Absent {
		if sections < 1 || size%sections != 0 {
			ir.Refuse("axis %d of shape %v does not split into %d equal parts: list the places to cut at", axis, x.Shape, sections)
		}
		if sections > MaxSections {
			ir.RefuseLimit("%d parts are more than %d: reshape the axis instead", sections, MaxSections)
		}
		for i := 1; i < sections; i++ {
			places = append(places, i*(size/sections))
		}
	}
	parts, start := make([]*ir.Node, 0, len(places)+1), 0
	for _, stop := range places {
		parts, start = append(parts, SliceAxis(x, axis, start, stop, 1)), stop
	}
	return append(parts, SliceAxis(x, axis, start, Absent, 1))
}

// Tile repeats the whole of x along each axis. The shorter of the shape and counts gets leading ones.
func Tile(x *ir.Node, counts []int) *ir.Node {
	rank := max(len(x.Shape), len(counts))
	shape := ir.Join(ir.Ones(rank-len(x.Shape)), x.Shape)
	x = primitive.Reshape(x, shape)
	for i, count := range counts {
		axis := rank - len(counts) + i
		x = copies(x, axis, axis, count)
	}
	return x
}

// copies makes an axis count times as long, by way of a new axis at a place beside it.
func copies(x *ir.Node, axis, place, count int) *ir.Node {
	checkRepeats(count)
	repeated := primitive.BroadcastTo(ExpandDims(x, place), ir.Join(x.Shape[:place], []int{count}, x.Shape[place:]))
	return primitive.Reshape(repeated, ir.Replace(x.Shape, axis, x.Shape[axis]*count))
}

func checkRepeats(count int) {
	if count < 0 || count > ir.MaxSize {
		ir.Refuse("an element cannot be repeated %d times", count)
	}
}

// Repeat repeats each element of an axis, or if that is [Absent] of the flat tensor. There is one count
// for all of them, or one for each.
func Repeat(x *ir.Node, d Device, counts []int, axis int) *ir.Node {
	if axis == Absent {
		x, axis = flat(x), 0
	}
	axis = x.Axis(axis)
	if len(counts) == 1 {
		return copies(x, axis, axis+1, counts[0])
	}
	if len(counts) != x.Shape[axis] {
		ir.Refuse("axis %d of shape %v needs one count or %d, not %d", axis, x.Shape, x.Shape[axis], len(counts))
	}
	length := 0
	for _, count := range counts {
		checkRepeats(count)
		length += count
	}
	// Generate asks in order, so the source only ever moves on.
	source, end := -1, 0
	sources := d.Generate(ir.TypeOf(ir.I32, []int{length}), func(place int) uint32 {
		for place >= end {
			source++
			end += counts[source]
		}
		return uint32(source)
	})
	return Gather(x, sources, axis)
}

// Roll moves elements along axes, and brings those that pass one end in at the other. There is one shift
// for all the axes, or one for each. If axes is nil it rolls the flat tensor.
func Roll(x *ir.Node, shifts []*ir.Node, axes []int) *ir.Node {
	if axes == nil {
		return primitive.Reshape(Roll(flat(x), shifts, []int{0}), x.Shape)
	}
	if len(shifts) != 1 && len(shifts) != len(axes) {
		ir.Refuse("there are %d shifts for %d axes: give one, or one for each", len(shifts), len(axes))
	}
	for i, axis := range axes {
		x = rollAxis(x, shifts[i%len(shifts)], x.Axis(axis))
	}
	return x
}

func rollAxis(x, shift *ir.Node, axis int) *ir.Node {
	if shift.Size != 1 {
		ir.Refuse("a shift is a whole number or a tensor of one, not of shape %v", shift.Shape)
	}
	value, plain := plainValue(shift)
	shift, size := asPlaces(shift), x.Shape[axis]
	if size == 0 {
		return x
	}
	if !plain {
		moved := primitive.Cast(primitive.Mod.Of(primitive.Reshape(shift, nil), primitive.Int(size)), ir.I32)
		// A negative place counts from the end.
		return Gather(x, primitive.Sub.Of(primitive.Counting(size), moved), axis)
	}
	moved := (int(value)%size + size) % size
	if moved == 0 {
		return x
	}
	return Concat(ir.List(primitive.Part(x, axis, size-moved, moved), primitive.Part(x, axis, 0, size-moved)), axis)
}

// Tril zeroes what is above a diagonal of the last two axes. Diagonal 0 is the main one, and 1 is above it.
func Tril(x *ir.Node, diagonal int) *ir.Node {
	return primitive.Where.Of(atOrBelow(x, diagonal), x, Zeros(nil, x.DType))
}

// Triu zeroes what is below a diagonal.
func Triu(x *ir.Node, diagonal int) *ir.Node {
	return primitive.Where.Of(atOrBelow(x, max(diagonal, -ir.MaxSize)-1), Zeros(nil, x.DType), x)
}

func atOrBelow(x *ir.Node, diagonal int) *ir.Node {
	rank := len(x.Shape)
	if rank < 2 {
		ir.Refuse("shape %v has no diagonals: it needs two axes or more", x.Shape)
	}
	rows, columns := x.Shape[rank-2], x.Shape[rank-1]
	own := primitive.Sub.Of(primitive.Counting(columns), primitive.Counting(rows, 1))
	return primitive.LessEqual.Of(own, primitive.Int(max(min(diagonal, columns), -rows)))
}

// Diagonal takes the elements whose place along the second axis is offset more than along the first.
// They become the last axis.
func Diagonal(x *ir.Node, offset, first, second int) *ir.Node {
	var order []int
	for axis, chosen := range x.Axes([]int{first, second}) {
		if !chosen {
			order = append(order, axis)
		}
	}
	last := len(order)
	x = primitive.Transpose(x, append(order, x.Axis(first), x.Axis(second)))
	rows, columns := x.Shape[last], x.Shape[last+1]
	offset = max(min(offset, columns), -rows)
	top, left := max(-offset, 0), max(offset, 0)
	matrices := primitive.Reshape(x, ir.Join(x.Shape[:last], []int{rows * columns}))
	return primitive.Shear{Axis: last, Size: min(rows-top, columns-left), Step: columns + 1, Offset: top*columns + left}.Of(matrices)
}

// OneHot adds an axis of some classes, with a 1 at the place that each element names. An element that
// names no class, as a negative one does, gives only zeros.
func OneHot(x *ir.Node, classes, axis int, dtype ir.DType) *ir.Node {
	labels := ExpandDims(asPlaces(x), axis)
	axis = labels.Axis(axis)
	class := primitive.Counting(ir.Replace(ir.Ones(len(labels.Shape)), axis, classes)...)
	return primitive.Cast(primitive.Equal.Of(primitive.Cast(labels, ir.I32), class), dtype)
}
