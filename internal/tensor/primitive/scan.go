package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed scan.wgsl
	scanText     string
	scanTemplate = &codegen.Template{Name: "scan", Text: scanText}
	//go:embed scan_threads.wgsl
	scanThreadsText     string
	scanThreadsTemplate = &codegen.Template{Name: "scan threads", Text: scanThreadsText}
)

// tileSize is TILE in scan_threads.wgsl: how many elements a workgroup takes at a time.
func tileSize(target *codegen.Target) int { return 8 * target.Threads }

// threadRuns is the define that scan_threads.wgsl needs.
func threadRuns(target *codegen.Target) codegen.Parameter {
	return codegen.Int("RUNS", target.Threads/16)
}

type scan struct{ ir.NoParameters }

// Scan gives running sums along the last axis, of a type that is its own [ir.Format.Summed].
func Scan(x *ir.Node) *ir.Node { return newLaunched(scan{}, x.Type, x) }

func (scan) Name() string { return "cumsum" }

func (scan) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	last := len(n.Shape) - 1
	return Reverse(Scan(Reverse(of[0], last)), last)
}

func (scan) Vectorize(_ *ir.Node, s Samples) *ir.Node { return Scan(s.Input(0)) }

func (scan) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, Inputs: codegen.Moved, Bindings: 1}, true
}

func (scan) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerScan(b, v.Inputs[0], results[0])
}

func lowerScan(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	rows, length := x.Rows()
	tile, wantedSpans := tileSize(b.Target), max(2*busyGroups/rows, 1)
	span := min(roundUp(codegen.CeilDiv(length, wantedSpans), tile), b.Target.Threads*maxSerial)
	spans := codegen.CeilDiv(length, span)

	totals := &codegen.Value{Type: ir.TypeOf(x.DType, nil), Constant: &codegen.Constant{Index: codegen.Fixed}}
	if spans > 1 {
		totals = b.NewValue(x.DType, rows, spans)
		pass := reductionPass{Grouping: Grouping{rows, length, 1}, fold: Sum, laneBits: codegen.CeilLog(b.Target.Threads), span: span}
		pass.lower(b, x, codegen.Into(totals))
	}
	k := b.NewKernel()
	k.Alias("Sum", x.DType)
	k.Loader("load", x, codegen.Dims{1, rows, length})
	k.Loader("loadTotal", totals, codegen.Dims{1, rows, spans})
	k.Storer("store", x.DType, result, codegen.Dims{1, rows, length})
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{scanTemplate, scanThreadsTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{spans, rows, 1},
		Defines:   []codegen.Parameter{threadRuns(b.Target)},
		Sizes:     []codegen.Parameter{codegen.Int("length", length), codegen.Int("span", span), codegen.Int("spans", spans)},
	})
}
