package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// A dynamic slice and an update work on a block of a tensor, which has the tensor's rank. Its place is
// an offset: the flat index of its first element, as i32, or -1 for no block at all. A block that has an
// offset lies wholly inside the tensor.
//
// Offsets may have the tensor's leading axes, which the block then spans. Each counts from the start of
// its own part of the tensor.

type dynamicSlice struct{ fill float64 }

// DynamicSlice reads a block of x. Without a block it gives fill.
func DynamicSlice(x, offsets *ir.Node, sizes []int, fill float64) *ir.Node {
	return newFused(dynamicSlice{fill}, ir.TypeOf(x.DType, sizes), x, offsets)
}

func (dynamicSlice) Name() string                       { return "dynamicSlice" }
func (p dynamicSlice) AppendParameters(k ir.Key) ir.Key { return k.Float(p.fill) }

// The offsets are integers, so only x is ever asked for.
func (dynamicSlice) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	return Update(Full(n.Inputs[0].Shape, 0, of[0].DType), of[0], n.Inputs[1])
}

func (p dynamicSlice) Vectorize(n *ir.Node, s Samples) *ir.Node {
	if x := s.Inputs[0]; !s.Varies[0] && len(n.Inputs[1].Shape) == 0 {
		// With x repeated for each sample, the gradient would take a pass over all of x for each.
		within := Counting(x.Shape...)
		for axis, size := range n.Shape {
			within = Part(within, axis, 0, size)
		}
		offsets := Reshape(s.Input(1), s.Shape(ir.Ones(len(n.Shape))))
		return Take(x, Where.Of(Less.Of(offsets, Int(0)), offsets, Add.Of(offsets, within)), p.fill)
	}
	return DynamicSlice(s.Input(0), s.offsets(1), s.Shape(n.Shape), p.fill)
}

// offsets returns an input of offsets, for a tensor that has the samples' axis.
func (s Samples) offsets(input int) *ir.Node {
	if shared := s.Inputs[input]; !s.Varies[input] && len(shared.Shape) == 0 {
		return shared
	}
	return s.Input(input)
}

func (dynamicSlice) Cost(*codegen.Value) int { return 5 }

func (dynamicSlice) Access(v *codegen.Value, input int) codegen.Access {
	if input == 0 {
		return codegen.Moved
	}
	return accessOfSmallInput(v)
}

// accessOfSmallInput is for an input that every element of v reads. In a small kernel, computing it
// again for each costs less than another launch.
func accessOfSmallInput(v *codegen.Value) codegen.Access {
	const smallSize = 1 << 16
	if v.Size > smallSize {
		return codegen.Repeated
	}
	return codegen.Moved
}

func (p dynamicSlice) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x, offset := v.Inputs[0], emitOffset(k, v, v.Inputs[1], at)
	source := placeOfBlock(k, at, x.Shape, v.Shape)
	source.Add([]codegen.Term{{Factor: 1, Name: k.Let("u32(max($0, 0))", offset), Bound: x.Size}}, 1)
	return k.Let("select($0, $1, $2 >= 0)", k.Literal(p.fill, v.DType), k.Element(x, source), offset)
}

// emitOffset writes the offset for an element of v.
func emitOffset(k *codegen.Kernel, v, offsets *codegen.Value, at *codegen.Index) string {
	return k.Element(offsets, codegen.NewIndex(k.Digit(at, v.Size/offsets.Size, offsets.Size)...))
}

// blockAxis is some neighbouring axes seen as one, of which the block spans all but the first.
type blockAxis struct{ whole, block int }

// blockAxes lists as few of them as there can be, from the last.
func blockAxes(whole, block []int) []blockAxis {
	axes := []blockAxis{{1, 1}}
	for axis := len(whole) - 1; axis >= 0; axis-- {
		if last := &axes[len(axes)-1]; last.whole == last.block {
			last.whole, last.block = last.whole*whole[axis], last.block*block[axis]
		} else if whole[axis] > 1 {
			axes = append(axes, blockAxis{whole[axis], block[axis]})
		}
	}
	return axes
}

// placeOfBlock turns an index into a block into one into the whole tensor, less the offset.
func placeOfBlock(k *codegen.Kernel, at *codegen.Index, whole, block []int) *codegen.Index {
	place, wholeStride, blockStride := codegen.NewIndex(), 1, 1
	for _, axis := range blockAxes(whole, block) {
		place.Add(k.Digit(at, blockStride, axis.block), wholeStride)
		wholeStride, blockStride = wholeStride*axis.whole, blockStride*axis.block
	}
	return place
}
