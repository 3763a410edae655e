package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed sort_count.wgsl
	radixCountText     string
	radixCountTemplate = &codegen.Template{Name: "radix_count", Text: radixCountText}
	//go:embed sort_move.wgsl
	radixMoveText     string
	radixMoveTemplate = &codegen.Template{Name: "radix_move", Text: radixMoveText}
)

// digitWidths cuts the keys into as few digits as it can. A workgroup has room for two values of a digit
// a thread, and ranks them four bits at a time: so a digit is a byte, unless a ninth bit saves a pass.
func (p Sorting) digitWidths(target *codegen.Target) (widths []int) {
	left, widest := 32, codegen.CeilLog(2*target.Threads)
	if p.Bits > 0 {
		left = p.Bits + 1
	}
	for later := codegen.CeilDiv(left, widest) - 1; later >= 0; later-- {
		width := max(min(left, 8), left-later*widest)
		widths, left = append(widths, width), left-width
	}
	return widths
}

// lowerRadix sorts by one digit at a time, from the lowest.
func (p Sorting) lowerRadix(b *codegen.Builder, x *codegen.Value, values, places *codegen.Result) {
	rows, length := x.Rows()
	// More spans take more counts, but workgroups that run together then write nearer to each other.
	allSpans := 2 * busyGroups
	if places != nil {
		allSpans *= 2
	}
	span := roundUp(codegen.CeilDiv(length, max(allSpans/rows, 1)), tileSize(b.Target))
	spans, dims := codegen.CeilDiv(length, span), rowDims(x)
	widths, shift := p.digitWidths(b.Target), 0
	var origins *codegen.Value
	for pass, width := range widths {
		run := codegen.Variant{Threads: b.Target.Threads, Groups: [3]int{spans, rows, 1}, Sizes: []codegen.Parameter{
			codegen.Int("length", length), codegen.Int("span", span), codegen.Int("spans", spans),
			codegen.Int("shift", shift), codegen.Int("digits", 1<<width),
		}}
		table := codegen.Dims{rows, 1 << width, spans}
		counts, totals := b.NewValue(ir.U32, table[:]...), b.NewValue(ir.U32, table[:]...)
		k := p.kernelOn(b, x)
		k.Storer("store", ir.U32, codegen.Into(counts), table)
		run.Templates = []*codegen.Template{radixCountTemplate}
		k.Launch(run)
		Scan{Grouping: Grouping{rows << width, spans, 1}}.lower(b, counts, codegen.Into(totals))

		moved, movedOrigins := values, places
		if pass < len(widths)-1 {
			moved = codegen.Into(b.NewValue(x.DType, rows, length))
			if places != nil {
				movedOrigins = codegen.Into(b.NewValue(ir.I32, rows, length))
			}
		}
		k = p.kernelOn(b, x)
		k.Loader("loadTotal", totals, table)
		if origins != nil {
			k.Loader("loadOrigin", origins, dims)
		} else {
			k.Write("fn loadOrigin(i: u32, j: u32, k: u32) -> i32 { return i32(k); }\n")
		}
		k.Storer("store", x.DType, moved, dims)
		k.Storer("storeOrigin", ir.I32, movedOrigins, dims)
		run.Templates = []*codegen.Template{radixMoveTemplate, scanThreadsTemplate}
		run.Defines = []codegen.Parameter{codegen.Flag("ORIGINS", places != nil), threadRuns(b.Target)}
		k.Launch(run)

		if moved != nil {
			x = moved.Out
		}
		if movedOrigins != nil {
			origins = movedOrigins.Out
		}
		shift += width
	}
}
