package linalg

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// forSides calls a solver with f32 matrices on both sides that have the same batch axes. As in NumPy 2,
// the right side is a vector only if it has one axis.
func forSides(a, sides *ir.Node, solve func(a, b *ir.Node) *ir.Node) *ir.Node {
	rank := len(sides.Shape)
	if rank == 0 || sides.Shape[max(rank-2, 0)] != rowsOf(a) {
		ir.Refuse("matrices of shape %v need a right side of shape [%d] or [..., %d, columns], not %v", a.Shape, rowsOf(a), rowsOf(a), sides.Shape)
	}
	if rank == 1 {
		return ops.Squeeze(forSides(a, asColumn(sides), solve), []int{-1})
	}
	b := primitive.Cast(sides, ir.F32)
	batch, fits := primitive.BroadcastShapes(batchOf(a), batchOf(b))
	if !fits {
		ir.Refuse("the batch axes of shapes %v and %v do not broadcast", a.Shape, b.Shape)
	}
	rows, columns, count := rowsOf(a), columnsOf(a), ir.Product(batch)
	b = primitive.BroadcastTo(b, ir.Join(batch, []int{rows, columnsOf(b)}))
	if ir.Product(batchOf(a)) > 1 || count <= 1 || isSmall(a) && isSmall(b) {
		return solve(primitive.BroadcastTo(a, ir.Join(batch, []int{rows, columns})), b)
	}
	// One matrix is factorised once, for all the right sides side by side.
	joined := transposed(primitive.Reshape(transposed(b), []int{count * columnsOf(b), rows}))
	x := solve(primitive.Reshape(a, []int{rows, columns}), joined)
	return transposed(primitive.Reshape(transposed(x), ir.Join(batch, []int{columnsOf(b), columns})))
}

func solveSmall(r *routine, a, b *ir.Node) *ir.Node {
	x := r.one(b.Type, primitive.StopGradient(a), primitive.StopGradient(b))
	return withDerivative(x, func(x *ir.Node, input int, g *ir.Node) *ir.Node {
		return solutionGradient(x, input, solveSmall(r, transposed(x.Inputs[1]), g))
	}, a, b)
}

// solutionGradient takes a solution whose inputs 1 and 2 are a and b, and the gradient of b.
func solutionGradient(x *ir.Node, input int, ofB *ir.Node) *ir.Node {
	if input == 2 {
		return ofB
	}
	return primitive.Negative.Of(product(ofB, transposed(x)))
}

// product multiplies matrices, starting with the first two.
func product(first *ir.Node, others ...*ir.Node) *ir.Node {
	for _, next := range others {
		first = ops.Matmul(first, next)
	}
	return first
}
