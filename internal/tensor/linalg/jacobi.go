package linalg

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/ops"
	"example.com/weft/internal/tensor/primitive"
)

// mostSweeps is how many sweeps are planned. At a size of 512, noise takes 10 and the hardest kinds 20.
const mostSweeps = 30

var (
	eighRoutine = jacobiRoutine("eigh", true)
	svdRoutine  = jacobiRoutine("svd", false)
)

// jacobiRoutine takes W and V as jacobi.wgsl holds them, and gives them turned, and each sweep's worst coupling.
func jacobiRoutine(name string, symmetric bool) *routine {
	lower := func(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result) {
		batch, size, _ := inputs[0].Matrices()
		columns, worst := memoryOf(b, results[0], ir.F32, inputs[0].Size), memoryOf(b, results[1], ir.U32, batch*mostSweeps)
		b.Map(inputs[0], columns)
		b.Clear(worst)
		k := b.NewKernel()
		k.Workspace("columns", columns)
		k.Atomics("worst", worst)

		// A workgroup has a thread for every four products of its columns.
		width := powerOfTwo(size, 8, 32)
		if width*width/4 > mostThreads(b.Target) {
			width /= 2
		}
		pairs, sweepsAtOnce := codegen.CeilDiv(size, width), 1
		if pairs == 1 {
			sweepsAtOnce = mostSweeps
		}
		for sweep := 0; sweep < mostSweeps; sweep += sweepsAtOnce {
			for round := range 2*pairs - 1 {
				k.Launch(codegen.Variant{
					Templates: []*codegen.Template{jacobiTemplate, rotationTemplate},
					Threads:   width * width / 4,
					Groups:    [3]int{pairs, batch, 1},
					Defines:   []codegen.Parameter{codegen.Int("QUADS", width/4), codegen.Flag("SYMMETRIC", symmetric)},
					Sizes: []codegen.Parameter{
						codegen.Int("size", size),
						codegen.Int("blocks", 2*pairs),
						codegen.Int("round", round),
						codegen.Int("begin", sweep),
						codegen.Int("end", sweep+sweepsAtOnce),
						codegen.Int("sweeps", mostSweeps),
					},
				})
			}
		}
	}
	return &routine{name: name, lower: lower, fusion: copiesIn}
}

// diagonalise takes constant square matrices by columns, and gives W and V by columns too. It also gives
// the power of two that W has been divided by, which is NaN if the method failed.
func diagonalise(r *routine, byColumns *ir.Node) (w, v, scale *ir.Node) {
	w, scale = scaled(byColumns, -2, -1)
	size, axis := rowsOf(w), len(w.Shape)-1
	both := ops.Concat(ir.List(w, primitive.BroadcastTo(identity(size), w.Shape)), axis)
	results := r.of([]ir.Type{both.Type, each(w, 1, mostSweeps).As(ir.U32)}, both)
	// A last sweep that met no more than this has left far less.
	const tolerated = 0x1p-12
	last := ops.Bitcast(primitive.Part(results[1], axis, mostSweeps-1, 1), ir.F32)
	w, v = primitive.Part(results[0], axis, 0, size), primitive.Part(results[0], axis, size, size)
	// Over thousands of rotations, lengths drift further than angles do.
	lengths := primitive.Sqrt.Of(dots(v, v))
	return div(w, lengths), div(v, lengths), nanWhere(primitive.Less.Of(ir.Number(tolerated), last), scale)
}

// dots multiplies the rows of two matrices in pairs, and gives a column.
func dots(a, b *ir.Node) *ir.Node { return ops.Sum(mul(a, b), []int{-1}, true) }

// inOrder arranges the rows of a, which become NaN where scale is.
func inOrder(a, order, scale *ir.Node) *ir.Node {
	return nanWhere(primitive.IsNaN.Of(scale), ops.TakeAlongAxis(a, order, -2))
}
