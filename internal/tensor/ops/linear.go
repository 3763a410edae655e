package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Matmul multiplies matrices as NumPy's matmul does: a vector counts as a matrix, and batches broadcast.
func Matmul(a, b *ir.Node) *ir.Node {
	left, right := a.Shape, b.Shape
	if len(left) == 0 || len(right) == 0 || left[len(left)-1] != right[max(len(right)-2, 0)] {
		ir.Refuse("shapes %v and %v cannot be multiplied", left, right)
	}
	dtype, depth := primitive.CommonType(a, b), left[len(left)-1]
	a, b = summable(primitive.Cast(a, dtype)), summable(primitive.Cast(b, dtype))

	if len(right) <= 2 {
		// All of the left side's batches are rows of one matrix.
		rows, columns := left[:len(left)-1], right[1:]
		product := primitive.Matmul{Batch: 1, Rows: ir.Product(rows), Depth: depth, Columns: ir.Product(columns)}
		return primitive.Cast(product.OrAttention(a, b, ir.Join(rows, columns)), dtype)
	}
	// rows is empty for a vector.
	split := max(len(left)-2, 0)
	rows, columns := left[split:len(left)-1], right[len(right)-1:]
	batch, fits := primitive.BroadcastShapes(left[:split], right[:len(right)-2])
	if !fits {
		ir.Refuse("the batch axes of shapes %v and %v do not broadcast", left, right)
	}
	a, b = primitive.BroadcastTo(a, ir.Join(batch, left[split:])), primitive.BroadcastTo(b, ir.Join(batch, right[len(right)-2:]))
	product := primitive.Matmul{Batch: ir.Product(batch), Rows: ir.Product(rows), Depth: depth, Columns: columns[0]}
	return primitive.Cast(product.OrAttention(a, b, ir.Join(batch, rows, columns)), dtype)
}
