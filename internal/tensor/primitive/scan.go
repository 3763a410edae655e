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
	//go:embed scan_chained.wgsl
	chainedScanText     string
	chainedScanTemplate = &codegen.Template{Name: "scan_chained", Text: chainedScanText}
	//go:embed scan_tiles.wgsl
	tileScanText     string
	tileScanTemplate = &codegen.Template{Name: "scan_tiles", Text: tileScanText}
	//go:embed scan_bands.wgsl
	bandScanText     string
	bandScanTemplate = &codegen.Template{Name: "scan_bands", Text: bandScanText}
	//go:embed scan_columns.wgsl
	columnScanText     string
	columnScanTemplate = &codegen.Template{Name: "scan_columns", Text: columnScanText}
	//go:embed scan_threads.wgsl
	scanThreadsText     string
	scanThreadsTemplate = &codegen.Template{Name: "scan threads", Text: scanThreadsText}
)

// tileItems is how many elements of a tile each thread takes.
const tileItems = 8

// tileSize is TILE in the templates: how many elements a workgroup takes at a time.
func tileSize(target *codegen.Target) int { return tileItems * target.Threads }

// threadRuns is the define that scan_threads.wgsl needs.
func threadRuns(target *codegen.Target) codegen.Parameter {
	return codegen.Int("RUNS", target.Threads/16)
}

// Scan gives running sums along the middle axis of a grouping.
type Scan struct {
	Grouping
	// Exclusive leaves each element out of its own sum, and Reverse starts from the end.
	Exclusive, Reverse bool
}

// Of takes a type that is its own [ir.Format.Summed].
func (p Scan) Of(x *ir.Node) *ir.Node { return newLaunched(scan{p}, x.Type, x) }

type scan struct{ Scan }

func (scan) Name() string { return "cumsum" }

func (p scan) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Bool(p.Exclusive).Bool(p.Reverse)
}

func (p scan) Gradient(_ *ir.Node, _ int, of []*ir.Node) *ir.Node {
	p.Reverse = !p.Reverse
	return p.Of(of[0])
}

func (p scan) Vectorize(_ *ir.Node, s Samples) *ir.Node {
	p.Grouping = s.Grouping(p.Grouping)
	return p.Of(s.Input(0))
}

func (scan) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, After: 16, Inputs: codegen.Moved, Bindings: 1}, true
}

func (p scan) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	p.lower(b, v.Inputs[0], results[0])
}

func (p Scan) lower(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	// Across fewer columns than this, threads that take one each would not read whole lines of the cache.
	const wide = 32
	// Bands keep the GPU busy from so many lines on, and add up their turns in order.
	const enoughForBands, longestBand = 2048, 64 * maxSerial
	switch fitsTile := codegen.CeilDiv(p.Length, tileItems)*p.Inner <= b.Target.Threads; {
	case b.Target.IsCPU():
		p.lowerOnCPU(b, x, result)
	case !fitsTile && p.Inner == 1:
		p.lowerRows(b, x, result)
	case fitsTile || p.Inner < wide:
		p.lowerTiles(b, x, result)
	case p.sharesLines() && p.Outer*p.Inner >= enoughForBands && p.Length <= longestBand:
		p.lowerBands(b, x, result)
	default:
		p.lowerColumns(b, x, result)
	}
}

func (p Scan) defines(b *codegen.Builder) []codegen.Parameter {
	return []codegen.Parameter{codegen.Flag("EXCLUSIVE", p.Exclusive), codegen.Flag("REVERSE", p.Reverse), threadRuns(b.Target)}
}

// noValue stands for an input that a kernel's code names, and that is never read at this size.
func noValue(dtype ir.DType) *codegen.Value {
	return &codegen.Value{Type: ir.TypeOf(dtype, nil), Constant: &codegen.Constant{Index: codegen.Fixed}}
}

// lowerRows gives a workgroup to each row, or if that would leave the GPU idle, to each tile of one.
func (p Scan) lowerRows(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	const fewTiles = 4
	tiles := codegen.CeilDiv(p.Length, tileSize(b.Target))
	if tiles > fewTiles && (p.Outer < busyGroups || p.Length > b.Target.Threads*maxSerial) {
		p.lowerChained(b, x, result)
		return
	}
	k, dims := b.NewKernel(), codegen.Dims{1, p.Outer, p.Length}
	k.Alias("Sum", x.DType)
	k.Loader("load", x, dims)
	k.Storer("store", x.DType, result, dims)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{scanTemplate, scanThreadsTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{p.Outer, 1, 1},
		Defines:   p.defines(b),
		Sizes:     []codegen.Parameter{codegen.Int("length", p.Length)},
	})
}

func (p Scan) lowerChained(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	const (
		// A thread keeps its quads of two tiles in registers. With more, a GPU may have room for too few workgroups.
		quadsAThread = 6
		// lavapipe silently ends an invocation's loops once they have had 65,535 turns in all.
		looks, mostDraws = 256, 32
	)
	quads := codegen.CeilDiv(p.Length, 4)
	tiles := codegen.CeilDiv(quads, quadsAThread*b.Target.Threads)
	count := p.Outer * tiles
	groups, draws := max(busyGroups/2, codegen.CeilDiv(count, mostDraws)), mostDraws
	// With few tiles, drawing their numbers would take longer than waiting does.
	if count <= busyGroups {
		groups, draws = count, 0
	}
	// A workgroup may draw two numbers past the last tile.
	if count+2*groups > maxCount {
		p.lowerTiles(b, x, result)
		return
	}
	k, dims := b.NewKernel(), codegen.Dims{1, p.Outer, p.Length}
	k.Alias("Sum", x.DType)
	k.Board((count + 1) * noteBytes)
	k.FourLoader("load", x, dims)
	k.FourStorer("store", result, dims)
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{chainedScanTemplate, scanThreadsTemplate, boardTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{groups, 1, 1},
		Defines:   append(p.defines(b), codegen.Int("QUADS", quadsAThread), codegen.Int("LOOKS", looks)),
		Sizes: []codegen.Parameter{
			codegen.Int("length", p.Length), codegen.Int("quads", quads), codegen.Int("tiles", tiles), codegen.Int("count", count),
			codegen.Int("draws", draws),
		},
	})
}

// lowerTiles gives a workgroup some whole blocks of the last two axes, or a span of one that is too long.
func (p Scan) lowerTiles(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	threads := b.Target.Threads
	lanes := min(codegen.CeilDiv(p.Length, tileItems), threads/p.Inner)
	span := min(p.Length, lanes*tileItems)
	// The tiles cut up rows of the flat tensor: its blocks, or if those are short the whole of it.
	rows, tile := p.Outer, threads/(lanes*p.Inner)*span*p.Inner
	if span == p.Length {
		rows = 1
	}
	p.lowerSpans(b, x, result, codegen.Dims{1, rows, x.Size / rows}, span, codegen.Variant{
		Templates: []*codegen.Template{tileScanTemplate, scanThreadsTemplate},
		Groups:    [3]int{codegen.CeilDiv(x.Size/rows, tile), rows, 1},
		Sizes:     []codegen.Parameter{codegen.Int("count", x.Size/rows), codegen.Int("tile", tile), codegen.Int("lanes", lanes)},
	})
}

// sharesLines reports whether a thread to each line along the axis would leave the GPU idle.
func (p Scan) sharesLines() bool {
	const shortLine, enoughLines = 128, 1 << 16
	return p.Outer*p.Inner < enoughLines && p.Length > shortLine
}

// lowerColumns gives a thread to each line along the axis, or if that would leave the GPU idle, to each span of one.
func (p Scan) lowerColumns(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	const leastSpan = 32
	lines, span := p.Outer*p.Inner, min(p.Length, maxSerial)
	if p.sharesLines() {
		wantedSpans := busyGroups * b.Target.Threads / lines
		span = min(max(roundUp(codegen.CeilDiv(p.Length, wantedSpans), tileItems), leastSpan), span)
	}
	spans := codegen.CeilDiv(p.Length, span)
	p.lowerSpans(b, x, result, codegen.Dims(p.whole()), span, codegen.Variant{
		Templates: []*codegen.Template{columnScanTemplate},
		Groups:    [3]int{codegen.CeilDiv(lines*spans, b.Target.Threads), 1, 1},
		Sizes:     []codegen.Parameter{codegen.Int("outer", p.Outer), codegen.Int("length", p.Length), codegen.Int("spans", spans)},
	})
}

// lowerBands gives a workgroup to each band of a few lines.
func (p Scan) lowerBands(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	const width, items = 16, 16
	threads := b.Target.Threads
	k, lines := b.NewKernel(), p.Outer*p.Inner
	k.Alias("Sum", x.DType)
	k.Loader("load", x, codegen.Dims(p.whole()))
	k.Storer("store", x.DType, result, codegen.Dims(p.whole()))
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{bandScanTemplate},
		Threads:   threads,
		Groups:    [3]int{codegen.CeilDiv(lines, width), 1, 1},
		Defines:   append(p.defines(b), codegen.Int("WIDTH", width), codegen.Int("LANES", threads/width), codegen.Int("ITEMS", items)),
		Sizes:     []codegen.Parameter{codegen.Int("lines", lines), codegen.Int("length", p.Length), codegen.Int("inner", p.Inner)},
	})
}

// lowerSpans runs a template that sees x with some dims, and scans each span of the axis. If there are
// several, a first run gives only their totals, and a scan of those gives the sum before each.
func (p Scan) lowerSpans(b *codegen.Builder, x *codegen.Value, result *codegen.Result, dims codegen.Dims, span int, run codegen.Variant) {
	spans := p.withLength(codegen.CeilDiv(p.Length, span))
	run.Threads, run.Sizes = b.Target.Threads, append(run.Sizes, codegen.Int("span", span), codegen.Int("inner", p.Inner))
	run.Defines = p.defines(b)
	launch := func(before *codegen.Value, totals, sums *codegen.Result) {
		k := b.NewKernel()
		k.Alias("Sum", x.DType)
		k.Loader("load", x, dims)
		k.Loader("loadBefore", before, codegen.Dims(spans.whole()))
		k.Storer("storeTotal", x.DType, totals, codegen.Dims(spans.whole()))
		k.Storer("store", x.DType, sums, dims)
		k.Launch(run)
	}
	before := noValue(x.DType)
	if spans.Length > 1 {
		totals := b.NewValue(x.DType, spans.whole()...)
		launch(before, codegen.Into(totals), nil)
		before = b.NewValue(x.DType, spans.whole()...)
		Scan{Grouping: spans, Exclusive: true, Reverse: p.Reverse}.lower(b, totals, codegen.Into(before))
	}
	launch(before, nil, result)
}
