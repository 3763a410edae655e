package operator

import (
	"slices"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// checkFits refuses arithmetic on 64-bit integers that passes the GPU's 32 bits, where the CPU can tell: that is,
// for values that are made of shapes and constants. For others it would take a readback.
func (c *call) checkFits(f primitive.Function, a, b *Value) {
	x, hasX := knownBounds(a)
	y, hasY := knownBounds(b)
	if !hasX || !hasY {
		return
	}
	result, isBounded := f.Bounds(x, y)
	if isBounded && !result.Within(elements[a.Type].dtype) {
		ir.Refuse("its results reach from %s to %s, which does not fit the 32 bits that the GPU has", ir.Digits(result.Least), ir.Digits(result.Greatest))
	}
}

func knownBounds(v *Value) (bounds primitive.Bounds, known bool) {
	switch {
	case isFloat(v.Type) || v.size() == 0:
		return bounds, false
	case v.isKnown():
		bounds = primitive.Bounds{Least: float64(slices.Min(v.numbers)), Greatest: float64(slices.Max(v.numbers))}
		// A number that does not fit is refused with a message of its own, or else marks an end.
		return bounds, bounds.Within(elements[v.Type].dtype)
	}
	return primitive.BoundsOf(v.Node)
}
