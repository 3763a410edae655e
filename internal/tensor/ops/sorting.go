package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Each sort works along an axis, stably, with NaN as the greatest value. Unless bits is [Absent], the keys
// are integers, and all of those that are negative or need more bits count as one greatest value.

func sorted(x *ir.Node, axis int, descending bool, bits int) (values, places *ir.Node) {
	sorting := primitive.Sorting{Descending: descending}
	switch {
	case bits == Absent:
	case x.DType.IsFloat():
		ir.Refuse("bits is for integer keys, and these are %s: cast them, or leave it out", x.DType)
	case bits < 1 || bits > 31:
		ir.Refuse("bits must be from 1 to 31, not %d: leave it out to sort by all of them", bits)
	default:
		sorting.Bits = bits
	}
	values, places = sorting.Of(primitive.SwapAxes(summable(x), axis, -1))
	return primitive.Cast(primitive.SwapAxes(values, axis, -1), x.DType), primitive.SwapAxes(places, axis, -1)
}

// Sort gives the keys in order.
func Sort(x *ir.Node, axis int, descending bool, bits int) *ir.Node {
	values, _ := sorted(x, axis, descending, bits)
	return values
}

// ArgSort gives the places that Sort takes its values from.
func ArgSort(x *ir.Node, axis int, descending bool, bits int) *ir.Node {
	_, places := sorted(primitive.StopGradient(x), axis, descending, bits)
	return places
}

// SortKeyVal sorts keys, and moves values along with them. Those have the keys' shape, and may have
// further axes after it.
func SortKeyVal(keys, values *ir.Node, axis int, descending bool, bits int) (_, _ *ir.Node) {
	rank := len(keys.Shape)
	if len(values.Shape) < rank || !ir.SameShape(values.Shape[:rank], keys.Shape) {
		ir.Refuse("the values' shape %v must start with the keys' shape %v", values.Shape, keys.Shape)
	}
	keys, places := sorted(keys, axis, descending, bits)
	places = primitive.Reshape(places, ir.Join(keys.Shape, ir.Ones(len(values.Shape)-rank)))
	return keys, TakeAlongAxis(values, places, keys.Axis(axis))
}

// TopK gives the k greatest values along an axis, greatest first, and their places.
func TopK(x *ir.Node, k, axis int) (values, places *ir.Node) {
	if k < 0 || k > x.Shape[x.Axis(axis)] {
		ir.Refuse("axis %d of shape %v does not have %d elements", axis, x.Shape, k)
	}
	switch {
	case k == 1:
		places = ArgMax(x, []int{axis}, true)
	case 2*k > x.Shape[x.Axis(axis)]:
		// A sort's own values then cost less than gathering them would.
		values, places = sorted(x, axis, true, Absent)
		return primitive.Part(values, x.Axis(axis), 0, k), primitive.Part(places, x.Axis(axis), 0, k)
	default:
		rows := primitive.SwapAxes(summable(primitive.StopGradient(x)), axis, -1)
		places = primitive.SwapAxes(topPlaces(rows, k), axis, -1)
	}
	return TakeAlongAxis(x, places, axis), places
}

// topPlaces narrows each row down for as long as that pays, and sorts only what is left.
func topPlaces(rows *ir.Node, k int) *ir.Node {
	last := len(rows.Shape) - 1
	candidates, sorted := primitive.Candidates(rows, k)
	if sorted {
		return candidates
	}
	if candidates == nil {
		return primitive.Part(ArgSort(rows, last, true, Absent), last, 0, k)
	}
	return TakeAlongAxis(candidates, topPlaces(TakeAlongAxis(rows, candidates, last), k), last)
}

// Side says which end of a run of equal elements a search finds.
type Side int

// The sides.
const (
	LeftSide Side = iota
	RightSide
)

// SearchSorted gives the places at which values would go into a sorted row. If there are several rows,
// the values' shape starts with their leading axes.
func SearchSorted(rows, values *ir.Node, side Side) *ir.Node {
	leading := rows.Shape[:rows.Axis(-1)]
	if len(values.Shape) < len(leading) || !ir.SameShape(values.Shape[:len(leading)], leading) {
		ir.Refuse("the values' shape %v must start with %v, to match the sorted rows", values.Shape, leading)
	}
	if side != LeftSide && side != RightSide {
		ir.Refuse("there is no side %d", int(side))
	}
	dtype := primitive.CommonType(rows, values)
	inRows := primitive.Reshape(primitive.Coerce(values, dtype), ir.Join(leading, []int{ir.Product(values.Shape[len(leading):])}))
	return primitive.Reshape(primitive.Search(primitive.Cast(rows, dtype), inRows, side == RightSide), values.Shape)
}
