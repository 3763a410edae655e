package primitive

import (
	"math"
	"strings"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Shear gives an axis a new size. Its element j is the input's at
//
//	(j*Step + k*OtherStep + Offset) / Divisor
//
// where k is the place along the axis Other, or Fill if that is no whole number within the input.
// Slices, flips, padding and sliding windows are all shears, and so are their derivatives.
type Shear struct {
	Axis, Size       int
	Step, Offset     int
	Other, OtherStep int
	// A Divisor of 0 means 1.
	Divisor int
	Fill    float64
}

// Of applies the shear.
func (p Shear) Of(x *ir.Node) *ir.Node {
	p.Divisor = max(p.Divisor, 1)
	checkHolds(&ir.Constant{Value: p.Fill}, x.DType)
	if p.Size == x.Shape[p.Axis] && p.Step == 1 && p.Offset == 0 && p.Divisor == 1 && p.OtherStep == 0 {
		return x
	}
	shape := ir.Replace(x.Shape, p.Axis, p.Size)
	if x.Size == 0 {
		return Full(shape, p.Fill, x.DType)
	}
	return newFused(&p, ir.TypeOf(x.DType, shape), x)
}

// Part takes size elements of an axis, from start on.
func Part(x *ir.Node, axis, start, size int) *ir.Node {
	return Shear{Axis: axis, Size: size, Step: 1, Offset: start}.Of(x)
}

// Reverse turns an axis round.
func Reverse(x *ir.Node, axis int) *ir.Node {
	return Shear{Axis: axis, Size: x.Shape[axis], Step: -1, Offset: x.Shape[axis] - 1}.Of(x)
}

// Name implements [ir.Primitive].
func (*Shear) Name() string { return "shear" }

// AppendParameters implements [ir.Primitive].
func (p *Shear) AppendParameters(k ir.Key) ir.Key {
	return k.Int(p.Axis).Int(p.Step).Int(p.Offset).Int(p.Other).Int(p.OtherStep).Int(p.Divisor).Float(p.Fill)
}

// Gradient solves the shear's equation for j.
func (p *Shear) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	sign := 1
	if p.Step < 0 {
		sign = -1
	}
	return Shear{
		Axis: p.Axis, Size: n.Inputs[0].Shape[p.Axis],
		Step: sign * p.Divisor, Offset: -sign * p.Offset,
		Other: p.Other, OtherStep: -sign * p.OtherStep,
		Divisor: sign * p.Step,
	}.Of(of[0])
}

// Vectorize implements [Vectorizable].
func (p *Shear) Vectorize(_ *ir.Node, s Samples) *ir.Node {
	batched := *p
	batched.Axis++
	batched.Other++
	return batched.Of(s.Input(0))
}

// Cost implements [codegen.Fused].
func (*Shear) Cost(*codegen.Value) int { return 4 }

// Access implements [codegen.Fused].
func (*Shear) Access(*codegen.Value, int) codegen.Access { return codegen.Moved }

// OnlyMoves implements [codegen.View].
func (*Shear) OnlyMoves() {}

// Emit implements [codegen.Fused]. It reads through a run of shears with one fill, such as a window's
// two axes, under one condition.
func (p *Shear) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	var conditions []string
	x := v
	for next := p; next != nil && x.Buffer == nil && math.Float64bits(next.Fill) == math.Float64bits(p.Fill); next, _ = x.Op.(*Shear) {
		var inside string
		if at, inside = next.emitIndex(k, x, at); inside != "" {
			conditions = append(conditions, inside)
		}
		x = x.Inputs[0]
	}
	if conditions == nil {
		return k.Element(x, at)
	}
	fill, inside := k.Literal(p.Fill, v.DType), strings.Join(conditions, " & ")
	if k.ArithmeticBound {
		return k.ElementIf(inside, x, at, fill)
	}
	return k.Let("select($0, $1, $2)", fill, k.Element(x, at), inside)
}

// emitIndex returns where in its input an element is, and whether it is in there at all: see emitPlace.
func (p *Shear) emitIndex(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) (source *codegen.Index, inside string) {
	if p.cutsPackedEnd(v) {
		return indexWith(k, v, at, p.Axis, placeAlong(k, v, at, p.Axis)), ""
	}
	moved := codegen.NewIndex()
	moved.Add(placeAlong(k, v, at, p.Axis), p.Step)
	if p.OtherStep != 0 {
		moved.Add(placeAlong(k, v, at, p.Other), p.OtherStep)
	}
	place, inside := p.emitPlace(k, v, k.Let("$0 + $1", k.Flat(moved), k.Number(p.Offset)))
	return movedAlong(k, v, at, p.Axis, place), inside
}

// cutsPackedEnd reports whether the shear only drops the end of a packed axis, as quantize does with its
// padding. Its places then keep their terms, which lets a kernel read runs of neighbours at once.
func (p *Shear) cutsPackedEnd(v *codegen.Value) bool {
	bits, _ := v.Inputs[0].Narrow()
	return bits != 0 && p.Step == 1 && p.Offset == 0 && p.Divisor == 1 && p.OtherStep == 0 && p.Size <= v.Inputs[0].Shape[p.Axis]
}

// placeAlong returns where one of v's elements is along an axis.
func placeAlong(k *codegen.Kernel, v *codegen.Value, at *codegen.Index, axis int) []codegen.Term {
	return k.Digit(at, ir.Product(v.Shape[axis+1:]), v.Shape[axis])
}

// movedAlong returns the index in v's input that has another place along one axis, and the same along the others.
func movedAlong(k *codegen.Kernel, v *codegen.Value, at *codegen.Index, moved int, place string) *codegen.Index {
	return indexWith(k, v, at, moved, []codegen.Term{{Factor: 1, Name: place, Bound: v.Inputs[0].Shape[moved]}})
}

// indexWith is movedAlong for a place that is a sum of terms.
func indexWith(k *codegen.Kernel, v *codegen.Value, at *codegen.Index, moved int, place []codegen.Term) *codegen.Index {
	// Axis by axis, so that the terms stay small enough for the next view to tell apart.
	x, source, stride := v.Inputs[0], codegen.NewIndex(), 1
	for axis := len(v.Shape) - 1; axis >= 0; axis-- {
		if axis == moved {
			source.Add(place, stride)
		} else {
			source.Add(placeAlong(k, v, at, axis), stride)
		}
		stride *= x.Shape[axis]
	}
	return source
}

// emitPlace divides the numerator. It also returns whether the place is in the input, or "" if it
// always is. A negative numerator wraps around, and so fails the same test as one that is too large.
func (p *Shear) emitPlace(k *codegen.Kernel, v *codegen.Value, numerator string) (place, inside string) {
	room := v.Inputs[0].Shape[p.Axis]
	reach, otherReach := p.Step*(p.Size-1), p.OtherStep*(v.Shape[p.Other]-1)
	least, greatest := p.Offset+min(reach, 0)+min(otherReach, 0), p.Offset+max(reach, 0)+max(otherReach, 0)
	switch {
	case p.Divisor > 1:
		divisor := k.Number(p.Divisor)
		place = k.Let("$0 / $1", numerator, divisor)
		inside = k.Let("($0 * $1 == $2) & ($0 < $3)", place, divisor, numerator, k.Number(room))
	case least < 0 || greatest >= room:
		place, inside = numerator, k.Let("$0 < $1", numerator, k.Number(room))
	default:
		return numerator, ""
	}
	// A kernel that waits for memory loads what is outside too, since a branch would hold up its other
	// loads. This keeps that load to memory that is in the cache.
	if !k.ArithmeticBound {
		place = k.Let("select(0u, $0, $1)", place, inside)
	}
	return place, inside
}
