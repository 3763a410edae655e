package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// PadMode says what lies beyond the ends of an axis.
type PadMode uint8

// The modes.
const (
	PadConstant PadMode = iota // one value, which is a [Shear]'s work
	PadEdge                    // the element at that end
	PadReflect                 // the mirror image, about the element at that end
	PadWrap                    // the other end
)

// extension pads an axis with its own elements, none of which is more than one reflection or period away.
type extension struct {
	axis, before int
	mode         PadMode
	// period is how far a wrapped element has moved.
	period int
}

// Extend pads an axis that has elements, in any mode but [PadConstant].
func Extend(x *ir.Node, axis, before, after int, mode PadMode) *ir.Node {
	size := x.Shape[axis]
	if size == 1 {
		mode = PadEdge
	}
	// Padding that is wider than the axis grows in steps, by whole copies of the axis until the last.
	for before+after > 0 {
		var most int
		grown := x.Shape[axis]
		switch mode {
		case PadEdge:
			most = max(before, after)
		case PadReflect:
			most = (grown - 1) / (size - 1) * (size - 1)
		default:
			most = grown / size * size
		}
		first, last := min(before, most), min(after, most)
		shape := ir.Replace(x.Shape, axis, first+grown+last)
		x = newFused(extension{axis: axis, before: first, mode: mode, period: most}, ir.TypeOf(x.DType, shape), x)
		before, after = before-first, after-last
	}
	return x
}

func (extension) Name() string { return "extend" }

func (p extension) AppendParameters(k ir.Key) ir.Key {
	return k.Int(p.axis).Int(p.before).Int(int(p.mode)).Int(p.period)
}

// Gradient adds each margin to the part that it was copied from.
func (p extension) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	g, size := Cast(of[0], ir.F32), n.Inputs[0].Shape[p.axis]
	sum := Part(g, p.axis, p.before, size)
	// A margin starts at a place that counts from the input's first element.
	addMargin := func(start, width int) {
		if width == 0 {
			return
		}
		margin, back := Part(g, p.axis, p.before+start, width), Shear{Axis: p.axis, Size: size, Step: 1}
		end, moved := 0, p.period
		if start > 0 {
			end, moved = size-1, -p.period
		}
		switch p.mode {
		case PadEdge:
			margin, back.Offset = Sum.Over(margin, []int{p.axis}, true), -end
		case PadReflect:
			back.Step, back.Offset = -1, 2*end-start
		default:
			back.Offset = -start - moved
		}
		sum = Add.Of(sum, back.Of(margin))
	}
	addMargin(-p.before, p.before)
	addMargin(size, n.Shape[p.axis]-p.before-size)
	return sum
}

func (p extension) Vectorize(n *ir.Node, s Samples) *ir.Node {
	p.axis++
	return newFused(p, s.Type(n), s.Input(0))
}

func (extension) Cost(*codegen.Value) int                   { return 4 }
func (extension) Access(*codegen.Value, int) codegen.Access { return codegen.Moved }
func (extension) OnlyMoves()                                {}

func (p extension) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x := v.Inputs[0]
	own := k.Flat(codegen.NewIndex(placeAlong(k, v, at, p.axis)...))
	place := k.Let("bitcast<i32>($0 - $1)", own, k.Number(p.before))
	end := k.Let("clamp($0, 0, i32($1))", place, k.Number(x.Shape[p.axis]-1))
	switch p.mode {
	case PadEdge:
		place = k.Let("u32($0)", end)
	case PadReflect:
		place = k.Let("u32(2 * $0 - $1)", end, place)
	default:
		place = k.Let("u32($1 + sign($0 - $1) * i32($2))", end, place, k.Number(p.period))
	}
	return k.Element(x, movedAlong(k, v, at, p.axis, place))
}
