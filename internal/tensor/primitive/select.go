package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed select.wgsl
var selectText string

var selectTemplate = &codegen.Template{Name: "select", Text: selectText}

type selection struct{ k, span int }

// Candidates narrows the search for the k greatest 32-bit elements of each row. It gives the places of
// some that include those, in order, or nil if a sort of the whole rows would be as quick.
func Candidates(x *ir.Node, k int) *ir.Node {
	// A span's k greatest are its candidates, so it must be several times as long.
	const leastSpan, leastGain = 2048, 4
	if x.Size == 0 || k == 0 {
		return nil
	}
	rows, length := x.Rows()
	if length <= leastSpan || length < leastGain*k {
		return nil
	}
	span := max(codegen.CeilDiv(length, max(busyGroups/rows, 1)), 2*leastGain*k)
	span = min(roundUp(span, leastSpan), length)
	count := length/span*k + min(length%span, k)
	return newLaunched(selection{k, span}, ir.TypeOf(ir.I32, ir.Replace(x.Shape, len(x.Shape)-1, count)), x)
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
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{selectTemplate, scanThreadsTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(length, p.span), rows, 1},
		Defines:   []codegen.Parameter{threadRuns(b.Target)},
		Sizes:     []codegen.Parameter{codegen.Int("length", length), codegen.Int("span", p.span), codegen.Int("k", p.k)},
	})
}
