package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed select.wgsl
	selectText     string
	selectTemplate = &codegen.Template{Name: "select", Text: selectText}
	//go:embed select_few.wgsl
	selectFewText     string
	selectFewTemplate = &codegen.Template{Name: "select_few", Text: selectFewText}
)

const (
	// fewThreads is the size of a workgroup of select_few.wgsl, which every device allows.
	fewThreads = 128
	// fewItems is the most elements that one of its threads keeps.
	fewItems = 16
)

type selection struct{ k, span int }

// isFew reports whether k suits select_few.wgsl.
func isFew(k int) bool { return 2*k <= fewThreads }

// Candidates narrows the search for the k greatest 32-bit elements of each row. It gives the places of some that
// include those, with equal elements in order, or nil if a sort of the whole rows would be as quick. If sorted is
// set, they are just those k, greatest first.
func Candidates(x *ir.Node, k int) (places *ir.Node, sorted bool) {
	// A span's k greatest are its candidates, so it must be several times as long.
	const leastSpan, leastGain, shortRow = 2048, 4, 16
	if x.Size == 0 || k == 0 {
		return nil, false
	}
	rows, length := x.Rows()
	span := fewItems * fewThreads
	switch {
	case length < leastGain*k || length <= shortRow:
		return nil, false
	case isFew(k):
	case length <= leastSpan:
		return nil, false
	default:
		span = roundUp(max(codegen.CeilDiv(length, max(busyGroups/rows, 1)), 2*leastGain*k), leastSpan)
	}
	span = min(span, length)
	count := length/span*k + min(length%span, k)
	return newLaunched(selection{k, span}, ir.TypeOf(ir.I32, ir.Replace(x.Shape, len(x.Shape)-1, count)), x), isFew(k) && span == length
}

func (selection) Name() string                       { return "select" }
func (p selection) AppendParameters(k ir.Key) ir.Key { return k.Int(p.k).Int(p.span) }

// Its result is an integer.
func (selection) Gradient(*ir.Node, int, []*ir.Node) *ir.Node { return nil }

func (p selection) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return newLaunched(p, s.Type(n), s.Input(0))
}

func (selection) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, Inputs: codegen.Moved, Exact: true}, true
}

func (p selection) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	rows, length := v.Inputs[0].Rows()
	k := Sorting{Descending: true}.kernelOn(b, v.Inputs[0])
	k.Storer("store", ir.I32, results[0], rowDims(v))
	if isFew(p.k) {
		k.Launch(p.few(rows, length))
		return
	}
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{selectTemplate, scanThreadsTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(length, p.span), rows, 1},
		Defines:   []codegen.Parameter{threadRuns(b.Target)},
		Sizes:     []codegen.Parameter{codegen.Int("length", length), codegen.Int("span", p.span), codegen.Int("k", p.k)},
	})
}

// few gives a span as few threads as will do, since each compares its least element with those of all the others.
func (p selection) few(rows, length int) codegen.Variant {
	laneBits := codegen.CeilLog(max(2*p.k, codegen.CeilDiv(p.span, fewItems), 4))
	return codegen.Variant{
		Templates: []*codegen.Template{selectFewTemplate},
		Threads:   fewThreads,
		Groups:    [3]int{codegen.CeilDiv(rows, fewThreads>>laneBits), codegen.CeilDiv(length, p.span), 1},
		Defines:   []codegen.Parameter{codegen.Int("ITEMS", roundUp(codegen.CeilDiv(p.span, 1<<laneBits), fewItems/2))},
		Sizes: []codegen.Parameter{
			codegen.Int("rows", rows), codegen.Int("length", length), codegen.Int("span", p.span),
			codegen.Int("k", p.k), codegen.Int("laneBits", laneBits),
		},
	}
}
