package primitive

import "example.com/weft/internal/tensor/ir"

type logSoftmax struct{ Grouping }

// LogSoftmax is the logarithm of [Softmax], without its underflow.
func LogSoftmax(x *ir.Node, g Grouping) *ir.Node { return newComposite(&logSoftmax{g}, x.Type, x) }

func (*logSoftmax) Name() string { return "logSoftmax" }

func (p *logSoftmax) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x := Reshape(inputs[0], p.whole())
	shifted := Pinned.Of(Sub.Of(x, Max.keeping(StopGradient(x), p.Grouping)))
	return Reshape(Sub.Of(shifted, Log.Of(Sum.keeping(Exp.Of(shifted), p.Grouping))), t.Shape)
}

// Gradient works from the result, where the definition's would compute that again.
func (p *logSoftmax) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	y, g := Reshape(n, p.whole()), Reshape(of[0], p.whole())
	return Reshape(Sub.Of(g, times.Of(Sum.keeping(g, p.Grouping), Exp.Of(y))), n.Shape)
}

func (p *logSoftmax) Vectorize(_ *ir.Node, s Samples) *ir.Node {
	return LogSoftmax(s.Input(0), s.Grouping(p.Grouping))
}
