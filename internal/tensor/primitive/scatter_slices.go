package primitive

import (
	_ "embed"
	"math"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed scatter_slices.wgsl
var scatterSlicesText string

var scatterSlicesTemplate = &codegen.Template{Name: "scatter_slices", Text: scatterSlicesText}

// scatterSlices has its result's grouping. Its first input is the places, since they must be exact.
type scatterSlices struct{ Grouping }

// ScatterSlices adds terms to zeros of a grouping's three axes, at the places that [Gather] would pick.
func ScatterSlices(terms, places *ir.Node, g Grouping) *ir.Node {
	if terms.Size == 0 {
		return Full(g.whole(), 0, terms.DType)
	}
	const leastSlice = 8
	slices := Reshape(terms, g.withLength(places.Size).whole())
	if terms.DType.IsFloat() && g.Outer*g.Inner >= leastSlice {
		return Cast(newLaunched(scatterSlices{g}, ir.TypeOf(ir.F32, g.whole()), places, Cast(slices, ir.F32)), terms.DType)
	}
	return scatterSlices{g}.byElement(places, slices)
}

func (p scatterSlices) byElement(places, terms *ir.Node) *ir.Node {
	base := Add.Of(Mul.Of(Counting(p.Outer, 1, 1), Int(p.Length*p.Inner)), Counting(p.Inner))
	column := Reshape(Cast(places, ir.U32), []int{places.Size, 1})
	return Scatter(terms, FlatIndices(column, base, p.whole(), 1), p.whole())
}

func (scatterSlices) Name() string { return "scatterAdd of slices" }

func (p scatterSlices) Define(_ ir.Type, inputs []*ir.Node) *ir.Node {
	return p.byElement(inputs[0], inputs[1])
}

// The places are integers, so only the terms are ever asked for.
func (p scatterSlices) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Gather(of[0], n.Inputs[0], p.Grouping, 0)
}

func (p scatterSlices) Vectorize(n *ir.Node, s Samples) *ir.Node {
	if !s.Varies[0] {
		return Reshape(ScatterSlices(s.Inputs[1], s.Inputs[0], s.Grouping(p.Grouping)), s.Shape(n.Shape))
	}
	terms := s.alongMiddle(s.Input(1), p.withLength(n.Inputs[0].Size))
	return s.fromMiddle(ScatterSlices(terms, s.places(0, p.Length), p.withLength(s.Count*p.Length)), n.Shape)
}

// A small scatter takes fewer dispatches element by element, and one into few slots needs no sort.
func (scatterSlices) Fusion(v *codegen.Value, _ *codegen.Target) (codegen.Fusion, bool) {
	const small = 1 << 16
	terms := v.Inputs[1].Size
	sorts := v.Size+terms > small && !suitsOwnFloats(terms, v.Size)
	return codegen.Fusion{Before: 16, After: 32, Inputs: codegen.Moved, Exact: true, Bindings: 3}, sorts
}

// Lower sorts the places, so that each slice of the result can add up its own terms, in their order.
func (p scatterSlices) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	places, terms := v.Inputs[0], v.Inputs[1]
	count := places.Size
	sorted, order := b.NewValue(ir.I32, count), b.NewValue(ir.I32, count)
	Sorting{Bits: codegen.CeilLog(p.Length + 1)}.lower(b, places, codegen.Into(sorted), codegen.Into(order))
	starts := b.NewValue(ir.I32, p.Length+1)
	everyPlace := &codegen.Value{Type: starts.Type, Op: counting{}}
	b.Map(&codegen.Value{Type: starts.Type, Op: search{}, Inputs: []*codegen.Value{sorted, everyPlace}}, starts)

	// This balances a thread's chunks against its other terms, for when most of the terms go to one place.
	chunk := max(int(math.Sqrt(float64(count/4))), 64)
	chunks := p.withLength(count / chunk)
	launch := func(bounds, sums *codegen.Value, into Grouping, result *codegen.Result) {
		k := b.NewKernel()
		k.FourLoader("load", terms, codegen.Dims{p.Outer, count, p.Inner})
		k.Loader("loadOrder", order, codegen.Dims{1, 1, count})
		k.Loader("loadBound", bounds, codegen.Dims{1, 1, bounds.Size})
		k.FourLoader("loadChunk", sums, codegen.Dims(chunks.whole()))
		k.FourStorer("store", result, codegen.Dims(into.whole()))
		quads := codegen.CeilDiv(p.Inner, 4)
		k.Launch(codegen.Variant{
			Templates: []*codegen.Template{scatterSlicesTemplate},
			Threads:   b.Target.Threads,
			Groups:    [3]int{codegen.CeilDiv(p.Outer*into.Length*quads, b.Target.Threads), 1, 1},
			Defines:   []codegen.Parameter{codegen.Flag("OF_CHUNKS", bounds == sorted)},
			Sizes: []codegen.Parameter{
				codegen.Int("outer", p.Outer), codegen.Int("length", into.Length), codegen.Int("quads", quads), codegen.Int("chunk", chunk),
			},
		})
	}
	sums := noValue(ir.F32)
	if chunks.Length > 0 {
		sums = b.NewValue(ir.F32, chunks.whole()...)
		launch(sorted, noValue(ir.F32), chunks, codegen.Into(sums))
	}
	launch(starts, sums, p.Grouping, results[0])
}
