package graph

import (
	"math"
	"slices"
)

// taken reads x at flat indices. One outside x gives NaN, or 0 for an integer type.
func taken(x, at *Node) *Node {
	fill := 0.0
	if x.dtype.isFloat() {
		fill = math.NaN()
	}
	return takenOr(x, at, fill)
}

func takenOr(x, at *Node, fill float64) *Node {
	if x.size == 0 {
		return x.graph.Full(at.shape, fill, x.dtype)
	}
	n := x.graph.node(take, x.dtype, at.shape, x, at)
	n.value = fill
	return n
}

// scattered adds terms to zeros at flat indices, and drops those outside the shape.
func scattered(terms, at *Node, shape []int) *Node {
	if terms.size == 0 {
		return terms.graph.Full(shape, 0, terms.dtype)
	}
	wide := summable(terms)
	return Cast(terms.graph.node(scatter, wide.dtype, shape, wide, at), terms.dtype)
}

// flatIndices turns places along an axis of shape into flat indices, or into -1 if they are outside.
// Negative places count from the end. base is the flat index of place 0.
func flatIndices(places, base *Node, shape []int, axis int) *Node {
	if places.dtype != I32 && places.dtype != U32 {
		places.graph.Refuse("indices must be i32 or u32, not %s", places.dtype)
	}
	size := places.number(shape[axis])
	if places.dtype == I32 {
		places = formula("where(less(a, 0), add(a, b), a)", places, size)
	}
	return formula("where(less(a, b), add(mul(c, d), e), -1)", Cast(places, U32), size, Cast(places, I32), places.number(product(shape[axis+1:])), base)
}

// gatherIndices gives the flat indices that NumPy's take reads.
func gatherIndices(x, places *Node, axis int) *Node {
	g := x.graph
	axis = x.axis(axis, len(x.shape))
	after := x.shape[axis+1:]
	ones := slices.Repeat([]int{1}, len(places.shape)+len(after))
	base := formula("add(mul(a, b), c)", g.counting(join(x.shape[:axis], ones, nil)...), x.number(product(x.shape[axis:])), g.counting(after...))
	return flatIndices(Reshape(places, join(places.shape, ones[:len(after)], nil)), base, x.shape, axis)
}

// Gather picks places along an axis, as NumPy's take does.
func Gather(x, places *Node, axis int) *Node { return taken(x, gatherIndices(x, places, axis)) }

// ScatterAdd adds terms to the places that Gather would pick, as NumPy's add.at does.
func ScatterAdd(x, places, terms *Node, axis int) *Node {
	at := gatherIndices(x, places, axis)
	dtype := max(commonType([]*Node{x, terms}), U32)
	return Apply("add", x, scattered(BroadcastTo(Cast(terms, dtype), at.shape), at, x.shape))
}

func alongIndices(x, places *Node, axis int) *Node {
	axis = x.axis(axis, len(x.shape))
	if len(places.shape) != len(x.shape) {
		x.graph.Refuse("shapes %v and %v need the same number of axes", x.shape, places.shape)
	}
	return flatIndices(places, Slice(x.graph.counting(x.shape...), axis, 0, 1, 1), x.shape, axis)
}

// TakeAlongAxis picks, for each element of places, that place along an axis.
func TakeAlongAxis(x, places *Node, axis int) *Node { return taken(x, alongIndices(x, places, axis)) }

// Compact moves the elements where mask holds to the front of a flat tensor of x's size, with zeros
// after them, and counts them.
func Compact(x, mask *Node) (values, count *Node) {
	g := x.graph
	kept := Cast(Reshape(BroadcastTo(Cast(mask, Bool), x.shape), []int{-1}), I32)
	count = Reduce("sum", kept, nil, false)
	// Each place learns 1 + where its element comes from, so an empty one reads outside x.
	targets := formula("sub(mul(a, b), 1)", Cumsum(kept, 0), kept)
	sources := scattered(formula("add(a, 1)", g.counting(x.size)), targets, kept.shape)
	return takenOr(x, formula("sub(a, 1)", sources), 0), count
}

// Histogram counts, or sums the weights of, the elements in each of some equal bins. The last bin
// includes its upper edge. If low is NaN, the range is that of x. weights may be nil.
func Histogram(x *Node, bins int, low, high float64, weights *Node) *Node {
	g := x.graph
	x = Cast(x, F32)
	from, to := g.Full(nil, low, F32), g.Full(nil, high, F32)
	switch {
	case bins < 1:
		g.Refuse("a histogram needs at least one bin")
	case math.IsNaN(low) && x.size == 0:
		from, to = g.Full(nil, 0, F32), g.Full(nil, 1, F32)
	case math.IsNaN(low):
		from, to = Reduce("min", x, nil, false), Reduce("max", x, nil, false)
		from, to = formula("where(equal(a, b), sub(a, 0.5), a)", from, to), formula("where(equal(a, b), add(b, 0.5), b)", from, to)
	case !(low < high) || math.IsInf(high-low, 0):
		g.Refuse("the range from %v to %v must be finite and not empty", low, high)
	}
	bin := Apply("_bin", x, from, to, x.number(bins))
	if weights == nil {
		weights = g.Full(x.shape, 1, U32)
	}
	return scattered(BroadcastTo(Cast(weights, max(weights.dtype, U32)), x.shape), Cast(bin, I32), []int{bins})
}
