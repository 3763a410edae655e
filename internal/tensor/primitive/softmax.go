package primitive

import (
	_ "embed"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

//go:embed softmax.wgsl
var softmaxText string

var softmaxTemplate = &codegen.Template{Name: "softmax", Text: softmaxText}

type softmax struct {
	Grouping
	logarithm bool
}

// Softmax makes f32 elements positive, with a sum of 1 along the middle axis of a grouping.
func Softmax(x *ir.Node, g Grouping) *ir.Node { return newComposite(&softmax{Grouping: g}, x.Type, x) }

// LogSoftmax is the logarithm of [Softmax], without its underflow.
func LogSoftmax(x *ir.Node, g Grouping) *ir.Node {
	return newComposite(&softmax{Grouping: g, logarithm: true}, x.Type, x)
}

func (p *softmax) Name() string {
	if p.logarithm {
		return "logSoftmax"
	}
	return "softmax"
}

func (p *softmax) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x := Reshape(inputs[0], p.whole())
	top, sum := Exponentials(x, p.Grouping)
	if p.logarithm {
		return Reshape(Sub.Of(Below(x, top), Log.Of(sum)), t.Shape)
	}
	return Reshape(Div.Of(Exp.Of(Below(x, top)), sum), t.Shape)
}

// Gradient works from the result, where the definition's would compute that again.
func (p *softmax) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	y, g := Reshape(n, p.whole()), Reshape(of[0], p.whole())
	if p.logarithm {
		return Reshape(Sub.Of(g, times.Of(Sum.keeping(g, p.Grouping), Exp.Of(y))), n.Shape)
	}
	return Reshape(times.Of(Sub.Of(g, Sum.keeping(times.Of(g, y), p.Grouping)), y), n.Shape)
}

func (p *softmax) Vectorize(n *ir.Node, s Samples) *ir.Node {
	return newComposite(&softmax{s.Grouping(p.Grouping), p.logarithm}, s.Type(n), s.Input(0))
}

func (p *softmax) Fusion(_ *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	return rowFusion(p.Grouping, target)
}

func (p *softmax) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerRows(b, softmaxTemplate, v.Inputs[0], p.Grouping, results[0], []codegen.Parameter{codegen.Flag("LOGARITHM", p.logarithm)})
}
