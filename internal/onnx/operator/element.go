package operator

import (
	"math"

	"example.com/weft/internal/format/onnx"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// element says how one of ONNX's types is computed and stored.
type element struct {
	supported bool
	dtype     ir.DType
	// packing is how a tensor from a file is kept, if the type is narrower than a word.
	packing primitive.Packing
	// A narrow float has fraction bits after its leading one, and normal numbers from 2^leastExponent to greatest.
	fraction, leastExponent int
	greatest                float64
}

var elements = [...]element{
	onnx.Bool:         {supported: true, dtype: ir.Bool, packing: primitive.Uint8},
	onnx.Uint2:        {supported: true, dtype: ir.U32, packing: primitive.Uint2},
	onnx.Uint4:        {supported: true, dtype: ir.U32, packing: primitive.Uint4},
	onnx.Uint8:        {supported: true, dtype: ir.U32, packing: primitive.Uint8},
	onnx.Uint16:       {supported: true, dtype: ir.U32, packing: primitive.Uint16},
	onnx.Uint32:       {supported: true, dtype: ir.U32},
	onnx.Uint64:       {supported: true, dtype: ir.U32},
	onnx.Int2:         {supported: true, dtype: ir.I32, packing: primitive.Int2},
	onnx.Int4:         {supported: true, dtype: ir.I32, packing: primitive.Int4},
	onnx.Int8:         {supported: true, dtype: ir.I32, packing: primitive.Int8},
	onnx.Int16:        {supported: true, dtype: ir.I32, packing: primitive.Int16},
	onnx.Int32:        {supported: true, dtype: ir.I32},
	onnx.Int64:        {supported: true, dtype: ir.I32},
	onnx.Float32:      {supported: true, dtype: ir.F32},
	onnx.Float64:      {supported: true, dtype: ir.F32},
	onnx.Float16:      {supported: true, dtype: ir.F32, packing: primitive.Float16, fraction: 10, leastExponent: -14, greatest: 65504},
	onnx.BFloat16:     {supported: true, dtype: ir.F32, packing: primitive.BFloat16, fraction: 7, leastExponent: -126, greatest: 0x1.fep127},
	onnx.Float8E4M3FN: {supported: true, dtype: ir.F32, packing: primitive.Float8E4M3, fraction: 3, leastExponent: -6, greatest: 448},
	onnx.Float8E5M2:   {supported: true, dtype: ir.F32, packing: primitive.Float8E5M2, fraction: 2, leastExponent: -14, greatest: 57344},
}

// Supports reports whether a model may have tensors of a type.
func Supports(t onnx.Type) bool { return t >= 0 && int(t) < len(elements) && elements[t].supported }

// Storage says what a supported type becomes on a device that has f16, or lacks it. If packed is set, a
// file's bytes are the words of the packing. Types of 64 bits must be narrowed to dtype.
func Storage(t onnx.Type, halves bool) (dtype ir.DType, packing primitive.Packing, packed bool) {
	if t == onnx.Float16 && halves {
		return ir.F16, 0, false
	}
	return elements[t].dtype, elements[t].packing, t.Bits() < 32
}

func isFloat(t onnx.Type) bool  { return elements[t].dtype.IsFloat() }
func isSigned(t onnx.Type) bool { return elements[t].dtype == ir.I32 }

// rangeOf bounds the finite values of a type that is narrower than a word.
func rangeOf(t onnx.Type) (least, greatest float64) {
	switch count := float64(int(1) << t.Bits()); {
	case isFloat(t):
		return -elements[t].greatest, elements[t].greatest
	case isSigned(t):
		return -count / 2, count/2 - 1
	default:
		return 0, count - 1
	}
}

// Holds reports whether a type has a number. Any will do for a float, and one of 64 bits has only what its dtype does.
func Holds(t onnx.Type, value float64) bool {
	return isFloat(t) || elements[t].dtype.Holds(value) && value == math.Trunc(value) && (t == onnx.Bool || wrapNumber(t, int(value)) == int(value))
}

// wrapNumber keeps the bits that an integer type has.
func wrapNumber(t onnx.Type, number int) int {
	unused := 64 - t.Bits()
	if isSigned(t) {
		return number << unused >> unused
	}
	return int(uint64(number) << unused >> unused)
}

// wrap is wrapNumber on the GPU. It leaves other types alone.
func wrap(t onnx.Type, x *ir.Node) *ir.Node {
	if isFloat(t) || t == onnx.Bool || t.Bits() >= 32 {
		return x
	}
	unused := number(32 - t.Bits())
	return primitive.RightShift.Of(primitive.LeftShift.Of(primitive.Cast(x, elements[t].dtype), unused), unused)
}

// overflow is the size of a value that is too great for a narrow float.
func overflow(t onnx.Type) float64 {
	if t == onnx.Float8E4M3FN {
		return math.NaN()
	}
	return math.Inf(1)
}

// roundNumber gives the nearest value of a float type.
func roundNumber(t onnx.Type, value float64) float64 {
	switch t {
	case onnx.Float64:
		return value
	case onnx.Float32:
		return float64(float32(value))
	}
	e := &elements[t]
	_, exponent := math.Frexp(value)
	unit := math.Ldexp(1, max(exponent-1, e.leastExponent)-e.fraction)
	if value = math.RoundToEven(value/unit) * unit; math.Abs(value) > e.greatest {
		return math.Copysign(overflow(t), value)
	}
	return value
}

// roundNarrow is roundNumber on the GPU, for f32 and a type that the device cannot store. A gradient passes straight through.
func roundNarrow(t onnx.Type, x *ir.Node) *ir.Node {
	const bias, fractionBits = 127, 23
	e, value := &elements[t], primitive.StopGradient(x)
	power := func(biased *ir.Node) *ir.Node {
		return primitive.WithBits(primitive.LeftShift.Of(biased, number(fractionBits)), ir.F32)
	}
	exponent := primitive.RightShift.Of(primitive.Bits(abs(value)), number(fractionBits))
	unit := sub(maximum(exponent, number(max(bias+e.leastExponent, 1+e.fraction))), number(e.fraction))
	rounded := mul(primitive.Round.Of(mul(value, power(sub(number(2*bias), unit)))), power(unit))
	rounded = where(less(number(e.greatest), abs(rounded)), mul(primitive.Sign.Of(value), number(overflow(t))), rounded)
	if x.Traced() {
		return where(primitive.IsFinite.Of(rounded), add(rounded, sub(x, value)), rounded)
	}
	return rounded
}

// decodeFloat takes the bits of a float type.
func decodeFloat(t onnx.Type, bits uint64) float64 {
	switch t {
	case onnx.Float64:
		return math.Float64frombits(bits)
	case onnx.Float32:
		return float64(math.Float32frombits(uint32(bits)))
	}
	e, signBit := &elements[t], uint64(1)<<(t.Bits()-1)
	leading := uint64(1) << e.fraction
	exponent, digits := int(bits&(signBit-1)/leading), bits%leading
	if exponent > 0 {
		exponent, digits = exponent-1, digits+leading
	}
	size := math.Ldexp(float64(digits), exponent+e.leastExponent-e.fraction)
	if size > e.greatest {
		if size = math.Inf(1); digits != leading {
			size = math.NaN()
		}
	}
	if bits&signBit != 0 {
		return -size
	}
	return size
}
