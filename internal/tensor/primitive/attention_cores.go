package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed attention_cores.wgsl
var attentionCoresText string

var attentionCoresTemplate = &codegen.Template{Name: "attention on tensor cores", Text: attentionCoresText, Extension: coreExtensions}

// A workgroup of attention_cores.wgsl has this many subgroups, and takes this many keys at a time.
const attentionSubgroups, attentionKeys = 4, 32

// suitsCores needs q to be f16 values times a number, since the cores must have those values as they were.
func (p *attentionPass) suitsCores(target *codegen.Target) bool {
	const widest, leastRows = 128, 16
	side, threads := target.MatrixSide, attentionSubgroups*target.Lanes
	if !p.halves || side == 0 || p.q.Op != Mul || len(p.q.Inputs) != 2 || p.q.Inputs[1].Constant == nil {
		return false
	}
	_, depth := p.q.Rows()
	octets := threads*(attentionKeys/4+1) + attentionKeys*(depth/8+p.width/8+2)
	fits := side%8 == 0 && attentionKeys%side == 0 && target.Lanes%side == 0 && threads <= target.Threads && 16*octets <= target.WorkgroupBytes
	return fits && p.parts() == 1 && p.rows >= leastRows && depth%side == 0 && p.width%side == 0 && max(depth, p.width) <= widest
}

func (p *attentionPass) lowerOnCores(b *codegen.Builder, out, statistics *codegen.Result) {
	k, side, threads := b.NewKernel(), b.Target.MatrixSide, attentionSubgroups*b.Target.Lanes
	_, queries, depth := p.q.Matrices()
	k.Loader("loadScaled", p.q, codegen.Dims{p.batch, p.rows, depth})
	k.Loader("loadScale", p.q.Inputs[1], codegen.Dims{1, 1, 1})
	k.OctetLoader("loadKey", p.k, codegen.Dims{p.batch, p.columns, depth}, false)
	k.OctetLoader("loadValue", p.summed, codegen.Dims{p.batch, p.columns, p.width}, false)
	p.writeMask(k)
	k.QuadStorer("store", out, codegen.Dims{p.batch, p.rows, p.width})
	k.Storer("storeStatistic", ir.F32, statistics, codegen.Dims{p.batch, p.rows, 2})
	k.Launch(codegen.Variant{
		Templates: []*codegen.Template{attentionCoresTemplate},
		Threads:   threads,
		Groups:    [3]int{p.batch, codegen.CeilDiv(p.rows, threads), 1},
		Defines: []codegen.Parameter{
			codegen.Int("SIDE", side),
			codegen.Int("LANES", b.Target.Lanes),
			codegen.Int("KEYS", attentionKeys),
			codegen.Int("OF_ROWS", b.Target.Lanes/side),
			codegen.Int("OF_KEYS", attentionKeys/side),
			codegen.Int("OF_DEPTH", depth/side),
			codegen.Int("OF_WIDTH", p.width/side),
			codegen.Int("KEY_FETCHES", codegen.CeilDiv(attentionKeys*depth/8, threads)),
			codegen.Int("VALUE_FETCHES", codegen.CeilDiv(attentionKeys*p.width/8, threads)),
			codegen.Flag("CAUSAL", p.causal),
			codegen.Flag("MASK_CHOOSES", p.mask != nil && p.mask.DType == ir.Bool),
			codegen.Flag("MASK_ADDS", p.mask != nil && p.mask.DType != ir.Bool),
		},
		Sizes: []codegen.Parameter{
			codegen.Int("rows", p.rows), codegen.Int("queries", queries), codegen.Int("keys", p.columns), codegen.Float("blind", p.blind),
		},
	})
}
