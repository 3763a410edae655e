package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

func sorted(x *ir.Node, axis int, descending bool) (values, places *ir.Node) {
	values, places = primitive.Sort(primitive.SwapAxes(summable(x), axis, -1), descending)
	return primitive.Cast(primitive.SwapAxes(values, axis, -1), x.DType), primitive.SwapAxes(places, axis, -1)
}

// Sort sorts along an axis, stably, with NaN as the greatest value.
func Sort(x *ir.Node, axis int, descending bool) *ir.Node {
	values, _ := sorted(x, axis, descending)
	return values
}

// ArgSort gives the places that Sort takes its values from.
func ArgSort(x *ir.Node, axis int, descending bool) *ir.Node {
	_, places := sorted(primitive.StopGradient(x), axis, descending)
	return places
}

// TopK gives the k greatest values along an axis, greatest first, and their places.
func TopK(x *ir.Node, k, axis int) (values, places *ir.Node) {
	if k < 0 || k > x.Shape[x.Axis(axis)] {
		ir.Refuse("axis %d of shape %v does not have %d elements", axis, x.Shape, k)
	}
	places = primitive.Part(ArgSort(x, axis, true), x.Axis(axis), 0, k)
	return TakeAlongAxis(x, places, axis), places
}
