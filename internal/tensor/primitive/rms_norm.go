package primitive

import (
	_ "embed"
	"math"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed rms_norm.wgsl
var rmsNormText string

var rmsNormTemplate = &codegen.Template{Name: "rmsNorm", Text: rmsNormText}

// rmsNorm measures its elements in a unit: the greatest of their sizes and the root of epsilon. So
// no square overflows, and none that matters underflows.
type rmsNorm struct {
	Grouping
	rootOfEpsilon float64
}

// RMSNorm gives f32 elements a mean square of 1 along the middle axis of a grouping.
func RMSNorm(x *ir.Node, g Grouping, epsilon float64) *ir.Node {
	return newComposite(&rmsNorm{g, math.Sqrt(epsilon)}, x.Type, x)
}

func (*rmsNorm) Name() string { return "rmsNorm" }

func (p *rmsNorm) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Float(p.rootOfEpsilon)
}

func (p *rmsNorm) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x, root := Reshape(inputs[0], p.whole()), ir.Number(p.rootOfEpsilon)
	unit := Maximum.Of(Max.keeping(Abs.Of(StopGradient(x)), p.Grouping), root)
	scaled := Pinned.Of(Div.Of(x, unit))
	meanSquare := Add.Of(Div.Of(Sum.keeping(Square(scaled), p.Grouping), Int(p.Length)), Square(Div.Of(root, unit)))
	return Reshape(Div.Of(scaled, Sqrt.Of(meanSquare)), t.Shape)
}

func (p *rmsNorm) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return newComposite(&rmsNorm{s.Grouping(p.Grouping), p.rootOfEpsilon}, s.Type(n), s.Input(0))
}

func (p *rmsNorm) Fusion(_ *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	return rowFusion(p.Grouping, target)
}

func (p *rmsNorm) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerRows(b, rmsNormTemplate, v.Inputs[0], p.Grouping, results[0], nil, codegen.Float("rootOfEpsilon", p.rootOfEpsilon))
}
