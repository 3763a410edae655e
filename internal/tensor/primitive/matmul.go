package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed matmul.wgsl
	matmulText     string
	matmulTemplate = &codegen.Template{Name: "matmul", Text: matmulText}
	//go:embed matmul_quads.wgsl
	matmulQuadsText     string
	matmulQuadsTemplate = &codegen.Template{Name: "matmul quads", Text: matmulQuadsText}
	//go:embed matmul_singles.wgsl
	matmulSinglesText     string
	matmulSinglesTemplate = &codegen.Template{Name: "matmul singles", Text: matmulSinglesText}
)

// Matmul multiplies [Batch, Rows, Depth] by [Batch, Depth, Columns]. Its inputs and its result may have
// any shapes with those sizes.
type Matmul struct{ Batch, Rows, Depth, Columns int }

// Of multiplies two tensors of one type, which is its own [ir.Format.Summed].
func (p Matmul) Of(a, b *ir.Node, shape []int) *ir.Node {
	if p.Depth == 0 {
		return Full(shape, 0, a.DType)
	}
	return newLaunched(&p, ir.TypeOf(a.DType, shape), a, b)
}

// Name implements [ir.Primitive].
func (*Matmul) Name() string { return "matmul" }

// AppendParameters implements [ir.Primitive].
func (p *Matmul) AppendParameters(k ir.Key) ir.Key {
	return k.Int(p.Batch).Int(p.Rows).Int(p.Depth).Int(p.Columns)
}

// Gradient implements [ir.Differentiable].
func (p *Matmul) Gradient(n *ir.Node, input int, of []*ir.Node) *ir.Node {
	a, b, g := n.Inputs[0], n.Inputs[1], of[0]
	if input == 0 {
		byB := Matmul{Batch: p.Batch, Rows: p.Rows, Depth: p.Columns, Columns: p.Depth}
		return byB.Of(g, transposeMatrices(b, p.Depth, p.Columns), a.Shape)
	}
	byA := Matmul{Batch: p.Batch, Rows: p.Depth, Depth: p.Rows, Columns: p.Columns}
	return byA.Of(transposeMatrices(a, p.Rows, p.Depth), g, b.Shape)
}

func transposeMatrices(x *ir.Node, rows, columns int) *ir.Node {
	if _, ownRows, ownColumns := x.Matrices(); len(x.Shape) < 2 || ownRows != rows || ownColumns != columns {
		x = Reshape(x, []int{x.Size / (rows * columns), rows, columns})
	}
	return SwapAxes(x, -1, -2)
}

// Vectorize implements [Vectorizable]. Where the samples share one matrix, they become the rows of one product.
func (p *Matmul) Vectorize(n *ir.Node, s Samples) *ir.Node {
	// Fewer columns than this would leave most of each sample's tiles empty.
	const fewColumns = 32
	a, b, shape := s.Inputs[0], s.Inputs[1], s.Shape(n.Shape)
	switch {
	case p.Batch == 1 && !s.Varies[1]:
		return Matmul{Batch: 1, Rows: s.Count * p.Rows, Depth: p.Depth, Columns: p.Columns}.Of(a, b, shape)
	case p.Batch == 1 && !s.Varies[0] && p.Columns < fewColumns:
		reversed := Matmul{Batch: 1, Rows: s.Count * p.Columns, Depth: p.Depth, Columns: p.Rows}
		a, b = transposeMatrices(a, p.Rows, p.Depth), transposeMatrices(b, p.Depth, p.Columns)
		return Reshape(SwapAxes(reversed.Of(b, a, []int{s.Count, p.Columns, p.Rows}), 1, 2), shape)
	}
	return Matmul{Batch: s.Count * p.Batch, Rows: p.Rows, Depth: p.Depth, Columns: p.Columns}.Of(s.Input(0), s.Input(1), shape)
}

// Define implements [ir.Composite].
func (p *Matmul) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	a, b, g := p.broadcasting(inputs)
	return Sum.along(Mul.Of(a, b), g, t.Shape)
}

// broadcasting shapes the inputs so that each row meets each column, and says how to fold the result.
func (p *Matmul) broadcasting(inputs []*ir.Node) (a, b *ir.Node, g Grouping) {
	a = Reshape(inputs[0], []int{p.Batch, p.Rows, p.Depth, 1})
	b = Reshape(inputs[1], []int{p.Batch, 1, p.Depth, p.Columns})
	return a, b, Grouping{p.Batch * p.Rows, p.Depth, p.Columns}
}

var tileFusion = codegen.Fusion{Before: 32, After: 32, Inputs: codegen.Repeated}

// Fusion implements [codegen.Launched].
func (p *Matmul) Fusion(v *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	fusion := tileFusion
	if p.suitsCores(v, target) {
		// Each input may be bound a second time, as octets.
		fusion.Bindings = 2
	}
	return fusion, v.DType.IsFloat() && (p.paysToTile() || p.asPacked(v, target) != nil)
}

// paysToTile is false where each element is used so few times that a tile would be mostly empty.
func (p *Matmul) paysToTile() bool {
	const narrow, fewResults = 8, 64
	switch {
	case float64(p.Batch*p.Rows)*float64(p.Depth*p.Columns) > ir.MaxSize:
		// The definition's products could not be numbered.
		return true
	case min(p.Rows, p.Depth, p.Columns) == 1, p.Rows*p.Columns <= fewResults:
		return false
	}
	return p.Depth > maxShortFold || min(p.Rows, p.Columns) > narrow
}

// Lower implements [codegen.Launched].
func (p *Matmul) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	if packed := p.asPacked(v, b.Target); packed != nil {
		packed.lower(b, results[0])
		return
	}
	if t, suits := p.sliced(b.Target); suits && !b.Target.IsCPU() && !p.suitsCores(v, b.Target) {
		p.lowerSliced(b, t, v, results[0])
		return
	}
	p.inSpans(b, results[0], func(span int, result *codegen.Result) {
		switch {
		case b.Target.IsCPU():
			p.lowerOnCPU(b, "fma(a, b, sum)", v, span, result)
		case p.suitsCores(v, b.Target):
			p.lowerOnCores(b, v, span, result)
		default:
			p.lowerTiles(b, b.NewKernel(), matmulTemplate, v, span, result)
		}
	})
}

// inSpans has lower add the kernel that sums each span of the shared axis, and adds those up if there are several.
func (p *Matmul) inSpans(b *codegen.Builder, result *codegen.Result, lower func(span int, result *codegen.Result)) {
	span, size := p.span(), p.Batch*p.Rows*p.Columns
	if b.Target.IsCPU() {
		span = p.cpuSpan()
	}
	parts := codegen.CeilDiv(p.Depth, span)
	if parts == 1 {
		lower(span, result)
		return
	}
	partial := b.NewValue(ir.F32, parts, size)
	lower(span, codegen.Into(partial))
	lowerReduction(b, Sum, partial, Grouping{1, parts, size}, result)
}

// span is how much of the shared axis a workgroup sums. Few results with a long one are summed in
// parts. That depends on the shape alone, so that the tile has no effect on the bits.
func (p *Matmul) span() int {
	parts := 1
	if p.Depth >= 512 {
		toKeepBusy := busyGroups / (p.Batch * leastTile(p.Rows, p.Columns).count(p.Rows, p.Columns))
		parts = max(min(toKeepBusy, p.Depth/128), codegen.CeilDiv(p.Depth, 16*maxSerial))
	}
	return roundUp(codegen.CeilDiv(p.Depth, parts), 16)
}

func (p *Matmul) lowerTiles(b *codegen.Builder, k *codegen.Kernel, template *codegen.Template, v *codegen.Value, span int, result *codegen.Result) {
	left, right := v.Inputs[0], v.Inputs[1]
	batches := p.Batch * codegen.CeilDiv(p.Depth, span)
	k.ArithmeticBound = true
	k.Loader("loadA", left, codegen.Dims{p.Batch, p.Rows, p.Depth})
	templates := []*codegen.Template{template, p.writeColumns(k, right, result, batches)}
	leftAlongDepth, rightAlongDepth := !left.Transposed(), right.Transposed()
	likely, others := tilesFor(b.Target, batches, p.Rows, span, p.Columns)
	choices := append(likely, others...)
	variant := func(i int) codegen.Variant {
		t := choices[i]
		return codegen.Variant{
			Templates: templates,
			Threads:   t.threads(),
			Groups:    [3]int{codegen.CeilDiv(p.Columns, t.width()), codegen.CeilDiv(p.Rows, t.m), batches},
			Defines:   append(t.defines(), codegen.Flag("A_ALONG_K", leftAlongDepth), codegen.Flag("B_ALONG_K", rightAlongDepth)),
			Sizes:     append(p.sizes(span), codegen.Float("one", 1)),
		}
	}
	p.launchBest(k, codegen.Variants{Count: len(choices), Unlikely: len(others), QuickStart: likely[0].loopsSteps && !b.Target.Software, Variant: variant})
}

// writeColumns defines loadB and store, and returns the template that calls them.
func (p *Matmul) writeColumns(k *codegen.Kernel, right *codegen.Value, result *codegen.Result, batches int) *codegen.Template {
	loaded, stored := codegen.Dims{p.Batch, p.Depth, p.Columns}, codegen.Dims{batches, p.Rows, p.Columns}
	if p.Columns%4 == 0 {
		k.QuadLoader("loadB", right, loaded)
		k.QuadStorer("store", result, stored)
		return matmulQuadsTemplate
	}
	k.Loader("loadB", right, loaded)
	k.Storer("store", ir.F32, result, stored)
	return matmulSinglesTemplate
}

func (p *Matmul) sizes(span int) []codegen.Parameter {
	return []codegen.Parameter{
		codegen.Int("rows", p.Rows),
		codegen.Int("columns", p.Columns),
		codegen.Int("depth", p.Depth),
		codegen.Int("span", span),
		codegen.Int("batches", p.Batch),
	}
}

func (p *Matmul) launchBest(k *codegen.Kernel, variants codegen.Variants) {
	// A GPU does about this many multiplications in the time that it takes to load an element.
	const productsPerLoad = 32
	variants.Work = p.Batch * max(p.Rows*p.Depth*p.Columns/productsPerLoad, p.Depth*(p.Rows+p.Columns))
	variants.Shape = []int{p.Batch, p.Rows, p.Depth, p.Columns}
	k.LaunchBest(variants)
}
