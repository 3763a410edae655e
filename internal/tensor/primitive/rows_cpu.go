package primitive

import (
	_ "embed"
	"strings"

	"example.com/weft/internal/tensor/codegen"
)

var (
	//go:embed rows_cpu.wgsl
	cpuRowsText     string
	cpuRowsTemplate = &codegen.Template{Name: "rows on CPU", Text: cpuRowsText}
)

// rowsOnCPU runs a template of rows.wgsl with loops in place of its unrolled code, since a thread has far more items.
func rowsOnCPU(template *codegen.Template, g Grouping, longest int, defines, sizes []codegen.Parameter) codegen.Variant {
	looped := &codegen.Template{
		Name: template.Name + " on CPU",
		Text: strings.ReplaceAll(template.Text, "i < ITEMS; i++) { // unroll", "i < min(given.items, ITEMS); i++) {"),
	}
	if strings.Contains(looped.Text, "// unroll") {
		panic("primitive: " + template.Name + " has a loop over its items that is worded unlike the others")
	}
	share := codegen.CeilDiv(4*codegen.CPUGrain, g.Length)
	return codegen.Variant{
		Templates: []*codegen.Template{looped, cpuRowsTemplate},
		Threads:   codegen.CPULanes,
		Groups:    [3]int{codegen.CeilDiv(g.Outer, share), 1, 1},
		Defines:   append(defines, codegen.Int("ITEMS", longest/codegen.CPULanes)),
		Sizes: append(sizes,
			codegen.Int("rows", g.Outer),
			codegen.Int("length", g.Length),
			codegen.Int("items", codegen.CeilDiv(g.Length, codegen.CPULanes)),
			codegen.Int("share", share),
		),
	}
}
