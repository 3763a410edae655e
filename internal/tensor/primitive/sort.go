package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed sort_rank.wgsl
var rankText string

var rankTemplate = &codegen.Template{Name: "rank", Text: rankText}

// Sorting sorts 32-bit elements along the last axis, stably, with NaN as the greatest value.
type Sorting struct {
	Descending bool
	// Bits, unless it is 0, makes one greatest key of all the integers that are negative or need more bits.
	Bits int
}

// Of gives the sorted values, and the places where they stood.
func (p Sorting) Of(x *ir.Node) (values, places *ir.Node) {
	if x.Size == 0 {
		return x, Full(x.Shape, 0, ir.I32)
	}
	results := newTuple(sort{p}, []ir.Type{x.Type, x.As(ir.I32)}, x)
	return results[0], results[1]
}

type sort struct{ Sorting }

func (sort) Name() string                       { return "sort" }
func (p sort) AppendParameters(k ir.Key) ir.Key { return k.Bool(p.Descending).Int(p.Bits) }

func (sort) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	places := n.Op.(*ir.Tuple).Results[1]
	return Scatter(of[0], IndicesAlong(places, n.Shape, len(n.Shape)-1), n.Shape)
}

func (p sort) VectorizeAll(_ *ir.Node, s Samples) []*ir.Node { return ir.List(p.Of(s.Input(0))) }

func (sort) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, Inputs: codegen.Moved, Exact: true, Bindings: 3}, true
}

func (p sort) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	p.lower(b, v.Inputs[0], results[0], results[1])
}

// lower takes nil for a result that nothing needs.
func (p Sorting) lower(b *codegen.Builder, x *codegen.Value, values, places *codegen.Result) {
	const alwaysRanked, maxRanked, fewPairs = 4, 256, 1 << 22
	switch _, length := x.Rows(); {
	case sortsOnCPU(x, b.Target):
		p.lowerOnCPU(b, x, values, places)
	case length <= alwaysRanked || length <= maxRanked && x.Size*length <= fewPairs:
		p.lowerRanks(b, x, values, places)
	case mergingPays(x, b.Target):
		p.lowerMerges(b, x, values, places)
	default:
		p.lowerRadix(b, x, values, places)
	}
}

// lowerRanks compares all pairs.
func (p Sorting) lowerRanks(b *codegen.Builder, x *codegen.Value, values, places *codegen.Result) {
	k := p.kernelOn(b, x)
	k.Storer("store", x.DType, values, rowDims(x))
	k.Storer("storeOrigin", ir.I32, places, rowDims(x))
	_, length := x.Rows()
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{rankTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(x.Size, b.Target.Threads), 1, 1},
		Sizes:     []codegen.Parameter{codegen.Int("count", x.Size), codegen.Int("length", length)},
	})
}

func rowDims(x *codegen.Value) codegen.Dims {
	rows, length := x.Rows()
	return codegen.Dims{1, rows, length}
}

// kernelOn starts a kernel that loads x, and has its keys: u32 that rise in the order of the sort.
func (p Sorting) kernelOn(b *codegen.Builder, x *codegen.Value) *codegen.Kernel {
	k := b.NewKernel()
	k.Alias("Item", x.DType)
	k.Loader("load", x, rowDims(x))
	if p.Bits == 0 {
		k.Keys(x.DType, p.Descending)
		return k
	}
	key := "min(bitcast<u32>(x), $0)"
	if p.Descending {
		key = "$0 - " + key
	}
	k.Write("fn key(x: Item) -> u32 { return "+key+"; }\n", k.Number(1<<p.Bits))
	return k
}
