package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
)

// Softmax and the norms hold a row in the registers of some threads, its lanes.

var (
	//go:embed rows.wgsl
	rowsText     string
	rowsTemplate = &codegen.Template{Name: "rows", Text: rowsText}
	//go:embed lanes.wgsl
	lanesText     string
	lanesTemplate = &codegen.Template{Name: "lanes", Text: lanesText}
	//go:embed lanes_subgroups.wgsl
	subgroupLanesText     string
	subgroupLanesTemplate = &codegen.Template{Name: "subgroup lanes", Text: subgroupLanesText, Extension: "subgroups"}
)

// maxRowItems is the most elements of a row that a thread holds.
const maxRowItems = 16

func rowFusion(g Grouping, target *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: 48, After: 48, Inputs: codegen.Moved}, g.Inner == 1 && g.Length <= maxRowItems*target.Threads
}

// lowerRows runs a template on each row. It is given defines and sizes beside the usual ones.
func lowerRows(b *codegen.Builder, template *codegen.Template, x *codegen.Value, g Grouping, result *codegen.Result,
	defines []codegen.Parameter, sizes ...codegen.Parameter,
) {
	k, dims, threads := b.NewKernel(), codegen.Dims{1, g.Outer, g.Length}, b.Target.Threads
	k.Loader("load", x, dims)
	k.Storer("store", x.DType, result, dims)
	if b.Target.IsCPU() {
		k.Launch(rowsOnCPU(template, g, maxRowItems*threads, defines, sizes))
		return
	}
	items := 4
	if g.Length > items*threads {
		items = maxRowItems
	}
	laneBits := codegen.CeilLog(codegen.CeilDiv(g.Length, items))
	lanes := []*codegen.Template{lanesTemplate}
	if b.Target.Subgroups && 1<<laneBits == threads {
		lanes = []*codegen.Template{subgroupLanesTemplate, lanesTemplate}
	}
	sizes = append(sizes, codegen.Int("rows", g.Outer), codegen.Int("length", g.Length), codegen.Int("laneBits", laneBits))
	defines = append(defines, codegen.Int("ITEMS", items))
	variant := func(i int) codegen.Variant {
		return codegen.Variant{
			Templates: []*codegen.Template{template, rowsTemplate, lanes[i]},
			Threads:   threads,
			Groups:    [3]int{codegen.CeilDiv(g.Outer, threads>>laneBits), 1, 1},
			Defines:   defines,
			Sizes:     sizes,
		}
	}
	k.LaunchBest(codegen.Variants{Count: len(lanes), Variant: variant, Work: x.Size, Shape: g.whole(), Reorders: true})
}
