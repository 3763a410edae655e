package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Attention averages the rows of v for each row of q, by the softmax of its scaled products with the rows
// of k. All are [..., heads, length, width], where k and v may have fewer heads. mask and scale may be nil.
func Attention(q, k, v *ir.Node, causal bool, mask, scale *ir.Node) *ir.Node {
	rank := len(q.Shape)
	if rank < 2 || len(k.Shape) != rank || len(v.Shape) != rank ||
		q.Shape[rank-1] != k.Shape[rank-1] || !ir.SameShape(k.Shape[:rank-1], v.Shape[:rank-1]) {
		ir.Refuse("q, k and v must be [batch, heads, length, width], with one width for q and k, and only the widths "+
			"differing between k and v, not %v, %v and %v", q.Shape, k.Shape, v.Shape)
	}
	dtype := primitive.CommonType(q, k, v).OrFloat()
	q, k, v = primitive.Cast(q, ir.F32), primitive.Cast(k, ir.F32), primitive.Cast(v, ir.F32)
	if rank > 2 {
		q, k, v = withOneBatch(q, k, v)
	}
	if scale == nil {
		scale = ir.Number(1 / math.Sqrt(float64(max(q.Shape[rank-1], 1))))
	} else if len(scale.Shape) > 0 {
		ir.Refuse("the scale must be one number, not shape %v", scale.Shape)
	}
	q = primitive.Mul.Of(q, scale)
	if mask != nil {
		mask = checkedMask(mask, ir.Replace(q.Shape, rank-1, k.Shape[rank-2]))
	}
	return primitive.Cast(primitive.Attention(q, k, v, mask, causal, dtype == ir.F16), dtype)
}

// withOneBatch checks the heads, and broadcasts the axes before them.
func withOneBatch(q, k, v *ir.Node) (_, _, _ *ir.Node) {
	heads := len(q.Shape) - 3
	if ofQ, ofK := q.Shape[heads], k.Shape[heads]; ofQ != ofK && (ofK == 0 || ofQ%ofK != 0) {
		ir.Refuse("the %d heads of k and v must divide the %d of q", ofK, ofQ)
	}
	batch, fits := primitive.BroadcastShapes(q.Shape[:heads], k.Shape[:heads])
	if !fits {
		ir.Refuse("the batch axes of shapes %v and %v do not broadcast", q.Shape, k.Shape)
	}
	spread := func(x *ir.Node) *ir.Node { return primitive.BroadcastTo(x, ir.Join(batch, x.Shape[heads:])) }
	return spread(q), spread(k), spread(v)
}

// checkedMask returns a mask as bool or f32, with as many axes as the scores. It is not repeated to
// their shape, which may be more than a tensor can hold.
func checkedMask(mask *ir.Node, scores []int) *ir.Node {
	if both, fits := primitive.BroadcastShapes(mask.Shape, scores); !fits || !ir.SameShape(both, scores) {
		ir.Refuse("a mask of shape %v does not broadcast to the scores' shape %v", mask.Shape, scores)
	}
	if mask.DType.IsFloat() {
		mask = primitive.Cast(mask, ir.F32)
	} else if mask.DType != ir.Bool {
		ir.Refuse("a mask must be bool, to choose keys, or a float, to add to the scores, not %s: cast it", mask.DType)
	}
	return primitive.Reshape(mask, ir.Join(ir.Ones(len(scores)-len(mask.Shape)), mask.Shape))
}
