package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// reduction folds the middle axis of a grouping. Its node has any shape with the right size.
type reduction struct {
	Grouping
	fold Fold
	// exact has the input computed once and kept. The gradient of a maximum compares the input with
	// the result, and the same operations may round differently in another kernel.
	exact bool
}

// Over folds some axes of x, where nil means all.
func (f Fold) Over(x *ir.Node, axes []int, keepDims bool) *ir.Node {
	return f.along(Grouped(x, axes, keepDims))
}

// Grouped brings some axes of x together, where nil means all. It also returns the shape that folding them leaves.
func Grouped(x *ir.Node, axes []int, keepDims bool) (grouped *ir.Node, g Grouping, shape []int) {
	chosen := x.Axes(axes)
	shape = make([]int, 0, len(x.Shape))
	for axis, size := range x.Shape {
		if !chosen[axis] {
			shape = append(shape, size)
		} else if keepDims {
			shape = append(shape, 1)
		}
	}
	order, grouping := Group(x.Shape, chosen)
	if order != nil {
		x = Transpose(x, order)
	}
	return x, grouping, shape
}

// Group sees the chosen axes of a shape as one. If they are apart, order says how to bring them together.
func Group(shape []int, chosen []bool) (order []int, g Grouping) {
	// The axes after the last chosen one stay innermost, so that memory is still read in order.
	end := len(shape)
	for end > 0 && !chosen[end-1] {
		end--
	}
	g = Grouping{Outer: 1, Length: 1, Inner: ir.Product(shape[end:])}
	apart := false
	for axis, size := range shape[:end] {
		if chosen[axis] {
			g.Length *= size
		} else {
			g.Outer *= size
			apart = apart || axis > 0 && chosen[axis-1]
		}
	}
	if !apart {
		return nil, g
	}
	var outer, middle, inner []int
	for axis := range shape {
		switch {
		case chosen[axis]:
			middle = append(middle, axis)
		case axis < end:
			outer = append(outer, axis)
		default:
			inner = append(inner, axis)
		}
	}
	return ir.Join(outer, middle, inner), g
}

func (f Fold) along(x *ir.Node, g Grouping, shape []int) *ir.Node {
	t, op := ir.TypeOf(x.DType, shape), &reduction{Grouping: g, fold: f}
	switch {
	case g.Length == 0 && f == Sum:
		return Full(shape, 0, x.DType)
	case g.Length == 0 && f == Product:
		return Full(shape, 1, x.DType)
	case g.Length == 0:
		ir.Refuse("an axis without elements has no maximum or minimum")
	case g.Length == 1 && (f == Sum || f == Product):
		return Reshape(x, shape)
	case f == ArgMax:
		t.DType = ir.I32
	case f == Max:
		op.exact = x.Traced()
	}
	return op.of(x, t)
}

func (p *reduction) of(x *ir.Node, t ir.Type) *ir.Node {
	if p.fold == Product {
		return newComposite(product{p}, t, x)
	}
	if p.fold == Sum {
		if pairs := asPairs(x, p.Grouping, t.Shape); pairs != nil {
			return pairs
		}
	}
	return newLaunched(differentiableReduction{p}, t, x)
}

// keeping folds x, and gives the result three axes so that it broadcasts against the grouping.
func (f Fold) keeping(x *ir.Node, g Grouping) *ir.Node { return f.along(x, g, g.folded()) }

func (p *reduction) Name() string { return p.fold.name() }

func (p *reduction) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Bool(p.exact)
}

func (p *reduction) Vectorize(n *ir.Node, s Samples) *ir.Node {
	batched := &reduction{Grouping: s.Grouping(p.Grouping), fold: p.fold, exact: p.exact}
	return batched.of(s.Input(0), s.Type(n))
}

// differentiableReduction is any but a product.
type differentiableReduction struct{ *reduction }

func (p differentiableReduction) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	x, g := n.Inputs[0], Reshape(of[0], p.folded())
	switch p.fold {
	case Sum:
		return Reshape(BroadcastTo(g, p.whole()), x.Shape)
	case Max:
		// Ties share the gradient.
		hit := Equal.Of(Reshape(x, p.whole()), Reshape(n, p.folded()))
		ties := Sum.keeping(Cast(hit, ir.I32), p.Grouping)
		return Reshape(Where.Of(hit, Div.Of(g, ties), Int(0)), x.Shape)
	}
	panic("primitive: " + p.Name() + " has no gradient")
}

func (p differentiableReduction) Fusion(v *codegen.Value, target *codegen.Target) (codegen.Fusion, bool) {
	fusion, _ := p.reduction.Fusion(v, target)
	return fusion, !p.isShort() || shortPairsIn(v.Inputs[0], p.Grouping, target) != nil
}

func (p differentiableReduction) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	return newFused(shortFold{p}, t, inputs[0])
}

// product has its derivatives from a definition that never divides, so they are right at 0 too.
type product struct{ *reduction }

func (p product) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x := Reshape(inputs[0], p.whole())
	for x.Shape[1] > 1 {
		half := codegen.CeilDiv(x.Shape[1], 2)
		second := Shear{Axis: 1, Size: half, Step: 1, Offset: half, Fill: 1}
		x = Mul.Of(Part(x, 1, 0, half), second.Of(x))
	}
	return Reshape(x, t.Shape)
}

func (p *reduction) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: codegen.MaxCost, After: codegen.MaxCost, Inputs: codegen.Moved, Exact: p.exact}, true
}

func (p *reduction) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	lowerReduction(b, p.fold, v.Inputs[0], p.Grouping, results[0])
}
