package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// Cholesky gives the lower triangular L such that L Lᵀ is the symmetric part of a.
func Cholesky(a *ir.Node) *ir.Node {
	wide := squares(a)
	return like(withDerivative(cholesky(primitive.StopGradient(wide)), choleskyGradient, wide), a)
}

// choleskyRoutine gives Lᵀ, with nothing of use below the diagonal.
var choleskyRoutine = &routine{name: "cholesky", lower: lowerCholesky, fusion: copiesIn}

func cholesky(a *ir.Node) *ir.Node {
	if isSmall(a) {
		return smallCholesky.one(a.Type, a)
	}
	upper := choleskyRoutine.one(a.Type, symmetricPart(a))
	lastPivot := ops.SliceAxis(diagonalOf(upper), -1, -1, ops.Absent, 1)
	return nanWhere(asColumn(primitive.IsNaN.Of(lastPivot)), ops.Tril(transposed(upper), 0))
}

func lowerCholesky(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result) {
	dims, factor := dimsOf(inputs[0]), results[0].Out
	size, rest := dims[1], b.NewValue(ir.F32, dims[:]...)
	b.Map(inputs[0], rest)
	width, threads := powerOfTwo(size, 8, 32), 128
	if size <= width {
		threads = 32
	}
	for begin := 0; begin < size; begin += width {
		end, groups := min(begin+width, size), 1
		if end < size {
			groups = codegen.CeilDiv(size-end, threads-width)
		}
		k := b.NewKernel()
		k.Loader("load", rest, dims)
		k.Storer("store", ir.F32, codegen.Into(factor), dims)
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{choleskyTemplate, arithmeticTemplate},
			Threads:   threads,
			Groups:    [3]int{groups, dims[0], 1},
			Defines:   []codegen.Parameter{codegen.Int("WIDTH", width)},
			Sizes:     []codegen.Parameter{codegen.Int("size", size), codegen.Int("begin", begin)},
		})
		update{top: end, bottom: size, left: end, begin: begin, end: end, symmetric: true}.launch(b, rest, factor, factor)
	}
}

// choleskyGradient is the symmetric part of L⁻ᵀ P L⁻¹, where P is the lower triangle of Lᵀ g with half its diagonal.
func choleskyGradient(l *ir.Node, _ int, g *ir.Node) *ir.Node {
	upper, solve := transposed(l), triangle{upper: true}.solve
	p := ops.Tril(product(upper, g), 0)
	p = mul(p, sub(primitive.Int(1), mul(identity(rowsOf(l)), ir.Number(0.5))))
	return symmetricPart(solve(upper, transposed(solve(upper, p))))
}
