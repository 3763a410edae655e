package ops

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// DynamicSlice takes a block of some sizes, from a start along each axis. If a start that is a tensor
// leaves no room for it, it is NaN, or 0 for an integer type.
func DynamicSlice(x *ir.Node, starts []*ir.Node, sizes []int) *ir.Node {
	fill := 0.0
	if x.DType.IsFloat() {
		fill = math.NaN()
	}
	return primitive.DynamicSlice(x, offsetOfBlock(x.Shape, sizes, starts), sizes, fill)
}

// Update is x with values in place of a block, from a start along each axis. If a start that is a tensor
// leaves no room for them, it is x.
func Update(x, values *ir.Node, starts []*ir.Node) *ir.Node {
	if primitive.CommonType(x, values) != x.DType {
		ir.Refuse("a tensor of %s cannot take values of %s: cast one of them", x.DType, values.DType)
	}
	sizes := ir.Join(ir.Ones(max(len(x.Shape)-len(values.Shape), 0)), values.Shape)
	offset := offsetOfBlock(x.Shape, sizes, starts)
	return primitive.Update(x, primitive.Reshape(primitive.Coerce(values, x.DType), sizes), offset)
}

// offsetOfBlock returns a block's offset, as [primitive.DynamicSlice] takes it.
func offsetOfBlock(shape, sizes []int, starts []*ir.Node) *ir.Node {
	if len(sizes) != len(shape) {
		ir.Refuse("a block of shape %v needs as many axes as shape %v", sizes, shape)
	}
	if len(starts) != len(shape) {
		ir.Refuse("shape %v needs a start for each axis, not %d", shape, len(starts))
	}
	// The starts that are plain numbers add up to one constant.
	known := 0
	var terms, conditions []*ir.Node
	for axis, start := range starts {
		if sizes[axis] < 0 || sizes[axis] > shape[axis] {
			ir.Refuse("a block of shape %v does not fit shape %v", sizes, shape)
		}
		length, last, stride := shape[axis], shape[axis]-sizes[axis], ir.Product(shape[axis+1:])
		if len(start.Shape) > 0 {
			ir.Refuse("a start must be a number or a tensor without axes, not shape %v", start.Shape)
		}
		if start.Weak && !startFits(start.Constant(), length, last) {
			ir.Refuse("a block of shape %v cannot start at %s along axis %d of shape %v", sizes, ir.Digits(start.Constant().Value), axis, shape)
		}
		if value, ok := plainValue(start); ok {
			if value < 0 {
				value += float64(length)
			}
			known += int(value) * stride
			continue
		}
		place := asPlaces(start)
		if place.DType == ir.I32 {
			place = primitive.Where.Of(primitive.Less.Of(place, primitive.Int(0)), primitive.Add.Of(place, primitive.Int(length)), place)
		}
		terms = append(terms, primitive.Mul.Of(primitive.Cast(place, ir.I32), primitive.Int(stride)))
		if !start.Weak {
			conditions = append(conditions, primitive.LessEqual.Of(primitive.Cast(place, ir.U32), primitive.Int(last)))
		}
	}
	// Only an empty block can start past the greatest index, and its offset is never used.
	offset := primitive.Full(nil, float64(min(known, ir.MaxSize)), ir.I32)
	for _, term := range terms {
		offset = primitive.Add.Of(offset, term)
	}
	for _, fits := range conditions {
		offset = primitive.Where.Of(fits, offset, primitive.Int(-1))
	}
	return offset
}

// startFits reports whether a start, which counts from the end if it is negative, is at most last.
func startFits(start *ir.Constant, length, last int) bool {
	if last >= length-1 {
		return start.IsWholeWithin(float64(-length), float64(last))
	}
	// A recording then holds for the starts of one sign.
	return start.IsWholeWithin(0, float64(last)) || start.IsWholeWithin(float64(-length), float64(last-length))
}
