package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed sort_cpu.wgsl
	cpuSortText     string
	cpuSortTemplate = &codegen.Template{Name: "sort on CPU", Text: cpuSortText}
)

// sortsOnCPU is false for rows too short to repay counting 256 digits.
func sortsOnCPU(x *codegen.Value, target *codegen.Target) bool {
	const shortest = 32
	_, length := x.Rows()
	return target.IsCPU() && length >= shortest && x.As(ir.KeyAndPlace).Bytes() <= target.MaxBytes
}

func (p Sorting) lowerOnCPU(b *codegen.Builder, x *codegen.Value, values, places *codegen.Result) {
	rows, length := x.Rows()
	k := p.kernelOn(b, x)
	k.Workspace("even", b.NewValue(ir.KeyAndPlace, rows, length))
	k.Workspace("odd", b.NewValue(ir.KeyAndPlace, rows, length))
	k.Storer("store", x.DType, values, rowDims(x))
	k.Storer("storeOrigin", ir.I32, places, rowDims(x))
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{cpuSortTemplate},
		Threads:   1,
		Groups:    [3]int{rows, 1, 1},
		Sizes:     []codegen.Parameter{codegen.Int("length", length)},
	})
}
