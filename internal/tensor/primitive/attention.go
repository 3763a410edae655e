package primitive

import (
	"math"

	"example.com/weft/internal/tensor/ir"
)

// Attention takes f32 tensors of [..., length, width] with one rank, where each matrix of k and v serves some
// neighbouring ones of q. mask is nil, or has that rank too and broadcasts to the scores.
func Attention(q, k, v, mask *ir.Node, causal bool) *ir.Node {
	last := len(q.Shape) - 1
	queries, keys, shape := q.Shape[last-1], k.Shape[last-1], ir.Replace(q.Shape, last, v.Shape[last])
	if ir.SizeOf(shape) == 0 || keys == 0 {
		return Full(shape, 0, ir.F32)
	}
	batch := ir.Product(k.Shape[:last-1])
	rows, hidden := ir.Product(q.Shape[:last])/batch, ir.Number(math.Inf(-1))
	scores := Matmul{Batch: batch, Rows: rows, Depth: q.Shape[last], Columns: keys}.Of(q, SwapAxes(k, -1, -2), ir.Replace(q.Shape, last, keys))
	if mask != nil && mask.DType == ir.Bool {
		scores = Where.Of(mask, scores, hidden)
	} else if mask != nil {
		scores = Add.Of(scores, mask)
	}
	if causal {
		scores = Where.Of(LessEqual.Of(Counting(keys), Add.Of(Counting(queries, 1), Int(keys-queries))), scores, hidden)
	}
	g := Grouping{batch * rows, keys, 1}
	scores = Reshape(scores, g.whole())
	blind := Equal.Of(Max.keeping(StopGradient(scores), g), hidden)
	weights := Where.Of(blind, Int(0), Softmax(Where.Of(blind, Int(0), scores), g))
	return Matmul{Batch: batch, Rows: rows, Depth: keys, Columns: v.Shape[last]}.Of(weights, v, shape)
}
