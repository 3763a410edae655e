package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// lu is the factorisation L U of a matrix's rows in another order.
type lu struct {
	// packed has U, and below the diagonal L, whose own diagonal is ones.
	packed *ir.Node
	// order has the matrix's row for each of theirs, and ranks is its inverse. Both are columns.
	order, ranks *ir.Node
}

// summarySize is how many numbers lu.wgsl keeps about a determinant. The last three are its forms.
const summarySize = 5

var luRoutine = &routine{name: "lu", lower: lowerLU, fusion: copiesIn}

// factoriseLU takes constant matrices that are not empty.
func factoriseLU(a *ir.Node) (factors lu, summary *ir.Node) {
	places := each(a, rowsOf(a), 1).As(ir.I32)
	results := luRoutine.of([]ir.Type{a.Type, places, places, each(a, summarySize)}, transposed(a))
	packed := transposed(ops.TakeAlongAxis(results[0], transposed(results[1]), -1))
	return lu{packed: packed, order: results[1], ranks: results[2]}, results[3]
}

func lowerLU(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result) {
	a := inputs[0]
	s, columns := stripsOf(b.Target, a), memoryOf(b, results[0], ir.F32, a.Size)
	b.Map(a, columns)
	k := b.NewKernel()
	k.Workspace("columns", columns)
	k.Workspace("steps", b.NewValue(ir.F32, a.Size))
	k.Workspace("order", memoryOf(b, results[1], ir.I32, s.batch*s.rows))
	k.Workspace("ranks", memoryOf(b, results[2], ir.I32, s.batch*s.rows))
	k.Workspace("summary", memoryOf(b, results[3], ir.F32, s.batch*summarySize))
	s.factorise(k, luTemplate)
}

// solve solves for the matrix that was factorised, or for its transpose.
func (f lu) solve(b *ir.Node, transpose bool) *ir.Node {
	if transpose {
		packed := transposed(f.packed)
		x := triangle{upper: true, unit: true}.substitute(packed, triangle{}.substitute(packed, b))
		return ops.TakeAlongAxis(x, f.ranks, -2)
	}
	y := triangle{unit: true}.substitute(f.packed, ops.TakeAlongAxis(b, f.order, -2))
	return triangle{upper: true}.substitute(f.packed, y)
}

// Solve gives x such that a x = b.
func Solve(a, b *ir.Node) *ir.Node { return like(forSides(squares(a), b, solveGeneral), a, b) }

// Inv inverts matrices.
func Inv(a *ir.Node) *ir.Node { return like(inverse(squares(a)), a) }

func inverse(a *ir.Node) *ir.Node {
	if !isSmall(a) {
		return solveGeneral(a, primitive.BroadcastTo(identity(rowsOf(a)), a.Shape))
	}
	return withDerivative(smallSolve.one(a.Type, primitive.StopGradient(a)), inverseGradient, a)
}

func inverseGradient(x *ir.Node, _ int, g *ir.Node) *ir.Node {
	return primitive.Negative.Of(product(transposed(x), g, transposed(x)))
}

func solveGeneral(a, b *ir.Node) *ir.Node {
	if isSmall(a) && isSmall(b) || b.Size == 0 {
		return solveSmall(smallSolve, a, b)
	}
	factors, _ := factoriseLU(primitive.StopGradient(a))
	return solveFactorised(a, b, factors, false)
}

// solveFactorised takes the factors of a, or with transpose those of its transpose. Its gradients use them again.
func solveFactorised(a, b *ir.Node, f lu, transpose bool) *ir.Node {
	x := f.solve(primitive.StopGradient(b), transpose)
	return withDerivative(x, func(x *ir.Node, input int, g *ir.Node) *ir.Node {
		own := lu{packed: x.Inputs[3], order: x.Inputs[4], ranks: x.Inputs[5]}
		return solutionGradient(x, input, solveFactorised(transposed(x.Inputs[1]), g, own, !transpose))
	}, a, b, f.packed, f.order, f.ranks)
}
