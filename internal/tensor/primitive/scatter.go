package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed scatter.wgsl
	scatterText     string
	scatterTemplate = &codegen.Template{Name: "scatter", Text: scatterText}
	//go:embed scatter_float.wgsl
	scatterFloatText     string
	scatterFloatTemplate = &codegen.Template{Name: "scatter_float", Text: scatterFloatText}
)

type scatter struct{ ir.NoParameters }

// Scatter adds terms to zeros at flat indices, and drops those outside the shape.
func Scatter(terms, indices *ir.Node, shape []int) *ir.Node {
	if terms.Size == 0 {
		return Full(shape, 0, terms.DType)
	}
	summed := terms.DType.Format().Summed
	return Cast(newLaunched(scatter{}, ir.TypeOf(summed, shape), Cast(terms, summed), indices), terms.DType)
}

func (scatter) Name() string { return "scatterAdd" }

// The indices are integers, so only the terms are ever asked for.
func (scatter) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Take(of[0], n.Inputs[1], 0)
}

func (scatter) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return Scatter(s.Input(0), s.Indices(1, n.Size), s.Shape(n.Shape))
}

func (scatter) Fusion(v *codegen.Value, _ *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 64, Inputs: codegen.Moved, Exact: v.DType.IsFloat(), Bindings: 1}, true
}

func (scatter) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	terms, indices, out := v.Inputs[0], v.Inputs[1], results[0].Out
	k := b.NewKernel()
	k.Loader("load", terms, codegen.Dims{1, 1, terms.Size})
	k.Loader("loadSlot", indices, codegen.Dims{1, 1, terms.Size})
	if terms.DType.IsFloat() {
		scatterFloats(b, k, terms.Size, out)
	} else {
		scatterIntegers(b, k, Sum, terms.Size, out)
	}
}

func scatterFloats(b *codegen.Builder, k *codegen.Kernel, count int, out *codegen.Value) {
	state := b.NewValue(ir.U32, out.Size, 4)
	b.Clear(state)
	k.Atomics("state", state)
	k.Storer("store", out.DType, codegen.Into(out), codegen.Dims{1, 1, out.Size})
	for phase, threads := range [...]int{count, count, out.Size} {
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{scatterFloatTemplate},
			Threads:   b.Target.Threads,
			Groups:    [3]int{codegen.CeilDiv(threads, b.Target.Threads), 1, 1},
			Defines:   []codegen.Parameter{codegen.Int("PHASE", phase)},
			Sizes:     []codegen.Parameter{codegen.Int("count", count), codegen.Int("slots", out.Size)},
		})
	}
}

// scatterIntegers folds by Sum, or for u32 also by Max.
func scatterIntegers(b *codegen.Builder, k *codegen.Kernel, fold Fold, count int, out *codegen.Value) {
	b.Clear(out)
	k.Alias("Item", out.DType)
	k.Atomics("sums", out)
	k.Write("alias Counter = atomic<$0>;\n", out.DType.Format().Stored)
	// Where a workgroup gathers its own sums first, it takes enough terms to pay for adding those.
	private, rounds := 1, 1
	for _, room := range [...]int{4096, 256} {
		if out.Size <= room {
			private, rounds = room, min(max(codegen.CeilDiv(count, 1024*busyGroups), 4), 256)
		}
	}
	span := 1024 * rounds
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{scatterTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(count, span), 1, 1},
		Defines:   []codegen.Parameter{codegen.Int("PRIVATE", private), codegen.Flag("GREATEST", fold == Max)},
		Sizes:     []codegen.Parameter{codegen.Int("count", count), codegen.Int("slots", out.Size), codegen.Int("span", span)},
	})
}
