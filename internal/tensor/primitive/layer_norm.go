package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed layer_norm.wgsl
var layerNormText string

var layerNormTemplate = &codegen.Template{Name: "layerNorm", Text: layerNormText}

type layerNorm struct {
	Grouping
	epsilon float64
}

// LayerNorm gives f32 elements a mean of 0 and a variance of 1 along the middle axis of a grouping.
func LayerNorm(x *ir.Node, g Grouping, epsilon float64) *ir.Node {
	return newComposite(&layerNorm{g, epsilon}, x.Type, x)
}

func (*layerNorm) Name() string { return "layerNorm" }

func (p *layerNorm) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Float(p.epsilon)
}

func (p *layerNorm) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	deviations, squares := Deviations(inputs[0], p.Grouping)
	spread := Sqrt.Of(Add.Of(Div.Of(squares, Int(p.Length)), ir.Number(p.epsilon)))
	return Reshape(Mul.Of(deviations, Div.Of(Int(1), spread)), t.Shape)
}

func (p *layerNorm) Vectorize(_ *ir.Node, s Samples) *ir.Node {
	return LayerNorm(s.Input(0), s.Grouping(p.Grouping), p.epsilon)
}

func (p *layerNorm) Fusion(_ *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	return rowFusion(p.Grouping, target)
}

func (p *layerNorm) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerRows(b, layerNormTemplate, v.Inputs[0], p.Grouping, results[0], nil, codegen.Float("epsilon", p.epsilon))
}
