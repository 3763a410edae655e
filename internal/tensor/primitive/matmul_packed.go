package primitive

import (
	_ "embed"
	"math/bits"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed matmul_packed.wgsl
var packedProductText string

var packedProductTemplate = &codegen.Template{Name: "matmul packed", Text: packedProductText}

// packedLayout says how the threads of a packed product share its weights.
type packedLayout struct {
	// At a step, a thread takes lines runs, each of run neighbours in memory.
	run, lines int
	// near is how many threads take neighbouring runs.
	near int
	// threads is about how many there should be. With more vectors, each needs more registers.
	threads int
}

// These were the fastest on an H100, for 1, 2, 4 and 8 vectors.
var (
	layoutsAlongDepth = [...]packedLayout{
		{run: 8, lines: 2, near: 8, threads: 256 << 10},
		{run: 8, lines: 4, near: 32, threads: 128 << 10},
		{run: 8, lines: 4, near: 32, threads: 128 << 10},
		{run: 16, lines: 8, near: 8, threads: 32 << 10},
	}
	layoutsAlongResults = [...]packedLayout{
		{run: 8, lines: 4, near: 32, threads: 128 << 10},
		{run: 8, lines: 4, near: 32, threads: 128 << 10},
		{run: 16, lines: 8, near: 32, threads: 64 << 10},
		{run: 8, lines: 4, near: 32, threads: 64 << 10},
	}
	// These are for one vector and weights of 4 bits or fewer, which take more lines to keep as many bytes on their way.
	nibblesAlongDepth   = packedLayout{run: 16, lines: 4, near: 32, threads: 128 << 10}
	nibblesAlongResults = packedLayout{run: 8, lines: 8, near: 32, threads: 128 << 10}
)

// packedProduct is a product of a few vectors with packed weights, as matmul_packed.wgsl sees it.
type packedProduct struct {
	*Matmul
	packedLayout
	weights, vectors *codegen.Value
	// weightsLeft is set if the vectors are the columns of the right side.
	weightsLeft bool
	// count is that of the vectors, and results that of the numbers that each gives.
	count, results int
	// alongDepth is set if neighbours in memory are neighbours along the shared axis.
	alongDepth bool
	// elementBits is the size of a weight in memory.
	elementBits int
}

// asPacked returns nil for a product that is better left to the other kernels.
func (p *Matmul) asPacked(v *codegen.Value, target *codegen.Target) *packedProduct {
	const mostVectors, leastWeights, leastSide = 8, 1 << 16, 32
	q := &packedProduct{Matmul: p, weights: v.Inputs[1], vectors: v.Inputs[0], count: p.Rows, results: p.Columns}
	if p.Columns < p.Rows {
		q = &packedProduct{Matmul: p, weights: v.Inputs[0], vectors: v.Inputs[1], count: p.Columns, results: p.Rows, weightsLeft: true}
	}
	if !v.DType.IsFloat() || q.count > mostVectors || q.results*p.Depth < leastWeights || min(q.results, p.Depth) < leastSide {
		return nil
	}
	elementBits, transposed := q.weights.Narrow()
	if elementBits == 0 {
		// A sum of products is as good for large weights of f32, unless it would read across their memory.
		elementBits, transposed = 32, q.weights.Transposed()
		if q.count > 1 || !transposed && (!q.isSmall(elementBits) || target.IsCPU()) {
			return nil
		}
	}
	q.elementBits = elementBits
	q.alongDepth = transposed != q.weightsLeft
	q.packedLayout = q.layout(target)
	return q
}

// isSmall reports whether reading the weights takes less time than another dispatch would.
func (q *packedProduct) isSmall(elementBits int) bool {
	const mostBytes = 8 << 20
	return q.weights.Size/8*elementBits <= mostBytes
}

func (q *packedProduct) layout(target *codegen.Target) packedLayout {
	const quadBits, fullRun, mostLines = 128, 8, 8
	l, forNibbles, length := layoutsAlongResults[codegen.CeilLog(q.count)], nibblesAlongResults, q.results
	if q.alongDepth {
		l, forNibbles, length = layoutsAlongDepth[codegen.CeilLog(q.count)], nibblesAlongDepth, q.Depth
	}
	if q.count == 1 && q.elementBits <= 4 {
		l = forNibbles
	}
	l.run = min(l.run, quadBits/q.elementBits, evenness(length))
	if l.run < fullRun {
		// More lines keep as many loads on their way.
		l.lines, l.near = mostLines, 32
	}
	if target.Software {
		// On a CPU, more of either would only take longer.
		l.lines, l.threads = 2, 4<<10
	}
	if !q.alongDepth {
		l.lines = min(l.lines, evenness(q.Depth))
	}
	return l
}

// evenness is the greatest power of two that divides n.
func evenness(n int) int { return 1 << bits.TrailingZeros(uint(n)) }

// tile is what a thread takes at a step: some places of the shared axis, for some results.
func (q *packedProduct) tile() (deep, results int) {
	if q.alongDepth {
		return q.run, q.lines
	}
	return q.lines, q.run
}

// packedGrid shares the steps of a packed product among threads.
type packedGrid struct {
	// lanes threads of a workgroup share a tile of results, and near of those are neighbours.
	lanes, near int
	// span is the number of steps that a workgroup takes.
	span int
}

func (q *packedProduct) grid(target *codegen.Target) packedGrid {
	const leastLanes, leastTurns, fewTurns, warp = 4, 2, 8, 32
	deep, results := q.tile()
	steps, tiles := q.Depth/deep, q.Batch*codegen.CeilDiv(q.results, results)
	g := packedGrid{lanes: target.Threads / q.near, near: 1}
	if q.alongDepth {
		wanted := 1 << codegen.CeilLog(codegen.CeilDiv(q.threads, tiles))
		g = packedGrid{lanes: min(max(wanted, q.near), target.Threads/warp*q.near), near: q.near}
	}
	small := q.isSmall(q.elementBits) && !target.IsCPU()
	if small && !q.alongDepth {
		// A workgroup takes the whole shared axis, for as few results as still fill a sector of memory.
		const sectorBits = 32 * 8
		g.lanes = max(g.lanes, min(target.Threads/max(sectorBits/(q.run*q.elementBits), 1), q.threads/tiles))
		g.lanes = 1 << (bits.Len(uint(g.lanes)) - 1)
	}
	g.lanes = max(min(g.lanes, 1<<codegen.CeilLog(steps)), leastLanes)
	g.near = min(g.near, g.lanes)
	toKeepBusy := min(q.threads/(tiles*g.lanes), steps/(g.lanes*leastTurns))
	if small && steps <= fewTurns*g.lanes {
		toKeepBusy = 1
	}
	parts := max(toKeepBusy, codegen.CeilDiv(q.Depth, g.lanes*maxSerial))
	g.span = roundUp(codegen.CeilDiv(steps, parts), g.lanes)
	return g
}

func (q *packedProduct) lower(b *codegen.Builder, result *codegen.Result) {
	g := q.grid(b.Target)
	deep, _ := q.tile()
	parts, size := codegen.CeilDiv(q.Depth/deep, g.span), q.Batch*q.Rows*q.Columns
	if parts == 1 {
		q.lowerSpans(b, g, parts, result)
		return
	}
	partial := b.NewValue(ir.F32, parts, size)
	q.lowerSpans(b, g, parts, codegen.Into(partial))
	lowerReduction(b, Sum, partial, Grouping{1, parts, size}, result)
}

// writeScale defines scaleOf, and returns the weights without that factor. Where a run of results shares a scale, it
// takes fewer multiplications to scale the vectors' elements instead.
func (q *packedProduct) writeScale(k *codegen.Kernel) (weights *codegen.Value) {
	unscaled, scales, block := scalesOf(q.weights)
	if scales == nil || q.weightsLeft || q.count >= q.run || block%q.run != 0 || q.results%block != 0 {
		k.Write("fn scaleOf(batch: u32, place: u32, tile: u32) -> f32 { return 1.0; }\n")
		return q.weights
	}
	k.Loader("loadScale", scales, codegen.Dims{q.Batch, q.Depth, q.results / block})
	k.Write("fn scaleOf(batch: u32, place: u32, tile: u32) -> f32 { return loadScale(batch, place, tile / $0); }\n", codegen.Unsigned(block/q.run))
	return unscaled
}

func (q *packedProduct) lowerSpans(b *codegen.Builder, g packedGrid, parts int, result *codegen.Result) {
	deep, results := q.tile()
	weightDims, vectorDims := codegen.Dims{q.Batch, q.Depth, q.Columns}, codegen.Dims{q.Batch, q.Rows, q.Depth}
	if q.weightsLeft {
		weightDims, vectorDims = vectorDims, weightDims
	}
	k := b.NewKernel()
	k.RunLoader("loadWeight", q.writeScale(k), weightDims, q.run, q.alongDepth != q.weightsLeft)
	k.RunLoader("loadVector", q.vectors, vectorDims, deep, q.weightsLeft)
	k.Storer("store", ir.F32, result, codegen.Dims{parts * q.Batch, q.Rows, q.Columns})
	// Workgroup memory takes this many of each thread's sums at a time.
	part, width := min(results, 8), b.Target.Threads/g.lanes
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{packedProductTemplate},
		Threads:   b.Target.Threads,
		Groups:    [3]int{codegen.CeilDiv(q.results, width*results), 1, parts * q.Batch},
		Defines: []codegen.Parameter{
			codegen.Int("VECTORS", 1<<codegen.CeilLog(q.count)),
			codegen.Int("DEEP", deep),
			codegen.Int("PART", part),
			codegen.Int("PARTS", results/part),
			codegen.Flag("ALONG_DEPTH", q.alongDepth),
			codegen.Flag("WEIGHTS_LEFT", q.weightsLeft),
		},
		Sizes: []codegen.Parameter{
			codegen.Int("batches", q.Batch),
			codegen.Int("vectors", q.count),
			codegen.Int("results", q.results),
			codegen.Int("steps", q.Depth/deep),
			codegen.Int("span", g.span),
			codegen.Int("widthBits", codegen.CeilLog(width)),
			codegen.Int("nearBits", codegen.CeilLog(g.near)),
		},
	})
}
