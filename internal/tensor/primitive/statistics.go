package primitive

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// statistic finds two numbers about each run of f32 elements, of which the second rests on the first, in
// one pass. Its results have three axes, so that they broadcast against the grouping.
type statistic struct {
	Grouping
	fold Fold
}

func (p *statistic) of(x *ir.Node) []*ir.Node {
	t := ir.TypeOf(ir.F32, p.folded())
	if x.Size == 0 {
		return ir.List(Full(t.Shape, 0, ir.F32), Full(t.Shape, 0, ir.F32))
	}
	return newTuple(p, []ir.Type{t, t}, Reshape(x, p.whole()))
}

// Exponentials returns the greatest element, made finite, and the sum of the exponentials of the elements
// less that. The first is a constant for derivatives.
func Exponentials(x *ir.Node, g Grouping) (top, sum *ir.Node) {
	results := (&statistic{g, exponentials}).of(x)
	return StopGradient(results[0]), results[1]
}

// Deviations returns the elements less their mean, with the grouping's three axes, and the sum of their squares.
func Deviations(x *ir.Node, g Grouping) (deviations, squares *ir.Node) {
	x = Reshape(x, g.whole())
	// Measured from the first value, a large offset leaves no rounding error in the mean.
	x = Below(x, Part(StopGradient(x), 1, 0, min(g.Length, 1)))
	results := (&statistic{g, moments}).of(x)
	return Below(x, results[0]), results[1]
}

// Below is x - top, which no compiler may merge with what follows: large inputs would then round away
// the small difference.
func Below(x, top *ir.Node) *ir.Node { return Pinned.Of(Sub.Of(x, top)) }

func (p *statistic) Name() string { return p.fold.name() }

func (p *statistic) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	x, first := n.Inputs[0], n.Op.(*ir.Tuple).Results[0]
	if p.fold == exponentials {
		return times.Of(of[1], Exp.Of(Below(x, StopGradient(first))))
	}
	gradient := Full(x.Shape, 0, ir.F32)
	if of[0] != nil {
		gradient = BroadcastTo(Div.Of(of[0], Int(p.Length)), x.Shape)
	}
	if of[1] != nil {
		gradient = Add.Of(gradient, times.Of(Add.Of(of[1], of[1]), Below(x, first)))
	}
	return gradient
}

func (p *statistic) VectorizeAll(n *ir.Node, s Samples) []*ir.Node {
	results := slices.Clone((&statistic{s.Grouping(p.Grouping), p.fold}).of(s.Input(0)))
	for i, result := range results {
		results[i] = Reshape(result, s.Shape(n.Shape))
	}
	return results
}

func (*statistic) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: codegen.MaxCost, Inputs: codegen.Moved, Bindings: 1}, true
}

func (p *statistic) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerReduction(b, p.fold, v.Inputs[0], p.Grouping, results...)
}
