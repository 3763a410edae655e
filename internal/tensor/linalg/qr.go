package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// QR gives the reduced factors: q has orthonormal columns, and r is upper triangular with no negative
// element on its diagonal.
func QR(a *ir.Node) (q, r *ir.Node) {
	wide := matrices(a)
	rows, columns, last := rowsOf(a), columnsOf(a), len(a.Shape)-1
	q, r = tallQR(primitive.Part(wide, last, 0, min(rows, columns)))
	if columns > rows {
		r = ops.Concat(ir.List(r, product(transposed(q), primitive.Part(wide, last, rows, columns-rows))), last)
	}
	return like(q, a), like(r, a)
}

// tallQR takes matrices with no more columns than rows.
func tallQR(a *ir.Node) (q, r *ir.Node) {
	factors := factorsOf(a, ir.List(factoriseQR(primitive.StopGradient(a))), qrGradient)
	return factors[0], factors[1]
}

// qrRoutine takes and gives matrices by columns: Q, and R with zeros below it.
var qrRoutine = &routine{name: "qr", lower: lowerQR, fusion: copiesIn}

// factoriseQR is tallQR for constants.
func factoriseQR(a *ir.Node) (q, r *ir.Node) {
	rows, columns := rowsOf(a), columnsOf(a)
	if isSmall(a) {
		factors := smallQR.of([]ir.Type{a.Type, each(a, columns, columns)}, a)
		return factors[0], factors[1]
	}
	if pieces := codegen.CeilDiv(rows, max(512, 4*columns)); pieces > 1 {
		return factoriseInPieces(a, pieces)
	}
	byColumns, scales := scaled(transposed(a), -1)
	factors := qrRoutine.of([]ir.Type{byColumns.Type, byColumns.Type}, byColumns)
	broken := primitive.IsNaN.Of(largestAlong(scales, -2))
	r = mul(primitive.Part(factors[1], len(a.Shape)-1, 0, columns), scales)
	return transposed(nanWhere(broken, factors[0])), transposed(nanWhere(broken, r))
}

// factoriseInPieces deals the rows out to some pieces, factorises those as a batch, and then their stacked Rs.
// So a very tall matrix keeps many workgroups busy, and a strip still fits in the registers of one.
func factoriseInPieces(a *ir.Node, pieces int) (q, r *ir.Node) {
	rows, columns, axis := rowsOf(a), columnsOf(a), len(a.Shape)-2
	height := codegen.CeilDiv(rows, pieces)
	// A piece may end in a row of zeros, which stays zero in its Q.
	padded := primitive.Part(a, axis, 0, height*pieces)
	ofPieces, stacked := factoriseQR(primitive.SwapAxes(primitive.Reshape(padded, each(a, height, pieces, columns).Shape), -2, -3))
	ofStack, r := factoriseQR(primitive.Reshape(stacked, each(a, pieces*columns, columns).Shape))
	q = primitive.SwapAxes(ops.Matmul(ofPieces, primitive.Reshape(ofStack, stacked.Shape)), -2, -3)
	return primitive.Part(primitive.Reshape(q, padded.Shape), axis, 0, rows), r
}

func lowerQR(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result) {
	a := inputs[0]
	s, steps, columns := stripsOf(b.Target, a), b.NewValue(ir.F32, a.Size), memoryOf(b, results[1], ir.F32, a.Size)
	b.Map(a, columns)
	kernelOn := func(columns *codegen.Value) *codegen.Kernel {
		k := b.NewKernel()
		k.Workspace("columns", columns)
		k.Workspace("steps", steps)
		return k
	}
	s.factorise(kernelOn(columns), qrTemplate)
	if q := results[0]; q != nil {
		s.launch(kernelOn(q.Out), qrTemplate, 0, codegen.CeilDiv(s.columns, s.width), true)
	}
}

// qrGradient is (gQ + Q S) R⁻ᵀ, where the symmetric S has the lower triangle of R gRᵀ - gQᵀ Q.
func qrGradient(factors []*ir.Node, which int, g *ir.Node) *ir.Node {
	q, r := factors[0], factors[1]
	timesQ := func(m *ir.Node) *ir.Node { return product(q, add(ops.Tril(m, 0), transposed(ops.Tril(m, -1)))) }
	var sum *ir.Node
	if which == 0 {
		sum = sub(g, timesQ(product(transposed(g), q)))
	} else {
		sum = timesQ(product(r, transposed(g)))
	}
	return transposed(triangle{upper: true}.solve(r, transposed(sum)))
}

// Lstsq gives the x that brings a x closest to b, and if there are many such the shortest.
func Lstsq(a, b *ir.Node) *ir.Node { return like(forSides(matrices(a), b, leastSquares), a, b) }

func leastSquares(a, b *ir.Node) *ir.Node {
	if rowsOf(a) >= columnsOf(a) {
		q, r := tallQR(a)
		return triangle{upper: true}.solve(ofFullRank(r), product(transposed(q), b))
	}
	q, r := tallQR(transposed(a))
	return product(q, triangle{}.solve(transposed(ofFullRank(r)), b))
}

// ofFullRank gives NaN for an R with a column that only rounding errors part from those before it.
func ofFullRank(r *ir.Node) *ir.Node {
	if r.Size == 0 {
		return r
	}
	const resolution = 0x1p-19
	constant := primitive.StopGradient(r)
	dependent := primitive.LessEqual.Of(asRow(diagonalOf(constant)), mul(largestAlong(constant, -2), ir.Number(resolution)))
	// As a factor, the NaN reaches the gradients too.
	return mul(r, nanWhere(ops.Any(dependent, []int{-1}, true), primitive.Int(1)))
}
