package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

var (
	//go:embed reduce_along_cpu.wgsl
	reduceAlongText     string
	reduceAlongTemplate = &codegen.Template{Name: "reduce along on CPU", Text: reduceAlongText}
	//go:embed reduce_across_cpu.wgsl
	reduceAcrossText     string
	reduceAcrossTemplate = &codegen.Template{Name: "reduce across on CPU", Text: reduceAcrossText}
)

// lowerOnCPU is [reductionPass.lowerOnGPU] for the CPU device.
func (p reductionPass) lowerOnCPU(b *codegen.Builder, x *codegen.Value, results []*codegen.Result) (sums *codegen.Value) {
	k, threads := b.NewKernel(), b.Target.CPUThreads
	p.span = p.cpuSpan()
	p.writeTake(k, x)
	items := k.Items(4, 2, 8)
	sums = p.writeFold(b, k, x, results)
	p.launchBest(k, len(items), func(i int) codegen.Variant { return p.onCPU(items[i], threads) })
	return sums
}

// goesAlong reports whether the CPU device's threads are neighbours along the axis.
func (p reductionPass) goesAlong() bool {
	const shortest = 16
	return p.Inner == 1 && (p.Length >= shortest || p.Outer < codegen.CPULanes)
}

// cpuSpan splits the axis only where a sum in order would lose too many digits.
func (p reductionPass) cpuSpan() int {
	longest := maxSerial
	if p.goesAlong() {
		longest *= 4 * codegen.CPULanes
	}
	return roundUp(codegen.CeilDiv(p.Length, codegen.CeilDiv(p.Length, longest)), 16)
}

// onCPU is the variant in which a thread takes so many items at a time.
func (p reductionPass) onCPU(items, threads int) codegen.Variant {
	const mostSums, leastSums = 2048, 128
	v := codegen.Variant{Threads: codegen.CPULanes, Defines: []codegen.Parameter{codegen.Int("ITEMS", items)}}
	share := codegen.CeilDiv(codegen.CPUGrain, p.span)
	if p.goesAlong() {
		v.Templates = []*codegen.Template{reduceAlongTemplate}
		v.Groups = [3]int{codegen.CeilDiv(p.Outer, share), p.spans(), 1}
	} else {
		byRows := p.Inner >= codegen.CPULanes
		v.Templates = []*codegen.Template{reduceAcrossTemplate}
		v.Defines = append(v.Defines, codegen.Int("MOST_SUMS", mostSums), codegen.Flag("BY_ROWS", byRows))
		if byRows {
			// Whole rows are read the fastest, so they are cut only to keep the threads busy.
			pieces := max(codegen.CeilDiv(p.Inner, mostSums), min(threads/(p.Outer*p.spans()), p.Inner/leastSums))
			share = roundUp(codegen.CeilDiv(p.Inner, pieces), codegen.CPULanes)
			v.Groups = [3]int{codegen.CeilDiv(p.Inner, share), p.spans(), p.Outer}
		} else {
			share = roundUp(share, codegen.CPULanes)
			v.Groups = [3]int{codegen.CeilDiv(p.Outer*p.Inner, share), p.spans(), 1}
		}
	}
	v.Sizes = []codegen.Parameter{
		codegen.Int("outer", p.Outer),
		codegen.Int("length", p.Length),
		codegen.Int("inner", p.Inner),
		codegen.Int("span", p.span),
		codegen.Int("share", share),
	}
	return v
}
