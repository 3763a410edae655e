package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed sliding.wgsl
	slidingText     string
	slidingTemplate = &codegen.Template{Name: "window", Text: slidingText}
	//go:embed sliding_filters.wgsl
	slidingFiltersText     string
	slidingFiltersTemplate = &codegen.Template{Name: "window filters", Text: slidingFiltersText}
	//go:embed sliding_strip.wgsl
	stripText     string
	stripTemplate = &codegen.Template{Name: "window strip", Text: stripText}
)

// busyThreads is about how many threads keep a large GPU busy.
const busyThreads = 256 * busyGroups

// walk is how a kernel goes along one axis. sliding_strip.wgsl explains it.
type walk struct {
	Slide
	reads, writes           int
	taps, tapStep, readStep int
	writeGap, readGap       int
}

func (s Slide) walk(d direction) walk {
	if d != toSources {
		return walk{Slide: s, reads: s.Sources, writes: s.Results, taps: s.Size, tapStep: 1, readStep: s.Dilation, writeGap: 1, readGap: s.Stride}
	}
	// Only every period-th tap lies on a given source.
	period := 1
	for period*s.Dilation%s.Stride != 0 {
		period++
	}
	return walk{
		Slide: s, reads: s.Results, writes: s.Sources, taps: codegen.CeilDiv(s.Size, period),
		tapStep: -period, readStep: period * s.Dilation / s.Stride, writeGap: min(s.Stride, s.Sources), readGap: 1,
	}
}

func (w walk) define(k *codegen.Kernel, name string) {
	k.Getter(name, "Walk", codegen.Int("reads", w.reads), codegen.Int("writes", w.writes), codegen.Int("size", w.Size),
		codegen.Int("stride", w.Stride), codegen.Int("dilation", w.Dilation), codegen.Int("before", w.Before),
		codegen.Int("taps", w.taps), codegen.Int("tapStep", w.tapStep), codegen.Int("readStep", w.readStep),
		codegen.Int("readGap", w.readGap))
}

// tapsATurn is how many taps of a column are unrolled. They must be neighbours, for results to share them.
func (w walk) tapsATurn() int {
	const most = 11
	taps := min(w.taps, most)
	if w.readStep > 1 {
		return 1
	}
	for w.taps%taps != 0 {
		taps--
	}
	return taps
}

// strips is how many threads share a column, if each takes some rows.
func (w walk) strips(rows int) int { return w.writeGap * codegen.CeilDiv(w.writes, w.writeGap*rows) }

// slidingLaunch has what both templates need.
type slidingLaunch struct {
	*sliding
	down, across walk
	// reads and writes count a group's channels. A thread takes a block of those that are written.
	reads, writes, blocks int
}

func (p *sliding) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	const mostChannels = 4
	l := slidingLaunch{sliding: p, down: p.Window[0].walk(p.direction), across: p.Window[1].walk(p.direction), reads: p.inputs, writes: p.outputs}
	if p.direction == toSources {
		l.reads, l.writes = l.writes, l.reads
	}
	l.blocks = codegen.CeilDiv(l.writes, mostChannels)

	k := b.NewKernel()
	l.down.define(k, "walkDown")
	l.across.define(k, "walkAcross")
	l.defineTapping(k, v)
	if p.direction == toFilters {
		l.lowerToFilters(b, k, v, results[0])
		return
	}
	if l.suitsCPU(b.Target) {
		k.Storer("store", v.DType, results[0], l.written())
		l.launchOnCPU(k)
		return
	}
	l.lowerStrips(b, k, v, results[0])
}

// lowerStrips sums the input's channels in parts, if there are many of those and too few results to keep the GPU busy.
func (l slidingLaunch) lowerStrips(b *codegen.Builder, k *codegen.Kernel, v *codegen.Value, result *codegen.Result) {
	columns, threads := l.batch*l.groups*l.blocks*l.across.writes, b.Target.Threads
	taps := l.down.taps * l.across.taps
	mostParts := max(l.reads*taps/l.down.tapsATurn()/(fewTurns/2), 1)
	choices := l.rowChoices(v.Size * mostParts)
	parts := min(busyThreads/(columns*l.down.strips(choices[0])), mostParts)
	span := codegen.CeilDiv(l.reads, max(parts, codegen.CeilDiv(l.reads*taps, maxWindowTaps)))
	parts = codegen.CeilDiv(l.reads, span)

	stored, written := result, l.written()
	if parts > 1 {
		stored = codegen.Into(b.NewValue(v.DType, parts, v.Size))
	}
	k.Storer("store", v.DType, stored, codegen.Dims{parts * written[0], written[1], written[2]})
	variant := func(i int) codegen.Variant {
		run := l.variant(slidingTemplate, threads, choices[i], columns*l.down.strips(choices[i]), codegen.Int("span", span), codegen.Int("planes", written[0]))
		run.Groups[1] = parts
		return run
	}
	k.LaunchBest(codegen.Variants{Count: len(choices), Variant: variant, Work: v.Size + v.Inputs[0].Size, Shape: []int{columns, l.down.writes, l.reads}})
	if parts > 1 {
		lowerReduction(b, Sum, stored.Out, Grouping{1, parts, v.Size}, result)
	}
}

func (l slidingLaunch) written() codegen.Dims {
	return codegen.Dims{l.batch * l.groups * l.writes, l.down.writes, l.across.writes}
}

// rowChoices lists how many rows a thread may take, with the default first.
func (l slidingLaunch) rowChoices(size int) []int {
	switch rows := codegen.CeilDiv(l.down.writes, l.down.writeGap); {
	case rows == 1:
		return []int{1}
	case rows == 2 || size < 2*busyThreads:
		return []int{2, 1, 4}
	case rows <= 4 || l.down.readGap > 1 || l.across.writes < 4:
		// Strided windows share few values. In a narrow picture, long strips keep neighbouring threads far apart.
		return []int{4, 2, 8}
	}
	return []int{8, 4, 2}
}

// defineTapping writes the functions that sliding_strip.wgsl lists.
func (l slidingLaunch) defineTapping(k *codegen.Kernel, v *codegen.Value) {
	x, read := v.Inputs[0], codegen.Dims{l.batch * l.groups * l.reads, l.down.reads, l.across.reads}
	k.Alias("Item", v.DType)
	k.Loader("load", x, read)
	value, sum, fetch, padding, combine, finish := "Item", "Item", "load(i, j, k)", "Value()", "sum + value", "sum"
	weight, mark := "Item()", "Item()"
	switch {
	case l.tapping == greatest:
		k.Keys(x.DType, false)
		value, sum, fetch, combine, finish = "u32", "u32", "key(load(i, j, k))", "max(sum, value)", "ofKey(sum)"
		if x.DType.IsFloat() {
			padding = "key(-infinity())"
		}
	case l.tapping == matched:
		k.Loader("loadMark", v.Inputs[1], read)
		k.Loader("loadOwnMark", v.Inputs[2], l.written())
		value, fetch, mark = "vec2f", "vec2f(load(i, j, k), loadMark(i, j, k))", "loadOwnMark(i, j, k)"
		combine = "select(sum, sum + value.x, (value.y == mark) & !isNaN(mark))"
	case l.direction == toFilters:
		k.Loader("loadResult", v.Inputs[1], l.written())
	case l.tapping == weighted:
		k.Loader("loadWeight", v.Inputs[1], codegen.Dims{l.groups * l.outputs, l.inputs, l.down.Size * l.across.Size})
		weight, combine = "loadWeight(i, j, k)", "sum + value * weight"
	}
	k.Write(`alias Value = $0;
alias Sum = $1;
fn fetch(i: u32, j: u32, k: u32) -> Value { return $2; }
fn padding() -> Value { return $3; }
fn weightAt(i: u32, j: u32, k: u32) -> Item { return $4; }
fn markAt(i: u32, j: u32, k: u32) -> Item { return $5; }
fn combine(sum: Sum, value: Value, weight: Item, mark: Item) -> Sum { return $6; }
fn finish(sum: Sum) -> Item { return $7; }
`, value, sum, fetch, padding, weight, mark, combine, finish)
}

func (l slidingLaunch) variant(template *codegen.Template, threads, rows, count int, sizes ...codegen.Parameter) codegen.Variant {
	taps := l.down.tapsATurn()
	pitch, divisors := min(l.down.readGap, taps), [2]int{1, 1}
	if l.direction == toSources {
		divisors = [2]int{l.down.Stride, l.across.Stride}
	}
	return codegen.Variant{
		Templates: []*codegen.Template{template, stripTemplate},
		Threads:   threads,
		Groups:    [3]int{codegen.CeilDiv(count, threads), 1, 1},
		Defines: []codegen.Parameter{
			codegen.Int("ROWS", rows),
			codegen.Int("CHANNELS", codegen.CeilDiv(l.writes, l.blocks)),
			codegen.Int("TAPS", taps),
			codegen.Int("PITCH", pitch),
			codegen.Int("SPAN", (rows-1)*pitch+taps),
			codegen.Int("BLOCKS", l.blocks),
			codegen.Int("GAP", l.down.writeGap),
			codegen.Int("STRIDE_DOWN", divisors[0]),
			codegen.Int("STRIDE_ACROSS", divisors[1]),
			codegen.Flag("TRANSPOSED", l.direction == toSources),
		},
		Sizes: append(sizes,
			codegen.Int("count", count),
			codegen.Int("strips", l.down.strips(rows)),
			codegen.Int("groups", l.groups),
			codegen.Int("reads", l.reads),
			codegen.Int("writes", l.writes),
		),
	}
}

// lowerToFilters shares each weight's sum among some lanes, and then adds those up.
func (l slidingLaunch) lowerToFilters(b *codegen.Builder, k *codegen.Kernel, v *codegen.Value, result *codegen.Result) {
	rows := l.rowChoices(v.Inputs[1].Size)[0]
	tasks := l.groups * l.blocks * l.reads * l.down.taps / l.down.tapsATurn() * l.across.taps
	items := l.batch * l.down.strips(rows) * l.across.writes
	lanes := max(busyThreads/tasks, codegen.CeilDiv(items, maxSerial))
	if together := 32; lanes > together {
		// The threads that run together then have one task.
		lanes = roundUp(lanes, together)
	}
	lanes = min(lanes, items)
	partial := b.NewValue(ir.F32, v.Size, lanes)
	k.Storer("store", ir.F32, codegen.Into(partial), codegen.Dims{l.groups * l.outputs * l.inputs, l.down.Size * l.across.Size, lanes})
	k.Launch(l.variant(slidingFiltersTemplate, b.Target.Threads, rows, tasks*lanes, codegen.Int("lanes", lanes), codegen.Int("items", items)))
	lowerReduction(b, Sum, partial, Grouping{v.Size, lanes, 1}, result)
}
