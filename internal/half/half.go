// Package half converts IEEE 754 half-precision numbers.
package half

import "math"

const (
	signBit  = 0x8000
	infinity = 0x7C00
	quietNaN = 0x7E00
)

// FromFloat rounds f to the nearest half, with ties to even. Going by way of float32 would round twice.
func FromFloat(f float64) uint16 {
	sign := uint16(math.Float64bits(f)>>48) & signBit
	switch f = math.Abs(f); {
	case math.IsNaN(f):
		return quietNaN
	case f >= 65520:
		return sign | infinity
	}
	_, exponent := math.Frexp(max(f, 0x1p-14))
	// The leading bit of a normal number, or a rounding carry, lands in the exponent field.
	return sign | (uint16(exponent+13)<<10 + uint16(math.RoundToEven(math.Ldexp(f, 11-exponent))))
}

// ToFloat returns the exact value of a half.
func ToFloat(h uint16) float64 {
	exponent, fraction := int(h>>10&0x1F), float64(h&0x3FF)
	var f float64
	switch {
	case exponent == 0:
		f = fraction * 0x1p-24
	case exponent < 0x1F:
		f = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		return math.NaN()
	}
	if h&signBit != 0 {
		return -f
	}
	return f
}
