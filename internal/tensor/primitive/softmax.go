package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed softmax.wgsl
var softmaxText string

var softmaxTemplate = &codegen.Template{Name: "softmax", Text: softmaxText}

type softmax struct{ Grouping }

// Softmax makes f32 elements positive, with a sum of 1 along the middle axis of a grouping.
func Softmax(x *ir.Node, g Grouping) *ir.Node { return newComposite(&softmax{g}, x.Type, x) }

func (*softmax) Name() string { return "softmax" }

func (p *softmax) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x := Reshape(inputs[0], p.whole())
	raised := Exp.Of(Pinned.Of(Sub.Of(x, Max.keeping(StopGradient(x), p.Grouping))))
	return Reshape(Div.Of(raised, Sum.keeping(raised, p.Grouping)), t.Shape)
}

// Gradient works from the result, where the definition's would compute that again.
func (p *softmax) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	y, g := Reshape(n, p.whole()), Reshape(of[0], p.whole())
	return Reshape(times.Of(Sub.Of(g, Sum.keeping(times.Of(g, y), p.Grouping)), y), n.Shape)
}

func (p *softmax) Vectorize(_ *ir.Node, s Samples) *ir.Node {
	return Softmax(s.Input(0), s.Grouping(p.Grouping))
}

func (p *softmax) Fusion(_ *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	return rowFusion(p.Grouping, target)
}

func (p *softmax) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerRows(b, softmaxTemplate, v.Inputs[0], p.Grouping, results[0])
}
