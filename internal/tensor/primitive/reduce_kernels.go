package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed reduce.wgsl
var reduceText string

var reduceTemplate = &codegen.Template{Name: "reduce", Text: reduceText}

// lowerReduction adds the kernels that fold an axis of x. A statistic has two results, and other folds one.
func lowerReduction(b *codegen.Builder, fold Fold, x *codegen.Value, g Grouping, results ...*codegen.Result) {
	reductionPass{Grouping: g, fold: fold}.lowerAll(b, x, x.DType, results)
}

func roundUp(n, multiple int) int { return codegen.CeilDiv(n, multiple) * multiple }

// reductionPass is one run of reduce.wgsl, which gives a result for each span of the axis.
type reductionPass struct {
	Grouping
	fold           Fold
	laneBits, span int
	// takesSums is set if an earlier pass has made its input, and givesSums if a later one takes its results.
	takesSums, givesSums bool
}

func (p reductionPass) spans() int { return codegen.CeilDiv(p.Length, p.span) }

// lowerAll folds the axis in one pass, or if that would leave the GPU idle, first in spans. item is the
// type of the elements that the first pass takes.
func (p reductionPass) lowerAll(b *codegen.Builder, x *codegen.Value, item ir.DType, results []*codegen.Result) {
	p.divide(b, x)
	if p.spans() == 1 {
		p.lowerAs(b, x, item, results)
		return
	}
	p.givesSums = true
	sums := b.NewValue(*p.fold.on(item).between, p.Outer, p.spans(), p.Inner)
	p.lowerAs(b, x, item, []*codegen.Result{codegen.Into(sums)})
	reductionPass{Grouping: Grouping{p.Outer, p.spans(), p.Inner}, fold: p.fold, takesSums: true}.lowerAll(b, sums, item, results)
}

// divide shares the axis out among threads and workgroups.
func (p *reductionPass) divide(b *codegen.Builder, x *codegen.Value) {
	if b.Target.IsCPU() {
		p.span = p.cpuSpan()
		return
	}
	// Along memory, a thread takes 8 elements or more, or 16 if they come in quads. Across it, 32
	// neighbours take one each.
	least, threadBits, results := 8, codegen.CeilLog(b.Target.Threads), p.Outer*p.Inner
	probe := b.NewKernel()
	byQuads := p.writeLoad(probe, x, b.Target)
	if byQuads && results*p.Length >= 16*busyGroups*b.Target.Threads {
		least = 16
	}
	p.laneBits = min(codegen.CeilLog(codegen.CeilDiv(p.Length, least)), threadBits-min(codegen.CeilLog(p.Inner), 5))
	// Where much is computed from little, as the distances between all pairs of two sets are, the order of
	// reads hardly counts. Threads then share a result only to keep the GPU busy.
	const manyUses = 16
	if !probe.IsShort() && probe.LargestRead().Bytes*manyUses <= x.Bytes() {
		p.laneBits = min(p.laneBits, codegen.CeilLog(codegen.CeilDiv(busyGroups*b.Target.Threads/2, results)))
	}
	lanes := 1 << p.laneBits
	groups := codegen.CeilDiv(results, b.Target.Threads/lanes)
	spans := max(min(busyGroups/groups, p.Length/(32*lanes)), codegen.CeilDiv(p.Length, maxSerial*lanes))
	if spans < 4 && p.Length <= maxSerial*lanes {
		spans = 1
	}
	p.span = roundUp(codegen.CeilDiv(p.Length, spans), 8*lanes)
}

// writeLoad defines load: by quads, if it reports so.
func (p reductionPass) writeLoad(k *codegen.Kernel, x *codegen.Value, target *codegen.Target) (byQuads bool) {
	// A small input gains nothing from quads, which are four times the code.
	const large = 1 << 18
	if p.Inner == 1 && p.Length%4 == 0 && x.Size >= large && !p.takesSums && !target.IsCPU() {
		k.QuadLoader("load", x, codegen.Dims{1, p.Outer, p.Length})
		if k.LargestRead().ByQuads && k.IsShort() {
			return true
		}
		k.Restart()
	}
	k.Loader("load", x, codegen.Dims{p.Outer, p.Length, p.Inner})
	return false
}

func (p reductionPass) lower(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	p.lowerAs(b, x, x.DType, []*codegen.Result{result})
}

func (p reductionPass) lowerAs(b *codegen.Builder, x *codegen.Value, item ir.DType, results []*codegen.Result) {
	k, code := b.NewKernel(), p.fold.on(item)
	if p.takesSums {
		code.lift = "x"
	}
	if p.givesSums {
		code.lower = "s"
	}
	width, items := 1, []int{8, 4, 16, 1}
	if p.writeLoad(k, x, b.Target) {
		width, items = 4, []int{4, 2, 8}
		k.Write("fn takeLane(i: u32, j: u32, lane: u32) -> Sum { return lift(load(0u, i, j, lane), 4u * j + lane); }\n")
		k.Write("fn take(i: u32, j: u32, k: u32) -> Sum {\n  return combine(combine(takeLane(i, j, 0u), takeLane(i, j, 1u)), " +
			"combine(takeLane(i, j, 2u), takeLane(i, j, 3u)));\n}\n")
	} else {
		k.Write("fn take(i: u32, j: u32, k: u32) -> Sum { return lift(load(i, j, k), j); }\n")
	}
	if b.Target.IsCPU() {
		items = []int{4, 2, 8}
	}
	items = k.Items(items...)
	k.Write("alias Sum = $0;\n", code.sum)
	k.Write("fn identity() -> Sum { return $0; }\n", code.identity)
	k.Write("fn combine(a: Sum, b: Sum) -> Sum { return $0; }\n", code.combine)
	k.Write("fn lift(x: $0, at: u32) -> Sum { return $1; }\n", x.DType.Format().Computed, code.lift)
	p.writeGive(k, code.lower, results)

	threads := b.Target.Threads
	variant := func(i int) codegen.Variant {
		return codegen.Variant{
			Templates: []*codegen.Template{reduceTemplate},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(p.Outer*p.Inner, threads>>p.laneBits), p.spans(), 1},
			Defines:   []codegen.Parameter{codegen.Int("ITEMS", items[i])},
			Sizes: []codegen.Parameter{
				codegen.Int("results", p.Outer*p.Inner),
				codegen.Int("length", p.Length/width),
				codegen.Int("inner", p.Inner),
				codegen.Int("laneBits", p.laneBits),
				codegen.Int("span", p.span/width),
			},
		}
	}
	if target := b.Target; target.IsCPU() {
		variant = func(i int) codegen.Variant { return p.onCPU(items[i], target.CPUThreads) }
	}
	k.LaunchBest(codegen.Variants{Count: len(items), Variant: variant, Work: x.Size, Shape: p.whole(), Reorders: p.fold.reorders(item)})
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
