package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

var (
	//go:embed scan_cpu.wgsl
	cpuScanText     string
	cpuScanTemplate = &codegen.Template{Name: "scan on CPU", Text: cpuScanText}
)

func (p Scan) lowerOnCPU(b *codegen.Builder, x *codegen.Value, result *codegen.Result) {
	// Four vectors are a line of the cache.
	threads := 4 * codegen.CPULanes
	if p.Inner == 1 {
		threads = 1
	}
	k := b.NewKernel()
	k.Alias("Sum", x.DType)
	k.Loader("load", x, codegen.Dims(p.whole()))
	k.Storer("store", x.DType, result, codegen.Dims(p.whole()))
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{cpuScanTemplate},
		Threads:   threads,
		Groups:    [3]int{codegen.CeilDiv(p.Inner, threads), p.Outer, 1},
		Defines:   p.defines(b),
		Sizes:     []codegen.Parameter{codegen.Int("length", p.Length), codegen.Int("inner", p.Inner)},
	})
}
