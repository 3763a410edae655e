package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

var (
	//go:embed attention_cpu.wgsl
	cpuAttentionText     string
	cpuAttentionTemplate = &codegen.Template{Name: "attention on CPU", Text: cpuAttentionText}
)

func (p *attentionPass) suitsCPU(target *codegen.Target) bool {
	_, depth := p.q.Rows()
	return target.IsCPU() && max(depth, p.width) <= maxAttentionWidth
}

func (p *attentionPass) lowerOnCPU(b *codegen.Builder, out, statistics *codegen.Result) {
	k := b.NewKernel()
	_, queries, depth := p.q.Matrices()
	k.Loader("loadQuery", p.q, codegen.Dims{p.batch, p.rows, depth})
	k.Loader("loadKey", p.k, codegen.Dims{p.batch, p.columns, depth})
	k.Loader("loadValue", p.summed, codegen.Dims{p.batch, p.columns, p.width})
	p.writeMask(k)
	k.Storer("store", ir.F32, out, codegen.Dims{p.batch, p.rows, p.width})
	k.Storer("storeStatistic", ir.F32, statistics, codegen.Dims{p.batch, p.rows, 2})
	rows, together := 4, 2
	if p.rows <= 2*codegen.CPULanes {
		rows, together = 1, 4
	}
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{cpuAttentionTemplate},
		Threads:   codegen.CPULanes,
		Groups:    [3]int{codegen.CeilDiv(p.rows, rows*codegen.CPULanes), p.batch, 1},
		Defines: append(p.maskFlags(),
			codegen.Int("ROWS", rows), codegen.Int("TOGETHER", together), codegen.Int("MOST_WIDTH", maxAttentionWidth)),
		Sizes: []codegen.Parameter{
			codegen.Int("rows", p.rows), codegen.Int("depth", depth), codegen.Int("width", p.width),
			codegen.Int("queries", queries), codegen.Int("keys", p.columns), codegen.Int("lag", p.lag()),
			codegen.Float("unchosen", p.unchosen), codegen.Float("blind", p.blind),
		},
	})
}
