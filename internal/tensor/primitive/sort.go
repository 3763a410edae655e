package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed sort_rank.wgsl
	rankText     string
	rankTemplate = &codegen.Template{Name: "rank", Text: rankText}
	//go:embed sort_count.wgsl
	radixCountText     string
	radixCountTemplate = &codegen.Template{Name: "radix_count", Text: radixCountText}
	//go:embed sort_move.wgsl
	radixMoveText     string
	radixMoveTemplate = &codegen.Template{Name: "radix_move", Text: radixMoveText}
)

const (
	// maxRanked is the longest row that is sorted by comparing all pairs.
	maxRanked = 256
	digitBits = 4
	digits    = 1 << digitBits
)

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

func (p sort) VectorizeAll(_ *ir.Node, s Samples) []*ir.Node {
	return ir.List(p.Of(s.Input(0)))
}

func (sort) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, Inputs: codegen.Moved, Exact: true, Bindings: 3}, true
}

func (p sort) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	x, values, places := v.Inputs[0], results[0], results[1]
	rows, length := x.Rows()
	if length > maxRanked {
		p.lowerRadix(b, x, values, places)
		return
	}
	k := p.kernelOn(b, x)
	k.Storer("store", x.DType, values, codegen.Dims{1, rows, length})
	k.Storer("storeOrigin", ir.I32, places, codegen.Dims{1, rows, length})
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{rankTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(x.Size, b.Target.Threads), 1, 1},
		Sizes:     []codegen.Parameter{codegen.Int("count", x.Size), codegen.Int("length", length)},
	})
}

// keyBits is how many bits the keys take.
func (p sort) keyBits() int {
	if p.Bits == 0 {
		return 32
	}
	return p.Bits + 1
}

func (p sort) writeKeys(k *codegen.Kernel, dtype ir.DType) {
	if p.Bits == 0 {
		k.Keys(dtype, p.Descending)
		return
	}
	key := "min(bitcast<u32>(x), $0)"
	if p.Descending {
		key = "$0 - " + key
	}
	k.Write("fn key(x: Item) -> u32 { return "+key+"; }\n", k.Number(1<<p.Bits))
}

// kernelOn starts a kernel that loads x, and has its keys.
func (p sort) kernelOn(b *codegen.Builder, x *codegen.Value) *codegen.Kernel {
	rows, length := x.Rows()
	k := b.NewKernel()
	k.Alias("Item", x.DType)
	p.writeKeys(k, x.DType)
	k.Loader("load", x, codegen.Dims{1, rows, length})
	return k
}

// lowerRadix sorts by one digit at a time. The passes go back and forth between two buffers, and the
// last ends in the results.
func (p sort) lowerRadix(b *codegen.Builder, x *codegen.Value, values, places *codegen.Result) {
	if values == nil {
		values = codegen.Into(b.NewValue(x.DType, x.Shape...))
	}
	keys := [2]*codegen.Result{codegen.Into(b.NewValue(x.DType, x.Shape...)), values}
	var origins [2]*codegen.Result
	if places != nil {
		origins = [2]*codegen.Result{codegen.Into(b.NewValue(ir.I32, x.Shape...)), places}
	}
	rows, length := x.Rows()
	dims, tiles := codegen.Dims{1, rows, length}, codegen.CeilDiv(length, tileSize(b.Target))
	counts, totals := b.NewValue(ir.U32, rows, digits*tiles), b.NewValue(ir.U32, rows, digits*tiles)

	passes := codegen.CeilDiv(p.keyBits(), digitBits)
	if passes%2 == 1 {
		keys[0], keys[1], origins[0], origins[1] = keys[1], keys[0], origins[1], origins[0]
	}
	for pass := range passes {
		sizes := []codegen.Parameter{codegen.Int("length", length), codegen.Int("shift", digitBits*pass), codegen.Int("tiles", tiles)}
		run := codegen.Variant{Threads: b.Target.Threads, Groups: [3]int{tiles, rows, 1}, Sizes: sizes}

		k := p.kernelOn(b, x)
		k.Storer("store", ir.U32, codegen.Into(counts), codegen.Dims{rows, digits, tiles})
		run.Templates = []*codegen.Template{radixCountTemplate}
		k.Launch(run)
		lowerScan(b, counts, codegen.Into(totals))

		k = p.kernelOn(b, x)
		k.Loader("loadTotal", totals, codegen.Dims{1, rows, digits * tiles})
		if pass > 0 && places != nil {
			k.Loader("loadOrigin", origins[(pass-1)%2].Out, dims)
		} else {
			k.Write("fn loadOrigin(i: u32, j: u32, k: u32) -> i32 { return i32(k); }\n")
		}
		k.Storer("store", x.DType, keys[pass%2], dims)
		k.Storer("storeOrigin", ir.I32, origins[pass%2], dims)
		run.Templates = []*codegen.Template{radixMoveTemplate, scanThreadsTemplate}
		run.Defines = []codegen.Parameter{codegen.Flag("ORIGINS", places != nil), threadRuns(b.Target)}
		k.Launch(run)
		x = keys[pass%2].Out
	}
}
