package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed attention.wgsl
	attentionText     string
	attentionTemplate = &codegen.Template{Name: "attention", Text: attentionText}
	//go:embed attention_gradient.wgsl
	attentionGradientText     string
	attentionGradientTemplate = &codegen.Template{Name: "attentionGradient", Text: attentionGradientText}
	//go:embed attention_tiles.wgsl
	attentionTilesText     string
	attentionTilesTemplate = &codegen.Template{Name: "attention tiles", Text: attentionTilesText}
	//go:embed attention_join.wgsl
	attentionJoinText     string
	attentionJoinTemplate = &codegen.Template{Name: "attentionJoin", Text: attentionJoinText}
)

// attentionLoadCost is low because a tile repeats its loads many times.
const attentionLoadCost = 12

func (p attention) Fusion(_ *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	fusion := codegen.Fusion{Before: attentionLoadCost, Inputs: codegen.Repeated, Bindings: 1}
	if p.halves && target.MatrixSide > 0 {
		// k and v may be bound a second time, as octets.
		fusion.Bindings += 2
	}
	return fusion, true
}

func (p attention) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	pass := attentionPass{attending: p.attending, template: attentionTemplate, q: v.Inputs[0], k: v.Inputs[1], summed: v.Inputs[2]}
	if len(v.Inputs) > int(ofMask) {
		pass.mask = v.Inputs[ofMask]
	}
	pass.plan(b.Target)
	out, statistics := results[0], results[1]
	if out == nil {
		out = codegen.Into(b.NewValue(ir.F32, pass.batch, pass.rows, pass.width))
	}
	if pass.suitsCPU(b.Target) {
		pass.lowerOnCPU(b, out, statistics)
		return
	}
	if pass.suitsCores(b.Target) {
		pass.lowerOnCores(b, out, statistics)
		return
	}
	batches := pass.parts() * pass.batch
	if pass.parts() == 1 {
		k := pass.kernel(b, out)
		k.Storer("storeStatistic", ir.F32, statistics, codegen.Dims{batches, pass.rows, 2})
		pass.launch(k)
		return
	}
	partial, partialStatistics := b.NewValue(ir.F32, batches, pass.rows, pass.width), b.NewValue(ir.F32, batches, pass.rows, 2)
	pass.blind = 0
	k := pass.kernel(b, codegen.Into(partial))
	k.Storer("storeStatistic", ir.F32, codegen.Into(partialStatistics), codegen.Dims{batches, pass.rows, 2})
	pass.launch(k)

	k, rows := b.NewKernel(), pass.batch*pass.rows
	k.QuadLoader("load", partial, codegen.Dims{pass.parts(), rows, pass.width})
	k.Loader("loadStatistic", partialStatistics, codegen.Dims{pass.parts(), rows, 2})
	k.QuadStorer("store", out, codegen.Dims{1, rows, pass.width})
	k.Storer("storeStatistic", ir.F32, statistics, codegen.Dims{1, rows, 2})
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{attentionJoinTemplate},
		Threads:   128,
		Groups:    [3]int{rows, codegen.CeilDiv(pass.width, 32), 1},
		Sizes:     []codegen.Parameter{codegen.Int("parts", pass.parts()), codegen.Int("quads", pass.width/4), codegen.Float("blind", p.blind)},
	})
}

func (*attentionGradient) Fusion(v *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: attentionLoadCost, After: attentionLoadCost, Inputs: codegen.Repeated}, len(v.Inputs) < target.StorageBuffers
}

func (p *attentionGradient) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	o := operandsOfGradient(p.by, v.Inputs)
	pass := attentionPass{attending: p.attending, template: attentionGradientTemplate, q: o.q, k: o.k, mask: o.mask, byKey: p.by != ofQ}
	switch p.by {
	case ofQ:
		pass.summed, pass.g, pass.v = o.k, o.g, o.v
	case ofK:
		pass.summed, pass.g, pass.v = o.q, o.g, o.v
	default:
		pass.summed = o.g
	}
	pass.plan(b.Target)
	out := results[0]
	if pass.parts() > 1 {
		out = codegen.Into(b.NewValue(ir.F32, pass.parts(), v.Size))
	}
	k := pass.kernel(b, out)
	queries := o.statistics.Size / (2 * pass.batch)
	k.Loader("loadStatistic", o.statistics, codegen.Dims{pass.batch, queries, 2})
	if p.by == ofV {
		k.Write("fn loadMeanSlope(i: u32, j: u32, k: u32) -> f32 { return 0.0; }\n")
	} else {
		k.Loader("loadMeanSlope", o.meanSlopes, codegen.Dims{pass.batch, queries, 1})
	}
	pass.launch(k)
	if pass.parts() > 1 {
		lowerReduction(b, Sum, out.Out, Grouping{1, pass.parts(), v.Size}, results[0])
	}
}

// attentionPass is one kernel over the scores: see attention_tiles.wgsl. The queries of the heads that
// share keys count as those of one.
type attentionPass struct {
	attending
	template   *codegen.Template
	q, k, mask *codegen.Value
	// g and v are set if the pass needs their products too.
	g, v *codegen.Value
	// summed has a row for each column of the scores.
	summed *codegen.Value
	// byKey is set if the rows of the scores are the keys, and their columns the queries.
	byKey bool

	// plan sets these. width is that of summed, and span is how many columns a workgroup takes.
	batch, rows, columns, width, span int
	tiles                             []attentionTile
}

func (p *attentionPass) plan(target *codegen.Target) {
	p.batch, p.columns, _ = p.k.Matrices()
	queries, _ := p.q.Rows()
	p.rows = queries / p.batch
	if p.byKey {
		p.rows, p.columns = p.columns, p.rows
	}
	_, p.width = p.summed.Rows()
	p.tiles = p.tilesFor(target)

	// Few rows with many columns are summed in parts.
	const busyThreads, leastSpan = 1 << 16, 64
	parts := min(busyThreads/(p.groupsWith(p.tiles[0])*p.tiles[0].threads), p.columns/leastSpan)
	if parts < 4 && !p.growing {
		parts = 1
	}
	p.span = roundUp(codegen.CeilDiv(p.columns, max(parts, 1)), leastSpan)
}

func (p *attentionPass) parts() int {
	parts := codegen.CeilDiv(p.columns, p.span)
	if p.growing && p.template == attentionTemplate {
		// The second may be empty for now.
		return max(parts, 2)
	}
	return parts
}

// kernel writes what both templates call.
func (p *attentionPass) kernel(b *codegen.Builder, out *codegen.Result) *codegen.Kernel {
	k := b.NewKernel()
	load := func(name string, x *codegen.Value) {
		count, width := x.Rows()
		k.QuadLoader(name+"Lane", x, codegen.Dims{p.batch, count / p.batch, width})
		k.Write("fn $0(i: u32, j: u32, k: u32) -> vec4f {\n"+
			"  return vec4f($0Lane(i, j, k, 0u), $0Lane(i, j, k, 1u), $0Lane(i, j, k, 2u), $0Lane(i, j, k, 3u));\n}\n", name)
	}
	// side defines a function that loads one side of the scores, or of the slopes.
	side := func(name string, ofScores, ofSlopes *codegen.Value) {
		load(name+"OfScores", ofScores)
		if ofSlopes != nil {
			load(name+"OfSlopes", ofSlopes)
		}
		k.Write("fn $0(slopes: bool, i: u32, j: u32, k: u32) -> vec4f {\n", name)
		if ofSlopes != nil {
			k.Write("  if (slopes) { return $0OfSlopes(i, j, k); }\n", name)
		}
		k.Write("  return $0OfScores(i, j, k);\n}\n", name)
	}
	if p.byKey {
		side("loadRow", p.k, p.v)
		side("loadColumn", p.q, p.g)
	} else {
		side("loadRow", p.q, p.g)
		side("loadColumn", p.k, p.v)
	}
	load("loadSummed", p.summed)
	p.writeMask(k)
	k.QuadStorer("store", out, codegen.Dims{p.parts() * p.batch, p.rows, p.width})
	return k
}

// writeMask defines loadMask, which is 0 without a mask. It broadcasts by itself, since the scores may be
// too many for a flat index.
func (p *attentionPass) writeMask(k *codegen.Kernel) {
	k.Write("fn loadMask(batch: u32, query: u32, key: u32) -> f32 {\n")
	if p.mask == nil {
		k.Write("  return 0.0;\n}\n")
		return
	}
	last, shape := len(p.q.Shape)-1, p.mask.Shape
	queries := ir.Product(p.q.Shape[:last]) / p.batch
	row := codegen.NewIndex(codegen.Term{Factor: queries, Name: "batch", Bound: p.batch}, codegen.Term{Factor: 1, Name: "query", Bound: queries})
	at := codegen.NewIndex()
	for axis := range last {
		at.Add(k.Digit(row, ir.Product(p.q.Shape[axis+1:last]), shape[axis]), ir.Product(shape[axis+1:]))
	}
	if shape[last] > 1 {
		at.Add([]codegen.Term{{Factor: 1, Name: "key", Bound: shape[last]}}, 1)
	}
	k.Write("  return f32($0);\n}\n", k.Element(p.mask, at))
}

func (p *attentionPass) maskFlags() []codegen.Parameter {
	return []codegen.Parameter{
		codegen.Flag("MASK_CHOOSES", p.mask != nil && p.mask.DType == ir.Bool),
		codegen.Flag("MASK_ADDS", p.mask != nil && p.mask.DType != ir.Bool),
	}
}

// lag is explained in attention_tiles.wgsl.
func (p *attentionPass) lag() int {
	if !p.causal {
		return 0
	}
	_, queries, _ := p.q.Matrices()
	return queries
}

func (p *attentionPass) launch(k *codegen.Kernel) {
	_, queries, depth := p.q.Matrices()
	_, keys, _ := p.k.Matrices()
	slopeDepth := 0
	if p.g != nil {
		_, slopeDepth = p.g.Rows()
	}
	sizes := []codegen.Parameter{
		codegen.Int("batches", p.batch), codegen.Int("rows", p.rows), codegen.Int("columns", p.columns), codegen.Int("span", p.span),
		codegen.Int("scoreQuads", depth/4), codegen.Int("slopeQuads", slopeDepth/4), codegen.Int("summedQuads", p.width/4),
		codegen.Int("queries", queries), codegen.Int("keys", keys), codegen.Int("lag", p.lag()),
		codegen.Float("unchosen", p.unchosen), codegen.Float("blind", p.blind),
	}
	flags := append([]codegen.Parameter{codegen.Flag("BY_KEY", p.byKey), codegen.Flag("SLOPES", p.g != nil)}, p.maskFlags()...)
	// The variants must keep no value alive.
	template, tiles := p.template, p.tiles
	quick, startsQuickly := tiles[0].quickStart()
	if startsQuickly = startsQuickly && p.batch*p.rows*p.columns*(depth+p.width) < longWork; startsQuickly {
		tiles = append([]attentionTile{quick}, tiles...)
	}
	batch, rows, parts, width := p.batch, p.rows, p.parts(), p.width
	variant := func(i int) codegen.Variant {
		t := tiles[i]
		if depth%(4*t.steps) != 0 || slopeDepth%(4*t.steps) != 0 {
			t.steps = 1
		}
		return codegen.Variant{
			Templates: []*codegen.Template{template, attentionTilesTemplate},
			Threads:   t.threads,
			Groups:    [3]int{batch * codegen.CeilDiv(rows, t.height()), parts, codegen.CeilDiv(width, t.width())},
			Defines:   append(t.defines(), flags...),
			Sizes:     sizes,
		}
	}
	const productsPerLoad = 32
	k.LaunchBest(codegen.Variants{
		Count: len(tiles), QuickStart: startsQuickly, Variant: variant, Reorders: true,
		Shape: []int{p.batch, p.rows, p.columns, depth, p.width},
		Work:  p.batch * p.columns * (depth + p.width) * codegen.CeilDiv(p.rows, productsPerLoad),
	})
}
