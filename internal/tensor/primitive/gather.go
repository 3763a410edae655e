package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// gather is [take] for whole slices, which needs far less index arithmetic. Its grouping is x's.
type gather struct {
	Grouping
	fill float64
}

// PlacesWithin takes i32 or u32 places along an axis of some length, where negative ones count from the
// end. It gives a flat list of i32 from 0 on, in which the length stands for every place outside.
func PlacesWithin(places *ir.Node, length int) *ir.Node {
	if places.DType == ir.I32 {
		places = Where.Of(Less.Of(places, Int(0)), Add.Of(places, Int(length)), places)
	}
	return Reshape(Cast(Minimum.Of(Cast(places, ir.U32), Int(length)), ir.I32), []int{places.Size})
}

// Gather picks along the middle axis of x's grouping, and gives three axes. The places are as
// [PlacesWithin] gives them, and one outside gives fill.
func Gather(x, places *ir.Node, g Grouping, fill float64) *ir.Node {
	t := ir.TypeOf(x.DType, g.withLength(places.Size).whole())
	if x.Size == 0 {
		return Full(t.Shape, fill, x.DType)
	}
	return newFused(&gather{g, fill}, t, x, places)
}

func (g Grouping) withLength(length int) Grouping { return Grouping{g.Outer, length, g.Inner} }

func (*gather) Name() string { return "gather" }

func (p *gather) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Float(p.fill)
}

// The places are integers, so only x is ever asked for.
func (p *gather) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Reshape(ScatterSlices(of[0], n.Inputs[1], p.Grouping), n.Inputs[0].Shape)
}

func (p *gather) Vectorize(n *ir.Node, s Samples) *ir.Node {
	x, places, g := s.Inputs[0], s.Inputs[1], p.Grouping
	switch {
	case !s.Varies[1]:
		return Reshape(Gather(x, places, s.Grouping(g), p.fill), s.Shape(n.Shape))
	case s.Varies[0]:
		x, places, g.Length = s.alongMiddle(x, g), s.places(1, g.Length), s.Count*g.Length
	}
	return s.fromMiddle(Gather(x, Reshape(places, []int{places.Size}), g, p.fill), n.Shape)
}

// alongMiddle puts the samples of a grouping one after another along its middle axis.
func (s Samples) alongMiddle(x *ir.Node, g Grouping) *ir.Node {
	return Reshape(SwapAxes(Reshape(x, s.Shape(g.whole())), 0, 1), g.withLength(s.Count*g.Length).whole())
}

// fromMiddle undoes alongMiddle, given the three axes of one sample.
func (s Samples) fromMiddle(x *ir.Node, shape []int) *ir.Node {
	return SwapAxes(Reshape(x, []int{shape[0], s.Count, shape[1], shape[2]}), 0, 1)
}

// places takes an input of places within some length, and gives them within that length of every sample.
func (s Samples) places(input, length int) *ir.Node {
	return PlacesWithin(Cast(s.Indices(input, length), ir.U32), s.Count*length)
}

func (*gather) Cost(*codegen.Value) int { return 5 }

func (p *gather) Access(v *codegen.Value, input int) codegen.Access {
	if input == 0 {
		return codegen.Moved
	}
	return repeating(v.Inputs[1].Size, v.Size)
}

func (p *gather) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x, places := v.Inputs[0], v.Inputs[1]
	place := k.Let("u32($0)", k.Element(places, codegen.NewIndex(k.Digit(at, p.Inner, places.Size)...)))
	inside := k.Let("$0 < $1", place, k.Number(p.Length))
	source := codegen.NewIndex(k.Digit(at, 1, p.Inner)...)
	source.Add([]codegen.Term{{Factor: 1, Name: k.Let("select(0u, $0, $1)", place, inside), Bound: p.Length}}, p.Inner)
	source.Add(k.Digit(at, places.Size*p.Inner, p.Outer), p.Length*p.Inner)
	return k.Let("select($0, $1, $2)", k.Literal(p.fill, v.DType), k.Element(x, source), inside)
}
