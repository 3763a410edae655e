package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// outside is what a place outside x reads as.
func outside(x *ir.Node) float64 {
	if x.DType.IsFloat() {
		return math.NaN()
	}
	return 0
}

// around sees x as the axes before one, that one, and those after it.
func around(x *ir.Node, axis int) primitive.Grouping {
	axis = x.Axis(axis)
	return primitive.Grouping{Outer: ir.Product(x.Shape[:axis]), Length: x.Shape[axis], Inner: ir.Product(x.Shape[axis+1:])}
}

func asPlaces(places *ir.Node) *ir.Node {
	if places.Weak {
		return primitive.Coerce(places, ir.I32)
	}
	if places.DType != ir.I32 && places.DType != ir.U32 {
		ir.Refuse("indices must be i32 or u32, not %s: cast them first", places.DType)
	}
	return places
}

// gatherIndices gives the flat indices that NumPy's take reads.
func gatherIndices(x, places *ir.Node, axis int) *ir.Node {
	axis, places = x.Axis(axis), asPlaces(places)
	before, after := x.Shape[:axis], x.Shape[axis+1:]
	outer := primitive.Counting(ir.Join(before, ir.Ones(len(places.Shape)+len(after)))...)
	base := primitive.Add.Of(primitive.Mul.Of(outer, primitive.Int(ir.Product(x.Shape[axis:]))), primitive.Counting(after...))
	return primitive.FlatIndices(primitive.Reshape(places, ir.Join(places.Shape, ir.Ones(len(after)))), base, x.Shape, axis)
}

// Gather picks places along an axis, as NumPy's take does.
func Gather(x, places *ir.Node, axis int) *ir.Node {
	g := around(x, axis)
	picked := primitive.Gather(x, primitive.PlacesWithin(asPlaces(places), g.Length), g, outside(x))
	return primitive.Reshape(picked, pickedShape(x, places, axis))
}

// pickedShape is the shape that Gather gives.
func pickedShape(x, places *ir.Node, axis int) []int {
	return ir.Replace(x.Shape, x.Axis(axis), places.Shape...)
}

// countable is the type in which values are added to slots: their own, or for bool u32.
func countable(dtype ir.DType) ir.DType {
	if dtype == ir.Bool {
		return ir.U32
	}
	return dtype
}

// TakeAlongAxis picks, for each element of places, that place along an axis.
func TakeAlongAxis(x, places *ir.Node, axis int) *ir.Node {
	axis = x.Axis(axis)
	if len(places.Shape) != len(x.Shape) {
		ir.Refuse("shapes %v and %v need the same number of axes", x.Shape, places.Shape)
	}
	return primitive.Take(x, primitive.IndicesAlong(asPlaces(places), x.Shape, axis), outside(x))
}

// Compact moves the elements where mask holds to the front of a flat tensor of x's size, with zeros
// after them, and counts them.
func Compact(x, mask *ir.Node) (values, count *ir.Node) {
	kept := primitive.Cast(flat(primitive.BroadcastTo(primitive.Cast(mask, ir.Bool), x.Shape)), ir.I32)
	one := primitive.Int(1)
	// Each place learns 1 + where its element comes from, so an empty one reads outside x.
	targets := primitive.Sub.Of(primitive.Mul.Of(Cumsum(kept, 0), kept), one)
	sources := primitive.Scatter(primitive.Add.Of(primitive.Counting(x.Size), one), targets, kept.Shape)
	return primitive.Take(x, primitive.Sub.Of(sources, one), 0), Sum(kept, nil, false)
}

// Histogram counts, or sums the weights of, the elements in each of some equal bins. The last bin
// includes its upper edge. edges are the lowest and the highest, or nil for those of x. weights may be nil.
func Histogram(x *ir.Node, bins int, edges []float64, weights *ir.Node) *ir.Node {
	if bins < 1 {
		ir.Refuse("a histogram needs at least one bin")
	}
	if edges == nil && x.Size == 0 {
		edges = []float64{0, 1}
	}
	var values, low, high *ir.Node
	if edges == nil {
		values, low, high = overOwnRange(x)
	} else {
		values, low, high = overRange(x, edges[0], edges[1])
	}
	bin := primitive.Bin.Of(values, low, high, primitive.Int(bins))
	if weights == nil {
		weights = primitive.Full(x.Shape, 1, ir.U32)
	}
	return primitive.Scatter(primitive.BroadcastTo(primitive.Cast(weights, countable(weights.DType)), x.Shape), bin, []int{bins})
}

// overOwnRange returns x as f32, and edges that enclose it.
func overOwnRange(x *ir.Node) (values, low, high *ir.Node) {
	values = differences(x, nil)
	low, high = Min(values, nil, false), Max(values, nil, false)
	margin := primitive.Where.Of(primitive.Equal.Of(low, high), ir.Number(0.5), primitive.Int(0))
	return values, primitive.Sub.Of(low, margin), primitive.Add.Of(high, margin)
}

// overRange returns x and the edges as f32.
func overRange(x *ir.Node, from, to float64) (values, low, high *ir.Node) {
	if !(from < to) || math.IsInf(to-from, 0) {
		ir.Refuse("the range from %v to %v must be finite and not empty", from, to)
	}
	const exactInF32 = 1 << 24
	origin := math.Floor(from)
	if x.DType.IsFloat() || max(-from, to) <= exactInF32 || !x.DType.Holds(origin) {
		return primitive.Cast(x, ir.F32), ir.Number(from), ir.Number(to)
	}
	// Large integers keep their last digits if they are measured from the lowest edge.
	gap := primitive.Cast(primitive.Cast(primitive.Sub.Of(x, ir.Number(origin)), ir.U32), ir.F32)
	values = primitive.Where.Of(primitive.Less.Of(x, ir.Number(origin)), primitive.Int(-1), gap)
	return values, ir.Number(from - origin), ir.Number(to - origin)
}
