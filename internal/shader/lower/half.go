package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

// An f16 is held as the equal f32, and rounded after each operation.

const (
	signBit      = -1 << 31
	exponentBits = 0x7f800000
	mantissaBits = 23
	exponentBias = 127
	// An f16 has 13 fewer bits of mantissa than an f32, and a bias that is 112 less.
	halfShift  = 13
	halfRebias = 0x1p112
)

// rounded rounds the floats among the results of an operation on f16. It changes values.
func (l *lowerer) rounded(kind typed.Kind, values []*flat.Value) []*flat.Value {
	for i, v := range values {
		if kind == typed.F16 && v.Kind == flat.Float {
			values[i] = l.toHalf(v)
		}
	}
	return values
}

// toHalf adds and takes away a number so large that the sum keeps just an f16's bits.
func (l *lowerer) toHalf(x *flat.Value) *flat.Value {
	size := l.Op(flat.FAbs, x)
	power := l.Op(flat.AsFloat, l.mask(l.Op(flat.AsInt, x), exponentBits))
	large := l.scale(l.clamp(power, 0x1p-14, 0x1p15), 1<<halfShift)
	rounded := l.sub(l.add(size, large), large)
	// What is too large for an f16 overflows on the way up.
	return l.withSign(l.scale(l.scale(rounded, halfRebias), 1/halfRebias), x)
}

// bitsOfHalf takes a value that has been rounded.
func (l *lowerer) bitsOfHalf(x *flat.Value) *flat.Value {
	size := l.Op(flat.AsInt, l.scale(l.Op(flat.FAbs, x), 1/halfRebias))
	return l.Op(flat.Or, l.mask(l.shiftRight(size, halfShift), 0x7fff), l.mask(l.shiftRight(l.Op(flat.AsInt, x), 16), 0x8000))
}

// halfWithBits reads the low half of a word.
func (l *lowerer) halfWithBits(word *flat.Value) *flat.Value {
	size := l.mask(word, 0x7fff)
	bits := l.Op(flat.AsInt, l.scale(l.Op(flat.AsFloat, l.shiftLeft(size, halfShift)), halfRebias))
	special := l.Op(flat.Select, l.Op(flat.LtS, size, l.Int(0x7c00)), l.Int(0), l.Int(exponentBits))
	return l.Op(flat.AsFloat, l.Op(flat.Or, l.Op(flat.Or, bits, special), l.shiftLeft(l.mask(word, 0x8000), 16)))
}

// packHalves joins the first two of some rounded values.
func (l *lowerer) packHalves(x []*flat.Value) *flat.Value {
	return l.Op(flat.Or, l.bitsOfHalf(x[0]), l.shiftLeft(l.bitsOfHalf(x[1]), 16))
}
