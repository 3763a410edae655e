package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Each scatter changes the places that Gather would pick, and drops what goes to a place outside.

// ScatterAdd adds terms, as NumPy's add.at does.
func ScatterAdd(x, places, terms *ir.Node, axis int) *ir.Node {
	g := around(x, axis)
	terms = primitive.BroadcastTo(primitive.Coerce(terms, countable(primitive.CommonType(x, terms))), pickedShape(x, places, axis))
	sums := primitive.ScatterSlices(terms, primitive.PlacesWithin(asPlaces(places), g.Length), g)
	return primitive.Add.Of(x, primitive.Reshape(sums, x.Shape))
}

// Scatter sets values. Of those that go to one place, the last wins.
func Scatter(x, places, values *ir.Node, axis int) *ir.Node {
	axis, places = x.Axis(axis), asPlaces(places)
	x, values = meeting(x, places, values, axis)
	size := x.Shape[axis]
	// Each place learns 1 + the last source that goes to it, once for all the elements that it has.
	sources := primitive.Cast(primitive.Add.Of(primitive.Counting(places.Size), primitive.Int(1)), ir.U32)
	last := primitive.ScatterMax(sources, primitive.PlacesWithin(places, size), []int{size})

	values = primitive.Reshape(values, ir.Replace(x.Shape, axis, places.Size))
	set := Gather(values, primitive.Sub.Of(last, primitive.Int(1)), axis)
	return primitive.Where.Of(primitive.Reshape(last, ir.Replace(ir.Ones(len(x.Shape)), axis, size)), set, x)
}

// ScatterMax keeps the greatest of an element and the values that go to it, or NaN.
func ScatterMax(x, places, values *ir.Node, axis int) *ir.Node {
	x, values = meeting(x, places, values, axis)
	// The elements take part as values do, so that ties among them all share the gradient equally.
	terms := Concat(ir.List(flat(x), flat(values)), 0)
	indices := Concat(ir.List(primitive.Counting(x.Size), flat(gatherIndices(x, places, axis))), 0)
	return primitive.Cast(primitive.ScatterMax(summable(terms), indices, x.Shape), x.DType)
}

// ScatterMin keeps the least, or NaN.
func ScatterMin(x, places, values *ir.Node, axis int) *ir.Node {
	x, values = meeting(x, places, values, axis)
	return reversed(ScatterMax(reversed(x), places, reversed(values), axis))
}

// meeting gives x and the values one type, and the values the shape of what Gather would pick.
func meeting(x, places, values *ir.Node, axis int) (_, _ *ir.Node) {
	dtype := primitive.CommonType(x, values)
	return primitive.Cast(x, dtype), primitive.BroadcastTo(primitive.Coerce(values, dtype), pickedShape(x, places, axis))
}
