package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed resample.wgsl
var resampleText string

var resampleTemplate = &codegen.Template{Name: "resize", Text: resampleText}

// Interpolation says how a value between samples is made from those near it.
type Interpolation uint8

// The interpolations.
const (
	Linear Interpolation = iota
	Nearest
	Cubic // Keys's, with a = -1/2
)

// profiles has the WGSL for the weight at a distance t, which is less than the radius.
var profiles = [...]struct {
	code   string
	radius int
}{
	Linear:  {"1.0 - t", 1},
	Nearest: {code: "1.0"},
	Cubic:   {"select((1.5 * t - 2.5) * t * t + 1.0, ((2.5 - 0.5 * t) * t - 4.0) * t + 2.0, t >= 1.0)", 2},
}

// Sampling gives an axis a new size. Its element j lies at (j*Step + Offset) / Divisor among the old ones.
// Whole numbers keep that place exact along any axis. None of them may pass 2^27.
type Sampling struct{ Size, Step, Offset, Divisor int }

// band is a matrix that takes an axis of sources to one of results. The weight of a source in a result rests on
//
//	gap = source*sourceStep - result*resultStep - offset
//
// It is the profile at |gap| / width if the gap is from low to high, and otherwise 0.
type band struct {
	sources, results               int
	sourceStep, resultStep, offset int
	low, high, width               int
}

func unchanged(size int) band {
	return band{sources: size, results: size, sourceStep: 1, resultStep: 1, width: 1}
}

func (b band) transposed() band {
	return band{
		sources: b.results, results: b.sources, sourceStep: b.resultStep, resultStep: b.sourceStep,
		offset: -b.offset, low: -b.high, high: -b.low, width: b.width,
	}
}

// taps is the most sources that some neighbouring results need.
func (b band) taps(results int) int {
	return min(((results-1)*b.resultStep+b.high-b.low)/b.sourceStep+1, b.sources)
}

func (b band) appendTo(k ir.Key) ir.Key {
	return k.Ints([]int{b.sources, b.results, b.sourceStep, b.resultStep, b.offset, b.low, b.high, b.width})
}

func (b band) define(k *codegen.Kernel, name string) {
	k.Getter(name, "Band", codegen.Int("sources", b.sources), codegen.Int("results", b.results),
		codegen.Int("sourceStep", b.sourceStep), codegen.Int("resultStep", b.resultStep), codegen.Int("offset", b.offset),
		codegen.Int("low", b.low), codegen.Int("high", b.high), codegen.Int("width", b.width))
}

// bandFor stretches the profile over all that a result covers, if it antialiases.
func (method Interpolation) bandFor(size int, s Sampling, antialias bool) band {
	b := band{sources: size, results: s.Size, sourceStep: s.Divisor, resultStep: s.Step, offset: s.Offset, width: s.Divisor}
	if method == Nearest {
		// A tie goes to the later source.
		b.high = s.Divisor / 2
		b.low = b.high - s.Divisor + 1
		return b
	}
	if antialias {
		b.width = max(s.Divisor, s.Step)
	}
	b.high = profiles[method].radius*b.width - 1
	b.low = -b.high
	return b
}

// resample applies two bands to the middle axes of [outer, rows, columns, inner].
type resample struct {
	outer, inner  int
	rows, columns band
	method        Interpolation
	// averages is set if each result is divided by the sum of its weights.
	averages bool
}

// Resample resizes each axis whose sampling is not nil. Only [Nearest] takes a type other than f32.
func Resample(x *ir.Node, samplings []*Sampling, method Interpolation, antialias bool) *ir.Node {
	// A thread sums each row that it needs by itself, which is slow once rows shrink by more than this.
	const mostShrinking = 3
	// Fewer neighbours in memory than this would not fill the threads that run together.
	const manyInner = 32
	for axis := 0; axis < len(samplings); axis++ {
		if samplings[axis] == nil {
			continue
		}
		g, shape := groupingAt(x.Shape, axis), ir.Replace(x.Shape, axis, samplings[axis].Size)
		p := resample{outer: g.Outer, inner: g.Inner, method: method, averages: method != Nearest}
		p.rows, p.columns = method.bandFor(g.Length, *samplings[axis], antialias), unchanged(1)
		switch next := axis + 1; {
		case next < len(samplings) && samplings[next] != nil && p.rows.width <= mostShrinking*p.rows.sourceStep:
			p.columns, p.inner = method.bandFor(shape[next], *samplings[next], antialias), ir.Product(shape[next+1:])
			shape[next] = p.columns.results
			axis++
		case g.Inner < manyInner:
			p.outer, p.rows, p.columns = 1, unchanged(g.Outer), p.rows
		}
		x = p.of(x, shape)
	}
	return x
}

func (p resample) of(x *ir.Node, shape []int) *ir.Node {
	return newLaunched(&p, ir.TypeOf(x.DType, shape), x)
}

func (*resample) Name() string { return "resize" }

func (p *resample) AppendParameters(k ir.Key) ir.Key {
	return p.columns.appendTo(p.rows.appendTo(k)).Int(p.outer).Int(p.inner).Int(int(p.method)).Bool(p.averages)
}

// Gradient gathers by the transposed bands.
func (p *resample) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	g, back := of[0], *p
	if p.averages {
		g = Reshape(g, []int{p.outer, p.rows.results, p.columns.results, p.inner})
		g = Div.Of(g, Mul.Of(p.totals(p.rows, 1, 1), p.totals(p.columns, 1)))
	}
	back.rows, back.columns, back.averages = p.rows.transposed(), p.columns.transposed(), false
	return back.of(g, n.Inputs[0].Shape)
}

// totals is the sum of the weights in each result of a band, followed by some axes of size 1.
func (p *resample) totals(b band, ones ...int) *ir.Node {
	along := resample{outer: 1, inner: 1, rows: unchanged(1), columns: b, method: p.method}
	return along.of(Full([]int{b.sources}, 1, ir.F32), ir.Join([]int{b.results}, ones))
}

func (p *resample) Vectorize(n *ir.Node, s Samples) *ir.Node {
	batched := *p
	batched.outer *= s.Count
	return batched.of(s.Input(0), s.Shape(n.Shape))
}

func (*resample) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 32, After: 64, Inputs: codegen.Repeated}, true
}

func (p *resample) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	// A thread has about this many loads in flight.
	const loads = 8
	k, threads := b.NewKernel(), b.Target.Threads
	k.Alias("Item", v.DType)
	k.Write("fn profile(t: f32) -> f32 { return $0; }\n", profiles[p.method].code)
	p.rows.define(k, "rowBand")
	p.columns.define(k, "columnBand")
	k.Loader("load", v.Inputs[0], codegen.Dims{p.outer, p.rows.sources, p.columns.sources * p.inner})
	k.Storer("store", v.DType, results[0], codegen.Dims{p.outer, p.rows.results, p.columns.results * p.inner})

	lines, columnTaps := p.outer*p.columns.results*p.inner, p.columns.taps(1)
	taps := min(1<<codegen.CeilLog(columnTaps), loads)
	choices := p.rowChoices(v.Size)
	variant := func(i int) codegen.Variant {
		rows := choices[i]
		return codegen.Variant{
			Templates: []*codegen.Template{resampleTemplate},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(lines, threads), codegen.CeilDiv(p.rows.results, rows), 1},
			Defines: []codegen.Parameter{
				codegen.Int("ROWS", rows),
				codegen.Int("TAPS", taps),
				codegen.Int("ROWS_A_TURN", min(loads/taps, rows, 4)),
				codegen.Flag("AVERAGES", p.averages),
			},
			Sizes: []codegen.Parameter{
				codegen.Int("lines", lines),
				codegen.Int("inner", p.inner),
				codegen.Int("rowTaps", p.rows.taps(rows)),
				codegen.Int("columnTaps", columnTaps),
			},
		}
	}
	k.LaunchBest(codegen.Variants{
		Count: len(choices), Variant: variant, Work: v.Size + v.Inputs[0].Size,
		Shape: []int{lines, p.rows.sources, p.rows.results}, Reorders: true,
	})
}

// rowChoices lists how many rows of results a thread may take, with the default first.
func (p *resample) rowChoices(size int) []int {
	switch rows := p.rows; {
	case rows.results == 1 || rows.resultStep > rows.high-rows.low+rows.sourceStep:
		// A second row would not exist, or would have unused sources before it.
		return []int{1}
	case rows.results < 8 || size < 4*busyThreads:
		return []int{2, 4}
	}
	return []int{8, 4}
}
