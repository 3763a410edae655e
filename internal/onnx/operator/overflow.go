package operator

import (
	"math"

	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// maxCheckedWork bounds the operations that the CPU makes to check the results of one node.
const maxCheckedWork = 1 << 25

// checkFits refuses arithmetic on 64-bit integers that passes the GPU's 32 bits, where the CPU can tell: that is,
// for values that are made of shapes and constants. For others it would take a readback.
func checkFits(f primitive.Function, a, b *Value) {
	x, y := forecastOf(a), forecastOf(b)
	if x == nil || y == nil {
		return
	}
	exact, dtype := exactly(f, y.bounds), elements[a.Type].dtype
	if exact == nil || exact.over(x.bounds, y.bounds).within(dtype) {
		return
	}
	// Bounds are too wide for such as i * (n - i), whose operands are never great together.
	shape := broadcastShape(a.Shape, b.Shape)
	x, y = x.strided(shape, broadcastStrides(a.Shape, shape)), y.strided(shape, broadcastStrides(b.Shape, shape))
	size, most := ir.SizeOf(shape), maxCheckedWork/(x.work+y.work+1)
	for i := range min(size, most) {
		if result := exact(float64(x.at(i)), float64(y.at(i))); !dtype.Holds(result) {
			ir.Refuse("its result %s does not fit the 32 bits that the GPU has", ir.Digits(result))
		}
	}
	if size > most {
		ir.RefuseLimit("its %d results may not fit the 32 bits that the GPU has, and the CPU can check only %d of them", size, most)
	}
}

// bounds hold all the elements of a tensor of integers.
type bounds struct{ least, greatest float64 }

func (b bounds) within(dtype ir.DType) bool { return dtype.Holds(b.least) && dtype.Holds(b.greatest) }

// arithmetic is a function of integers that does not wrap. It rounds only what is far beyond 32 bits.
type arithmetic func(a, b float64) float64

// exactly returns nil for a function that cannot pass the range of a type, or whose results have no simple bounds.
func exactly(f primitive.Function, second bounds) arithmetic {
	switch {
	case f == primitive.Add:
		return func(a, b float64) float64 { return a + b }
	case f == primitive.Sub:
		return func(a, b float64) float64 { return a - b }
	case f == primitive.Mul:
		return func(a, b float64) float64 { return a * b }
	case f == primitive.LeftShift && second.least >= 0:
		return func(a, b float64) float64 { return math.Ldexp(a, int(b)) }
	case f == primitive.Pow && second.least >= 0:
		return math.Pow
	}
	return nil
}

// over bounds the results. They are at their extremes where each operand is at one of its own, with two exceptions
// for powers: a base may pass through 0, and the exponent before the last has the other parity.
func (exact arithmetic) over(x, y bounds) bounds {
	result := bounds{least: math.Inf(1), greatest: math.Inf(-1)}
	for _, a := range [...]float64{x.least, x.greatest, min(max(x.least, 0), x.greatest)} {
		for _, b := range [...]float64{y.least, y.greatest, max(y.least, y.greatest-1)} {
			result = bounds{least: min(result.least, exact(a, b)), greatest: max(result.greatest, exact(a, b))}
		}
	}
	return result
}
