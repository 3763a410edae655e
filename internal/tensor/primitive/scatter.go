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
	//go:embed scatter_count.wgsl
	scatterCountText     string
	scatterCountTemplate = &codegen.Template{Name: "scatter_count", Text: scatterCountText}
	//go:embed scatter_float.wgsl
	scatterFloatText     string
	scatterFloatTemplate = &codegen.Template{Name: "scatter_float", Text: scatterFloatText}
	//go:embed scatter_float_own.wgsl
	scatterFloatOwnText     string
	scatterFloatOwnTemplate = &codegen.Template{Name: "scatter_float_own", Text: scatterFloatOwnText}
	//go:embed scatter_fixed.wgsl
	fixedPointText     string
	fixedPointTemplate = &codegen.Template{Name: "fixed point", Text: fixedPointText}
)

// maxPrivateSlots is the most slots that fit the memory of a workgroup on every device.
const maxPrivateSlots = 4096

// maxPrivateFloats is that for floats, which take four words.
const maxPrivateFloats = maxPrivateSlots / 4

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
	switch dims := (codegen.Dims{1, 1, terms.Size}); {
	case terms.DType.IsFloat():
		k.Loader("loadSlot", indices, dims)
		scatterFloats(b, k, terms.Size, out)
	case terms.Constant != nil && out.Size <= maxPrivateSlots:
		k.FourLoader("loadSlots", indices, dims)
		scatterIntegers(b, k, scatterCountTemplate, Sum, terms.Size, out)
	default:
		k.Loader("loadSlot", indices, dims)
		scatterIntegers(b, k, scatterTemplate, Sum, terms.Size, out)
	}
}

// manyTerms is the count from which floats queue for their slots, if those are few.
const manyTerms = 1 << 15

func suitsOwnFloats(count, slots int) bool { return count >= manyTerms && slots <= maxPrivateFloats }

// scatterFloats deals many terms for few slots out among copies of those, or they would queue for them.
func scatterFloats(b *codegen.Builder, k *codegen.Kernel, count int, out *codegen.Value) {
	const enoughSlots, termsASlot = 1 << 17, 16
	if suitsOwnFloats(count, out.Size) {
		scatterOwnFloats(b, k, count, out)
		return
	}
	copies := min(enoughSlots, count/termsASlot) / out.Size
	// With fewer, neighbours that no longer share a cache line cost more than the queues did.
	const leastCopies = 32
	if count < manyTerms || copies < leastCopies {
		scatterCopies(b, k, count, 1, out)
		return
	}
	partial := b.NewValue(ir.F32, copies, out.Size)
	scatterCopies(b, k, count, copies, partial)
	lowerReduction(b, Sum, partial, Grouping{1, copies, out.Size}, codegen.Into(out))
}

// scatterOwnFloats has each workgroup sum a span of the terms in its own memory, and a reduction add up those sums.
func scatterOwnFloats(b *codegen.Builder, k *codegen.Kernel, count int, out *codegen.Value) {
	const fewSlots, mostCopies = 256, 32
	room := maxPrivateFloats
	if out.Size <= fewSlots {
		room = fewSlots
	}
	span, copies := 16*room, min(room/out.Size, mostCopies)
	dims := codegen.Dims{codegen.CeilDiv(count, span), copies, out.Size}
	partial := b.NewValue(ir.F32, dims[:]...)
	k.Storer("store", ir.F32, codegen.Into(partial), dims)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{scatterFloatOwnTemplate, fixedPointTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{dims[0], 1, 1},
		Defines:   []codegen.Parameter{codegen.Int("PRIVATE", room)},
		Sizes: []codegen.Parameter{
			codegen.Int("count", count), codegen.Int("slots", out.Size), codegen.Int("copies", copies), codegen.Int("span", span),
		},
	})
	lowerReduction(b, Sum, partial, Grouping{1, dims[0] * copies, out.Size}, codegen.Into(out))
}

func scatterCopies(b *codegen.Builder, k *codegen.Kernel, count, copies int, out *codegen.Value) {
	state := b.NewValue(ir.U32, out.Size, 4)
	b.Clear(state)
	k.Atomics("state", state)
	k.Storer("store", out.DType, codegen.Into(out), codegen.Dims{1, 1, out.Size})
	for phase, threads := range [...]int{count, count, out.Size} {
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{scatterFloatTemplate, fixedPointTemplate},
			Threads:   b.Target.Threads,
			Groups:    [3]int{codegen.CeilDiv(threads, b.Target.Threads), 1, 1},
			Defines:   []codegen.Parameter{codegen.Int("PHASE", phase)},
			Sizes:     []codegen.Parameter{codegen.Int("count", count), codegen.Int("slots", out.Size/copies), codegen.Int("copies", copies)},
		})
	}
}

// scatterIntegers folds by Sum, or for u32 also by Max.
func scatterIntegers(b *codegen.Builder, k *codegen.Kernel, template *codegen.Template, fold Fold, count int, out *codegen.Value) {
	k.Alias("Item", out.DType)
	k.Write("alias Counter = atomic<$0>;\n", out.DType.Format().Stored)
	launch := func(slots string, room, span int, rows *codegen.Result) {
		atomic, groups := "atomicAdd", codegen.CeilDiv(count, span)
		if fold == Max {
			atomic = "atomicMax"
		}
		k.Write("fn foldInto(slot: u32, amount: Item) { $0(&$1[slot], amount); }\n", atomic, slots)
		k.Storer("store", out.DType, rows, codegen.Dims{1, groups, out.Size})
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{template},
			Threads:   b.Target.Threads,
			Groups:    [3]int{groups, 1, 1},
			Defines:   []codegen.Parameter{codegen.Int("PRIVATE", room), codegen.Flag("GREATEST", fold == Max)},
			Sizes:     []codegen.Parameter{codegen.Int("count", count), codegen.Int("slots", out.Size), codegen.Int("span", span)},
		})
	}
	if out.Size > maxPrivateSlots {
		b.Clear(out)
		k.Atomics("sums", out)
		launch("sums", 1, 4*b.Target.Threads, nil)
		return
	}
	// Workgroups would queue for so few slots. So each has its own, and a reduction folds those.
	const fewSlots, leastSpan, mostPartialSums = 256, 4096, 1 << 20
	room := maxPrivateSlots
	// A lone workgroup gains nothing from less room, and would need another shader as a mask outgrew that.
	if out.Size <= fewSlots && count > leastSpan {
		room = fewSlots
	}
	span := roundUp(codegen.CeilDiv(count, min(busyGroups, mostPartialSums/out.Size)), leastSpan)
	if count <= span {
		launch("own", room, span, codegen.Into(out))
		return
	}
	rows := Grouping{1, codegen.CeilDiv(count, span), out.Size}
	partial := b.NewValue(out.DType, rows.whole()...)
	launch("own", room, span, codegen.Into(partial))
	lowerReduction(b, fold, partial, rows, codegen.Into(out))
}
