package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed reduce.wgsl
var reduceText string

var reduceTemplate = &codegen.Template{Name: "reduce", Text: reduceText}

//go:embed reduce_lanes.wgsl
var reduceLanesText string

var reduceLanesTemplate = &codegen.Template{Name: "reduce lanes", Text: reduceLanesText}

// lowerReduction adds the kernels that fold an axis of x. A statistic has two results, and other folds one.
func lowerReduction(b *codegen.Builder, fold Fold, x *codegen.Value, g Grouping, results ...*codegen.Result) {
	lower := reductionPass.lowerOnGPU
	if b.Target.IsCPU() {
		lower = reductionPass.lowerOnCPU
	}
	pass := reductionPass{Grouping: g, fold: fold, item: x.DType}
	for sums := lower(pass, b, x, results); sums != nil; sums = lower(pass, b, sums, results) {
		pass.Length, pass.takesSums = sums.Shape[1], true
	}
}

func roundUp(n, multiple int) int { return codegen.CeilDiv(n, multiple) * multiple }

// reductionPass is one kernel of a reduction, which gives a result for each span of the axis.
type reductionPass struct {
	Grouping
	fold Fold
	// item is the type of the elements that the first pass takes.
	item ir.DType
	span int
	// takesSums is set if an earlier pass has made its input.
	takesSums bool
}

func (p reductionPass) spans() int { return codegen.CeilDiv(p.Length, p.span) }

// lowerOnGPU chooses the span, adds the kernel, and returns what [reductionPass.writeFold] does.
func (p reductionPass) lowerOnGPU(b *codegen.Builder, x *codegen.Value, results []*codegen.Result) (sums *codegen.Value) {
	if pairs := shortPairsIn(x, p.Grouping, b.Target); pairs != nil {
		return p.lowerPairs(b, x, pairs, results)
	}
	k, threads := b.NewKernel(), b.Target.Threads
	taken := p.writeTakes(k, x)
	byQuads := taken.width > 1
	laneBits := p.laneBits(k, x, byQuads, threads)
	groups := codegen.CeilDiv(p.Outer*p.Inner, threads>>laneBits)
	p.span = p.spanFor(groups, 1<<laneBits, byQuads)
	if p.suitsSharing(1<<laneBits, threads) {
		if p.tryShared(b, k, x, taken, results) {
			return nil
		}
		k.Restart()
		p.writeTakes(k, x)
	}
	sums = p.writeFold(b, k, x, results)

	variant := func(i int) codegen.Variant {
		return codegen.Variant{
			Templates: []*codegen.Template{reduceTemplate, reduceLanesTemplate},
			Threads:   threads,
			Groups:    [3]int{groups, p.spans(), 1},
			Defines:   []codegen.Parameter{codegen.Int("ITEMS", taken.items[i])},
			Sizes: []codegen.Parameter{
				codegen.Int("results", p.Outer*p.Inner),
				codegen.Int("length", p.Length/taken.width),
				codegen.Int("inner", p.Inner),
				codegen.Int("laneBits", laneBits),
				codegen.Int("span", p.span/taken.width),
			},
		}
	}
	p.launchBest(k, len(taken.items), variant)
	return sums
}

// laneBits says how many threads of a workgroup share a result. k has its load, and nothing more.
func (p reductionPass) laneBits(k *codegen.Kernel, x *codegen.Value, byQuads bool, threads int) int {
	// Along memory, a thread takes 8 elements or more, or 16 if they come in quads.
	least, results := 8, p.Outer*p.Inner
	if byQuads && x.Size >= 16*busyGroups*threads {
		least = 16
	}
	// Across it, 32 neighbours take one each. The time of a small input goes on each thread's turns, and so
	// it has fewer neighbours and more lanes.
	const small = 1 << 19
	neighbours := 32
	if x.Size <= small {
		neighbours = 8
	}
	bits := min(codegen.CeilLog(codegen.CeilDiv(p.Length, least)), codegen.CeilLog(threads)-codegen.CeilLog(min(p.Inner, neighbours)))
	// Where much is computed from little, as the distances between all pairs of two sets are, the order of
	// reads hardly counts. Threads then share a result only to keep the GPU busy.
	const manyUses = 16
	if !k.IsShort() && k.LargestRead().Bytes*manyUses <= x.Bytes() {
		bits = min(bits, codegen.CeilLog(codegen.CeilDiv(busyGroups*threads/2, results)))
	}
	return bits
}

// spanFor cuts the axis if so few workgroups would leave the GPU idle, or a thread would add too many terms.
func (p reductionPass) spanFor(groups, lanes int, byQuads bool) int {
	wanted := busyGroups / groups
	// Quads keep enough loads on their way with half the workgroups, which leaves the next pass less to do.
	if byQuads && wanted >= 8 {
		wanted /= 2
	}
	spans := max(min(wanted, p.Length/(32*lanes)), codegen.CeilDiv(p.Length, maxSerial*lanes))
	if spans < 4 && p.Length <= maxSerial*lanes {
		spans = 1
	}
	return roundUp(codegen.CeilDiv(p.Length, spans), 8*lanes)
}

// takes says how a kernel takes its input.
type takes struct {
	// width counts the elements of one take, and items has the takes of a step for each variant.
	width int
	items []int
}

// writeTakes defines take, for quads if that pays.
func (p reductionPass) writeTakes(k *codegen.Kernel, x *codegen.Value) takes {
	if p.tryQuads(k, x) {
		return takes{width: 4, items: k.Items(4, 2, 8)}
	}
	p.writeTake(k, x)
	return takes{width: 1, items: k.Items(8, 4, 16, 1)}
}

// tryQuads defines take for a quad of elements, or reports that this would not pay and leaves the kernel empty.
func (p reductionPass) tryQuads(k *codegen.Kernel, x *codegen.Value) bool {
	// A small input gains nothing from quads, which are four times the code.
	const large = 1 << 18
	if p.Inner > 1 || p.Length%4 != 0 || x.Size < large || p.takesSums {
		return false
	}
	k.QuadLoader("load", x, codegen.Dims{1, p.Outer, p.Length})
	if !k.LargestRead().ByQuads || !k.IsShort() {
		k.Restart()
		return false
	}
	k.Write("fn takeLane(i: u32, j: u32, lane: u32) -> Sum { return lift(load(0u, i, j, lane), 4u * j + lane); }\n")
	k.Write("fn take(i: u32, j: u32, k: u32) -> Sum {\n  return follow(follow(takeLane(i, j, 0u), takeLane(i, j, 1u)), " +
		"follow(takeLane(i, j, 2u), takeLane(i, j, 3u)));\n}\n")
	return true
}

// writeTake defines take for one element.
func (p reductionPass) writeTake(k *codegen.Kernel, x *codegen.Value) {
	k.Loader("load", x, codegen.Dims(p.whole()))
	k.Write("fn take(i: u32, j: u32, k: u32) -> Sum { return lift(load(i, j, k), j); }\n")
}

// writeFold defines the fold's functions. If there are several spans, it leaves the results to a later pass, and
// returns the sums for that to take.
func (p reductionPass) writeFold(b *codegen.Builder, k *codegen.Kernel, x *codegen.Value, results []*codegen.Result) (sums *codegen.Value) {
	code := p.fold.on(p.item)
	if p.takesSums {
		code.lift = "x"
	}
	if p.spans() > 1 {
		sums = b.NewValue(*code.between, p.Outer, p.spans(), p.Inner)
		code.lower, results = "s", []*codegen.Result{codegen.Into(sums)}
	}
	k.Write("alias Sum = $0;\n", code.sum)
	k.Write("fn identity() -> Sum { return $0; }\n", code.identity)
	k.Write("fn combine(a: Sum, b: Sum) -> Sum { return $0; }\n", code.combine)
	k.Write("fn follow(a: Sum, b: Sum) -> Sum { return $0; }\n", code.follow)
	k.Write("fn lift(x: $0, at: u32) -> Sum { return $1; }\n", x.DType.Format().Computed, code.lift)
	p.writeGive(k, code.lower, results)
	return sums
}

func (p reductionPass) launchBest(k *codegen.Kernel, count int, variant func(int) codegen.Variant) {
	shape := p.whole()
	k.LaunchBest(codegen.Variants{Count: count, Variant: variant, Work: ir.Product(shape), Shape: shape, Reorders: p.fold.reorders(p.item)})
}

// writeGive defines give, which stores what a sum s stands for.
func (p reductionPass) writeGive(k *codegen.Kernel, lowered string, results []*codegen.Result) {
	dims := codegen.Dims{p.Outer, p.spans(), p.Inner}
	stores := "store(i, j, k, " + lowered + ");"
	if len(results) == 1 {
		k.Storer("store", results[0].Anchor.DType, results[0], dims)
	} else {
		k.Storer("storeFirst", ir.F32, results[0], dims)
		k.Storer("storeSecond", ir.F32, results[1], dims)
		stores = "storeFirst(i, j, k, s.x); storeSecond(i, j, k, s.y);"
	}
	k.Write("fn give(i: u32, j: u32, k: u32, s: Sum) { $0 }\n", stores)
}
