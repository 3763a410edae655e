package ir

import "math"

// MaxSize is the most elements that a tensor has. It keeps flat indices within i32.
const MaxSize = math.MaxInt32

// Type is what is known of a value before it is computed. Shapes are shared: do not change one.
type Type struct {
	DType DType
	Shape []int
	// Size is the number of elements.
	Size int
}

// TypeOf checks a shape.
func TypeOf(dtype DType, shape []int) Type { return Type{dtype, shape, SizeOf(shape)} }

// As returns the type with other elements.
func (t Type) As(dtype DType) Type { return Type{dtype, t.Shape, t.Size} }

// Bytes is the size in memory.
func (t Type) Bytes() int { return t.Size * formats[t.DType].Bytes }

// Axis checks an axis, and counts a negative one from the end.
func (t Type) Axis(axis int) int { return t.AxisAmong(axis, len(t.Shape)) }

// AxisAmong is Axis for a result that has rank axes.
func (t Type) AxisAmong(axis, rank int) int {
	if axis < -rank || axis >= rank {
		Refuse("there is no axis %d for shape %v", axis, t.Shape)
	}
	return (axis + rank) % rank
}

// Axes checks a set of axes, where nil means all, and reports which are in it.
func (t Type) Axes(axes []int) []bool {
	chosen := make([]bool, len(t.Shape))
	for i := range chosen {
		chosen[i] = axes == nil
	}
	for _, axis := range axes {
		if chosen[t.Axis(axis)] {
			Refuse("axes %v name one axis twice", axes)
		}
		chosen[t.Axis(axis)] = true
	}
	return chosen
}

// Matrices sees the value as [batch, rows, columns].
func (t Type) Matrices() (batch, rows, columns int) {
	rows, columns = 1, 1
	if rank := len(t.Shape); rank > 1 {
		rows, columns = t.Shape[rank-2], t.Shape[rank-1]
	} else if rank == 1 {
		columns = t.Shape[0]
	}
	return t.Size / (rows * columns), rows, columns
}

// Rows sees the value as rows along its last axis.
func (t Type) Rows() (count, length int) {
	batch, rows, length := t.Matrices()
	return batch * rows, length
}

// SizeOf returns the number of elements of a shape, and refuses one that no tensor can have.
func SizeOf(shape []int) int {
	// room leaves zeros out, or a shape such as [0, huge, huge] would overflow the strides.
	size, room := 1, 1
	for _, n := range shape {
		if n < 0 {
			Refuse("shape %v has a negative size", shape)
		}
		if n > MaxSize || room*n > MaxSize {
			RefuseLimit("shape %v has more than %d elements", shape, MaxSize)
		}
		size, room = size*n, room*max(n, 1)
	}
	return size
}

// Product multiplies sizes.
func Product(sizes []int) int {
	product := 1
	for _, size := range sizes {
		product *= size
	}
	return product
}

// Replace returns shape with one axis replaced by any number of sizes.
func Replace(shape []int, axis int, sizes ...int) []int {
	return Join(shape[:axis], sizes, shape[axis+1:])
}

// Join returns lists one after another, as a new list.
func Join(lists ...[]int) []int {
	length := 0
	for _, list := range lists {
		length += len(list)
	}
	joined := make([]int, 0, length)
	for _, list := range lists {
		joined = append(joined, list...)
	}
	return joined
}

// SameShape reports whether two shapes are equal.
func SameShape(a, b []int) bool {
	if len(a) != len(b) {
		return false
	}
	for i, size := range a {
		if b[i] != size {
			return false
		}
	}
	return true
}

// Ones returns a shape with rank axes of size 1.
func Ones(rank int) []int {
	shape := make([]int, rank)
	for i := range shape {
		shape[i] = 1
	}
	return shape
}
