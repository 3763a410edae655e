package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Interpolation says how Resize makes a value from the elements near it.
type Interpolation = primitive.Interpolation

// maxResized keeps a [primitive.Sampling] within its range.
const maxResized = 1 << 26

// Resize gives some axes new sizes, or all of them if axes is nil. Each element stands for a cell, and lies at its
// centre. antialias is 0, 1, or [Absent] for wherever the method allows it.
func Resize(x *ir.Node, sizes, axes []int, method Interpolation, antialias int) *ir.Node {
	if x.Axes(axes); axes == nil {
		for axis := range x.Shape {
			axes = append(axes, axis)
		}
	}
	switch {
	case len(sizes) != len(axes):
		ir.Refuse("sizes %v do not match axes %v of shape %v: give a size for every axis, or say which axes are meant", sizes, axes, x.Shape)
	case method > primitive.Cubic:
		ir.Refuse("there is no interpolation %d", int(method))
	case method == primitive.Nearest && antialias == 1:
		ir.Refuse("the nearest element cannot be antialiased: use another method")
	}
	shape, samplings := ir.Join(x.Shape), make([]*primitive.Sampling, len(x.Shape))
	for i, axis := range axes {
		axis = x.Axis(axis)
		from, to := x.Shape[axis], sizes[i]
		switch {
		case from == to:
			continue
		case from == 0:
			ir.Refuse("axis %d of shape %v has no elements to resize", axis, x.Shape)
		case max(from, to) > maxResized:
			ir.RefuseLimit("an axis that is resized may have at most %d elements, before and after", maxResized)
		}
		shape[axis], samplings[axis] = to, &primitive.Sampling{Size: to, Step: 2 * from, Offset: from - to, Divisor: 2 * to}
	}
	dtype, computed := x.DType.OrFloat(), ir.F32
	if method == primitive.Nearest && !x.DType.IsFloat() {
		dtype, computed = x.DType, x.DType
	}
	if ir.SizeOf(shape) == 0 {
		return primitive.Full(shape, 0, dtype)
	}
	return primitive.Cast(primitive.Resample(primitive.Cast(x, computed), samplings, method, antialias != 0), dtype)
}
