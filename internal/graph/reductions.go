package graph

import (
	"math"
	"slices"
)

// reducer says how a reduction folds its elements. Its fields are WGSL.
type reducer struct {
	name string
	// sum is the type that is folded, or "" for the elements' own.
	sum, identity, combine string
	// lift makes a sum of x, the element at place at, and lower makes a result of a sum s.
	lift, lower string
}

var (
	summing     = reducer{"sum", "", "Sum()", "a + b", "x", "s"}
	multiplying = reducer{"prod", "", "Sum(1)", "a * b", "x", "s"}
	// A maximum is taken of keys, which order as the values do with NaN above all.
	maximising = reducer{"max", "u32", "0u", "max(a, b)", "key(x)", "ofKey(s)"}
	locating   = reducer{"argmax", "vec2u", "vec2u(0u, 0xffffffffu)", "firstGreatest(a, b)", "vec2u(key(x), at)", "s"}
	merging    = reducer{"argmax", "vec2u", locating.identity, locating.combine, "x", "s"}
)

// summable returns x in the type in which it is summed.
func summable(x *Node) *Node {
	return Cast(x, [...]DType{Bool: I32, U32: U32, I32: I32, F16: F32, F32: F32}[x.dtype])
}

// reversed turns the order of values round, and keeps NaN.
func reversed(x *Node) *Node {
	if x.dtype.isFloat() {
		return Apply("negative", x)
	}
	return Apply("bitwiseNot", x)
}

// grouped brings the chosen axes together, and returns x as [outer, length, inner] with the shapes of
// the result without and with those axes.
func grouped(x *Node, axes []int) (_ *Node, dropped, kept []int) {
	var gone, left []int
	kept = make([]int, len(x.shape))
	length := 1
	for axis, chosen := range x.axes(axes) {
		if kept[axis] = x.shape[axis]; chosen {
			gone, kept[axis], length = append(gone, axis), 1, length*x.shape[axis]
		} else {
			left, dropped = append(left, axis), append(dropped, x.shape[axis])
		}
	}
	// The axes after the last chosen one stay innermost, so that memory is still read in order.
	split := len(left)
	if len(gone) > 0 {
		split -= len(x.shape) - 1 - gone[len(gone)-1]
	}
	x = Transpose(x, join(left[:split], gone, left[split:]))
	return Reshape(x, []int{product(dropped[:split]), length, product(dropped[split:])}), dropped, kept
}

// folded reduces the middle axis of x.
func folded(r *reducer, x *Node) *Node {
	g, shape, dtype := x.graph, with(x.shape, 1, 1), x.dtype
	switch {
	case x.shape[1] == 0 && r.sum != "":
		g.Refuse("an axis without elements has no maximum or minimum")
	case x.shape[1] == 0:
		return g.Full(shape, float64(flag(r == &multiplying)), dtype)
	case r == &locating:
		dtype = pair
	}
	n := g.node(reduce, dtype, shape, x)
	n.reducer, n.exact = r, r == &maximising && len(n.traces) > 0
	return n
}

// Reductions lists the names that [Reduce] takes.
var Reductions = []string{"sum", "prod", "mean", "max", "min", "argmax", "argmin", "any", "all", "logsumexp"}

// Reduce reduces over axes, where nil means all.
func Reduce(name string, x *Node, axes []int, keepDims bool) *Node {
	x, shape, kept := grouped(x, axes)
	if keepDims {
		shape = kept
	}
	return Reshape(reduced(name, x), shape)
}

func reduced(name string, x *Node) *Node {
	switch name {
	case "sum", "prod":
		r := &summing
		if name == "prod" {
			r = &multiplying
		}
		if x.dtype == F16 {
			return Cast(folded(r, summable(x)), F16)
		}
		return folded(r, summable(x))
	case "mean":
		return Cast(Apply("div", folded(&summing, Cast(x, F32)), x.number(x.shape[1])), floatType(x))
	case "max":
		return folded(&maximising, x)
	case "min":
		return reversed(folded(&maximising, reversed(x)))
	case "argmax":
		return x.graph.element(&indexOfPair, I32, folded(&locating, x))
	case "argmin":
		return reduced("argmax", reversed(x))
	case "any":
		return Cast(reduced("sum", Cast(x, Bool)), Bool)
	case "all":
		return Apply("logicalNot", reduced("any", Apply("logicalNot", x)))
	}
	wide, dtype := floats(x)
	top := x.graph.Number(0)
	if x.shape[1] > 0 {
		top = formula("where(isfinite(a), a, 0)", reduced("max", StopGradient(wide)))
	}
	return Cast(formula("add(log(a), b)", reduced("sum", formula("exp(sub(a, b))", wide, top)), top), dtype)
}

// Variance is the mean squared deviation over axes, with ddof taken off the count.
func Variance(x *Node, axes []int, keepDims bool, ddof int) *Node {
	wide, dtype := floats(x)
	squares := Reduce("sum", formula("square(sub(a, b))", wide, Reduce("mean", wide, axes, true)), axes, keepDims)
	return Cast(Apply("div", squares, x.number(max(x.size/max(squares.size, 1)-ddof, 0))), dtype)
}

// maxRow is the longest row that normalize.wgsl holds in registers.
const maxRow = 256 * 16

// normalized is softmax if epsilon is NaN, and otherwise layer norm.
func normalized(x *Node, axes []int, epsilon float64) *Node {
	wide, dtype := floats(x)
	if x.size == 0 {
		return Cast(x, dtype)
	}
	chosen := x.axes(axes)
	first := slices.Index(chosen, true)
	if first >= 0 && !slices.Contains(chosen[first:], false) && product(x.shape[first:]) <= maxRow {
		rows := Reshape(wide, []int{-1, product(x.shape[first:])})
		n := x.graph.node(normalize, F32, rows.shape, rows)
		n.value = epsilon
		return Cast(Reshape(n, x.shape), dtype)
	}
	if math.IsNaN(epsilon) {
		raised := formula("exp(sub(a, b))", wide, Reduce("max", StopGradient(wide), axes, true))
		return Cast(Apply("div", raised, Reduce("sum", raised, axes, true)), dtype)
	}
	centred := Apply("sub", wide, Reduce("mean", wide, axes, true))
	return Cast(Apply("mul", centred, inverseDeviation(centred, axes, epsilon)), dtype)
}

func inverseDeviation(centred *Node, axes []int, epsilon float64) *Node {
	return formula("rsqrt(add(a, b))", Reduce("mean", Apply("square", centred), axes, true), centred.graph.Number(epsilon))
}

// Softmax makes the elements along axes positive, with a sum of 1.
func Softmax(x *Node, axes []int) *Node { return normalized(x, axes, math.NaN()) }

// LogSoftmax is the logarithm of Softmax, without its underflow.
func LogSoftmax(x *Node, axes []int) *Node {
	wide, dtype := floats(x)
	if x.size > 0 {
		// Large inputs would round away the small difference from their logsumexp.
		wide = Apply("sub", wide, Reduce("max", StopGradient(wide), axes, true))
	}
	return Cast(formula("sub(a, log(b))", wide, Reduce("sum", Apply("exp", wide), axes, true)), dtype)
}

// LayerNorm gives the elements along axes a mean of 0 and a variance of 1.
func LayerNorm(x *Node, axes []int, epsilon float64) *Node {
	if !(epsilon >= 0) {
		x.graph.Refuse("epsilon must be 0 or more, not %v", epsilon)
	}
	return normalized(x, axes, epsilon)
}

// Cumsum gives running sums along an axis.
func Cumsum(x *Node, axis int) *Node {
	rows := swapped(summable(x), axis, -1)
	sums := swapped(x.graph.node(scan, rows.dtype, rows.shape, rows), axis, -1)
	if x.dtype == F16 {
		return Cast(sums, F16)
	}
	return sums
}

// Sort sorts along an axis, stably, with NaN as the greatest value. It gives the values, or their places.
func Sort(x *Node, axis int, descending, indices bool) *Node {
	rows, dtype := swapped(summable(x), axis, -1), I32
	if !indices {
		dtype = rows.dtype
	}
	n := x.graph.node(sorting, dtype, rows.shape, rows)
	if n.ints = []int{flag(descending), flag(indices)}; indices {
		return swapped(n, axis, -1)
	}
	return Cast(swapped(n, axis, -1), x.dtype)
}

// TopK gives the k greatest values along an axis, greatest first, and their places.
func TopK(x *Node, k, axis int) (values, indices *Node) {
	if k < 0 || k > x.shape[x.axis(axis, len(x.shape))] {
		x.graph.Refuse("axis %d of shape %v does not have %d elements", axis, x.shape, k)
	}
	indices = Slice(Sort(x, axis, true, true), axis, 0, k, 1)
	return TakeAlongAxis(x, indices, axis), indices
}
