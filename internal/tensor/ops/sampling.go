package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// These take seeds as [Uniform] does.

// RandInt gives whole numbers from low up to but not including high. Tensors of those broadcast to the
// shape, and where high is not above low the result is low.
func RandInt(shape []int, low, high, seed *ir.Node, dtype ir.DType) *ir.Node {
	if dtype != ir.I32 && dtype != ir.U32 {
		ir.Refuse("random whole numbers are i32 or u32, not %s", dtype)
	}
	from, plainLow := plainValue(low)
	to, plainHigh := plainValue(high)
	if plainLow && plainHigh && !(from < to) {
		ir.Refuse("there is no whole number from %s up to %s", ir.Digits(from), ir.Digits(to))
	}
	if plainHigh && !dtype.Holds(to-1) {
		ir.Refuse("high must be a whole number, at most 1 past what %s holds, not %s", dtype, ir.Digits(to))
	}
	low = primitive.BroadcastTo(bound(low, dtype), shape)
	var last *ir.Node
	if plainHigh {
		// high itself may be just past the type.
		last = primitive.Maximum.Of(low, primitive.Full(nil, to-1, dtype))
	} else {
		high = primitive.BroadcastTo(bound(high, dtype), shape)
		last = primitive.Where.Of(primitive.Less.Of(low, high), primitive.Sub.Of(high, primitive.Int(1)), low)
	}
	offset := keyOf(seed).upTo(primitive.Cast(primitive.Sub.Of(last, low), ir.U32))
	return primitive.Add.Of(low, primitive.Cast(offset, dtype))
}

func bound(x *ir.Node, dtype ir.DType) *ir.Node {
	if !x.Weak && x.DType != dtype {
		ir.Refuse("a bound must be a number or a tensor of %s, not of %s: cast it", dtype, x.DType)
	}
	return primitive.Coerce(x, dtype)
}

// upTo gives a u32 from 0 to each element of last, both included.
func (k key) upTo(last *ir.Node) *ir.Node {
	return primitive.Scale.Of(k.words(last.Shape, 0), k.words(last.Shape, 1), last)
}

// Categorical draws places along an axis, with the chances that a softmax of the logits gives. The
// other axes broadcast to the result's shape, or are that shape if it is nil.
func Categorical(logits *ir.Node, axis int, seed *ir.Node, shape []int) *ir.Node {
	axis = logits.Axis(axis)
	categories, others := logits.Shape[axis], ir.Replace(logits.Shape, axis)
	if shape == nil {
		shape = others
	}
	if both, fit := primitive.BroadcastShapes(others, shape); !fit || !ir.SameShape(both, shape) {
		ir.Refuse("the logits' other axes %v do not broadcast to shape %v", others, shape)
	}
	if categories == 0 {
		ir.Refuse("axis %d of shape %v has no categories to draw", axis, logits.Shape)
	}
	// Sums of whole weights are exact, so they never fall, and a weight of 0 is never drawn.
	const weightOfAll = 1 << 31
	chances := alongAxes(primitive.StopGradient(logits), []int{axis}, primitive.Softmax)
	weights := primitive.Cast(primitive.Round.Of(primitive.Mul.Of(chances, primitive.Int(weightOfAll))), ir.U32)
	rowShape := shape[len(shape)-len(others):]
	ends := primitive.BroadcastTo(Cumsum(movedLast(weights, axis), -1), ir.Join(rowShape, []int{categories}))

	rows, draws := ir.Product(rowShape), ir.Product(shape[:len(shape)-len(others)])
	ends = primitive.Reshape(ends, []int{rows, categories})
	last := primitive.Sub.Of(primitive.Part(ends, 1, categories-1, 1), primitive.Int(1))
	drawn := keyOf(seed).upTo(primitive.BroadcastTo(flat(last), []int{draws, rows}))
	return primitive.Reshape(Transpose(primitive.Search(ends, Transpose(drawn, nil), true), nil), shape)
}

func movedLast(x *ir.Node, axis int) *ir.Node {
	for ; axis < len(x.Shape)-1; axis++ {
		x = primitive.SwapAxes(x, axis, axis+1)
	}
	return x
}

// Permutation shuffles x along an axis. A number stands for the places up to it.
func Permutation(x *ir.Node, axis int, seed *ir.Node) *ir.Node {
	if x.Weak {
		count, plain := plainValue(x)
		if !plain || !ir.I32.Holds(count) || count < 0 {
			ir.Refuse("a permutation is of a tensor, or of a whole number, 0 or more, that is no argument of a recording")
		}
		x = primitive.Counting(int(count))
	}
	k, shape := keyOf(seed), []int{x.Shape[x.Axis(axis)]}
	// Equal keys would stay in order, and among many words some are equal. So the keys have two.
	order := ArgSort(k.words(shape, 0), 0, false, Absent)
	_, order = SortKeyVal(k.words(shape, 1), order, 0, false, Absent)
	return Gather(x, order, axis)
}
