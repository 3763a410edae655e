package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

type take struct{ fill float64 }

// Take reads x at flat indices. One outside x gives fill.
func Take(x, indices *ir.Node, fill float64) *ir.Node {
	if x.Size == 0 {
		return Full(indices.Shape, fill, x.DType)
	}
	return newFused(take{fill}, indices.As(x.DType), x, indices)
}

// FlatIndices turns places along an axis of a shape into flat indices, or into -1 if they are outside.
// Negative places count from the end. base is the flat index of place 0.
func FlatIndices(places, base *ir.Node, shape []int, axis int) *ir.Node {
	size := Int(shape[axis])
	if places.DType == ir.I32 {
		places = Where.Of(Less.Of(places, Int(0)), Add.Of(places, size), places)
	}
	flat := Add.Of(Mul.Of(Cast(places, ir.I32), Int(ir.Product(shape[axis+1:]))), base)
	return Where.Of(Less.Of(Cast(places, ir.U32), size), flat, Int(-1))
}

// IndicesAlong is FlatIndices for places that have an element for each one that they pick.
func IndicesAlong(places *ir.Node, shape []int, axis int) *ir.Node {
	return FlatIndices(places, Part(Counting(shape...), axis, 0, min(shape[axis], 1)), shape, axis)
}

func (take) Name() string                       { return "take" }
func (p take) AppendParameters(k ir.Key) ir.Key { return k.Float(p.fill) }

// The indices are integers, so only x is ever asked for.
func (take) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Scatter(of[0], n.Inputs[1], n.Inputs[0].Shape)
}

func (p take) Vectorize(n *ir.Node, s Samples) *ir.Node {
	if !s.Varies[0] {
		return Take(s.Inputs[0], s.Input(1), p.fill)
	}
	return Take(s.Input(0), s.Indices(1, n.Inputs[0].Size), p.fill)
}

func (take) Cost(*codegen.Value) int { return 3 }

func (take) Access(_ *codegen.Value, input int) codegen.Access {
	if input == 0 {
		return codegen.Moved
	}
	return codegen.InPlace
}

func (p take) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x, indices := v.Inputs[0], v.Inputs[1]
	index := k.Let("bitcast<u32>($0)", k.Element(indices, at))
	inside := k.Let("$0 < $1", index, k.Number(x.Size))
	source := codegen.NewIndex(codegen.Term{Factor: 1, Name: k.Let("select(0u, $0, $1)", index, inside), Bound: x.Size})
	return k.Let("select($0, $1, $2)", k.Literal(p.fill, v.DType), k.Element(x, source), inside)
}
