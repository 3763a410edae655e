package primitive

import (
	"slices"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// view reorders and repeats axes.
type view struct {
	// from gives the input's axis for each axis, or repeated. The input's other axes have size 1.
	from []int
}

const repeated = -1

// Transpose puts the axes in the given order, which lists each once.
func Transpose(x *ir.Node, order []int) *ir.Node {
	shape := make([]int, len(order))
	for axis, from := range order {
		shape[axis] = x.Shape[from]
	}
	return viewOf(x, ir.Type{DType: x.DType, Shape: shape, Size: x.Size}, order)
}

// SwapAxes exchanges two axes.
func SwapAxes(x *ir.Node, a, b int) *ir.Node {
	if a, b = x.Axis(a), x.Axis(b); a == b {
		return x
	}
	order := make([]int, len(x.Shape))
	for axis := range order {
		order[axis] = axis
	}
	order[a], order[b] = b, a
	return Transpose(x, order)
}

// BroadcastTo repeats x to fill a shape.
func BroadcastTo(x *ir.Node, shape []int) *ir.Node {
	if ir.SameShape(x.Shape, shape) {
		return x
	}
	added, from := len(shape)-len(x.Shape), make([]int, len(shape))
	fits := added >= 0
	for axis := 0; fits && axis < len(shape); axis++ {
		own := axis - added
		if own < 0 || x.Shape[own] == 1 {
			from[axis] = repeated
		} else {
			from[axis], fits = own, x.Shape[own] == shape[axis]
		}
	}
	if !fits {
		ir.Refuse("shape %v does not broadcast to %v", x.Shape, shape)
	}
	return viewOf(x, ir.TypeOf(x.DType, shape), from)
}

func viewOf(x *ir.Node, t ir.Type, from []int) *ir.Node {
	if c := x.Constant(); c != nil {
		return ir.New(c, t)
	}
	if inner, ok := x.Op.(*view); ok && x.Fresh() {
		composed := make([]int, len(from))
		for axis, own := range from {
			composed[axis] = repeated
			if own != repeated {
				composed[axis] = inner.from[own]
			}
		}
		x, from = x.Inputs[0], composed
	}
	if t.Size == x.Size && keepsOrder(t.Shape, from) {
		return Reshape(x, t.Shape)
	}
	return newFused(&view{from}, t, x)
}

// IsView reports whether a node only reorders or repeats the axes of its input.
func IsView(n *ir.Node) bool {
	_, is := n.Op.(*view)
	return is
}

// StridesOfView says how far a step along each axis of a view moves in its input.
func StridesOfView(n *ir.Node) []int {
	strides := make([]int, len(n.Shape))
	for axis, own := range n.Op.(*view).from {
		if own != repeated {
			strides[axis] = ir.Product(n.Inputs[0].Shape[own+1:])
		}
	}
	return strides
}

// keepsOrder reports whether only axes of size 1 move.
func keepsOrder(shape, from []int) bool {
	last := repeated
	for axis, own := range from {
		if shape[axis] > 1 {
			if own <= last {
				return false
			}
			last = own
		}
	}
	return true
}

func (*view) Name() string                       { return "view" }
func (p *view) AppendParameters(k ir.Key) ir.Key { return k.Ints(p.from) }

func (p *view) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	x, g := n.Inputs[0], of[0]
	var copies, kept []int
	for axis, own := range p.from {
		if own == repeated {
			copies = append(copies, axis)
		} else {
			kept = append(kept, own)
		}
	}
	if len(copies) > 0 {
		g = Sum.Over(Cast(g, ir.F32), copies, false)
	}
	var order []int
	for own := range x.Shape {
		for axis := range kept {
			if kept[axis] == own {
				order = append(order, axis)
			}
		}
	}
	return Reshape(Transpose(g, order), x.Shape)
}

func (p *view) Vectorize(n *ir.Node, s Samples) *ir.Node {
	from := []int{0}
	for _, own := range p.from {
		if own != repeated {
			own++
		}
		from = append(from, own)
	}
	return viewOf(s.Input(0), s.Type(n), from)
}

func (*view) Cost(*codegen.Value) int { return 2 }

func (*view) Access(v *codegen.Value, _ int) codegen.Access {
	return repeating(v.Inputs[0].Size, v.Size)
}

// repeating is the access that spreads some elements over a larger size.
func repeating(elements, size int) codegen.Access {
	// In a small kernel, repeating some work costs less than another launch.
	const manyCopies, smallSize = 6, 1 << 16
	if size > manyCopies*elements && size > smallSize {
		return codegen.Repeated
	}
	return codegen.Moved
}

func (*view) OnlyMoves() {}

func (p *view) Run(v *codegen.Value) codegen.Run {
	last := lastLongAxis(v.Inputs[0].Shape)
	axis := slices.Index(p.from, last)
	if last < 0 || axis < 0 || ir.Product(v.Shape[axis+1:]) == 1 || p.from[lastLongAxis(v.Shape)] == repeated {
		return codegen.Run{}
	}
	return codegen.Run{Stride: ir.Product(v.Shape[axis+1:]), Length: v.Shape[axis]}
}

// lastLongAxis is the last one whose size is not 1, or -1.
func lastLongAxis(shape []int) int {
	last := len(shape) - 1
	for last >= 0 && shape[last] == 1 {
		last--
	}
	return last
}

func (p *view) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	return k.Element(v.Inputs[0], p.Source(k, v, at))
}

func (p *view) Source(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) *codegen.Index {
	x, source, stride := v.Inputs[0], codegen.NewIndex(), 1
	for last := len(v.Shape) - 1; last >= 0; {
		// Axes that are neighbours in the input too count as one.
		first := last
		for first > 0 && p.from[first-1] != repeated && p.from[first-1]+1 == p.from[first] {
			first--
		}
		size := ir.Product(v.Shape[first : last+1])
		if own := p.from[last]; own != repeated {
			source.Add(k.Digit(at, stride, size), ir.Product(x.Shape[own+1:]))
		}
		stride *= size
		last = first - 1
	}
	return source
}
