package linalg

import (
	"strconv"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// isSmall reports whether matrices fit small.wgsl. Empty ones do, since they need no kernel at all.
func isSmall(a *ir.Node) bool { return max(rowsOf(a), columnsOf(a)) <= 4 || a.Size == 0 }

// smallRoutine gives each matrix a thread. The template says what that computes.
func smallRoutine(name string, template *codegen.Template, defines ...codegen.Parameter) *routine {
	templates := []*codegen.Template{template, smallTemplate, arithmeticTemplate}
	switch template {
	case smallQRTemplate:
		templates = append(templates, smallGivensTemplate)
	case smallJacobiTemplate:
		templates = append(templates, smallGivensTemplate, rotationTemplate)
	}
	lower := func(b *codegen.Builder, inputs []*codegen.Value, results []*codegen.Result) {
		k := b.NewKernel()
		writeSmallAccess(k, inputs, results)
		// The last input has the shape of what is computed: a right side, or else the matrix itself.
		dims := dimsOf(inputs[len(inputs)-1])
		const threads = 128
		k.Launch(codegen.Variant{
			Templates: templates,
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(dims[0], threads), 1, 1},
			Defines:   append([]codegen.Parameter{codegen.Int("INPUTS", len(inputs))}, defines...),
			Sizes:     []codegen.Parameter{codegen.Int("count", dims[0]), codegen.Int("rows", dims[1]), codegen.Int("columns", dims[2])},
		})
	}
	return &routine{name: name, lower: lower, fusion: codegen.Fusion{Before: 32, Inputs: codegen.Moved, Bindings: 2}}
}

// writeSmallAccess defines load and store, which take the number of an input or a result, and a flat index.
func writeSmallAccess(k *codegen.Kernel, inputs []*codegen.Value, results []*codegen.Result) {
	var loads, stores string
	for i, in := range inputs {
		number := strconv.Itoa(i)
		k.Loader("load"+number, in, codegen.Dims{1, 1, in.Size})
		loads += "if (input == " + number + "u) { return load" + number + "(0u, 0u, at); }\n"
	}
	for i, result := range results {
		if number := strconv.Itoa(i); result != nil {
			k.Storer("store"+number, ir.F32, result, codegen.Dims{1, 1, result.Out.Size})
			stores += "if (result == " + number + "u) { store" + number + "(0u, 0u, at, value); }\n"
		}
	}
	k.Write("fn load(input: u32, at: u32) -> f32 {\n$0return 0.0;\n}\n", loads)
	k.Write("fn store(result: u32, at: u32, value: f32) {\n$0}\n", stores)
}

// smallSolver solves for its second input, or without one inverts.
func smallSolver(name string, pivots bool) *routine {
	r := smallRoutine(name, smallEliminationTemplate, codegen.Flag("PIVOTS", pivots), codegen.Flag("DETERMINANT", false))
	r.fusion.After = 32
	return r
}

var (
	smallSolve       = smallSolver("solve small", true)
	smallTriangular  = smallSolver("solveTriangular small", false)
	smallDeterminant = smallRoutine("det small", smallEliminationTemplate, codegen.Flag("PIVOTS", true), codegen.Flag("DETERMINANT", true))
	smallCholesky    = smallRoutine("cholesky small", smallCholeskyTemplate)
	smallQR          = smallRoutine("qr small", smallQRTemplate)
	smallEigh        = smallRoutine("eigh small", smallJacobiTemplate, codegen.Flag("SYMMETRIC", true))
	smallSVD         = smallRoutine("svd small", smallJacobiTemplate, codegen.Flag("SYMMETRIC", false))
)
