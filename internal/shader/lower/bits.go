package lower

import (
	"example.com/weft/internal/shader/flat"
	"example.com/weft/internal/shader/typed"
)

func (l *lowerer) mask(x *flat.Value, bits int) *flat.Value    { return l.Op(flat.And, x, l.Int(bits)) }
func (l *lowerer) shiftLeft(x *flat.Value, n int) *flat.Value  { return l.Op(flat.Shl, x, l.Int(n)) }
func (l *lowerer) shiftRight(x *flat.Value, n int) *flat.Value { return l.Op(flat.ShrU, x, l.Int(n)) }

// bitFunction returns nil for a name that is no function of an integer's bits.
func (l *lowerer) bitFunction(name string, kind typed.Kind, args []*flat.Value) *flat.Value {
	x := args[0]
	switch name {
	case "countLeadingZeros":
		return l.Op(flat.LeadingZeros, x)
	case "countTrailingZeros":
		return l.Op(flat.TrailingZeros, x)
	case "countOneBits":
		return l.Op(flat.Ones, x)
	case "firstLeadingBit":
		if kind == typed.I32 {
			x = l.Op(flat.Xor, x, l.Op(flat.ShrS, x, l.Int(31)))
		}
		return l.Op(flat.Sub, l.Int(31), l.Op(flat.LeadingZeros, x))
	case "firstTrailingBit":
		return l.pick(l.Op(flat.Eq, x, l.Int(0)), l.Int(-1), l.Op(flat.TrailingZeros, x))
	case "reverseBits":
		for i, evens := range []int{0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff} {
			x = l.Op(flat.Or, l.shiftLeft(l.mask(x, evens), 1<<i), l.mask(l.shiftRight(x, 1<<i), evens))
		}
		return x
	case "extractBits":
		offset, count := l.bitRange(args[1], args[2])
		return l.pick(l.Op(flat.Eq, count, l.Int(0)), l.Int(0), l.extract(kind, x, offset, count))
	case "insertBits":
		offset, count := l.bitRange(args[2], args[3])
		field := l.Op(flat.Shl, l.Op(flat.ShrU, l.Int(-1), l.Op(flat.Sub, l.Int(32), count)), offset)
		changes := l.Op(flat.And, l.Op(flat.Xor, x, l.Op(flat.Shl, args[1], offset)), field)
		return l.pick(l.Op(flat.Eq, count, l.Int(0)), x, l.Op(flat.Xor, x, changes))
	default:
		return nil
	}
}

// bitRange cuts a range of bits off at the end of the word.
func (l *lowerer) bitRange(offset, count *flat.Value) (safeOffset, safeCount *flat.Value) {
	offset = l.Op(flat.MinU, offset, l.Int(32))
	return offset, l.Op(flat.MinU, count, l.Op(flat.Sub, l.Int(32), offset))
}

// extract takes a field that is not empty, with its sign if it is an i32.
func (l *lowerer) extract(kind typed.Kind, x, offset, count *flat.Value) *flat.Value {
	spare := l.Op(flat.Sub, l.Int(32), count)
	return l.operate(">>", kind, l.Op(flat.Shl, x, l.Op(flat.Sub, spare, offset)), spare)
}

func (l *lowerer) unpack(kind typed.Kind, word *flat.Value, count int) []*flat.Value {
	width := 32 / count
	return each(count, func(i int) *flat.Value { return l.extract(kind, word, l.Int(i*width), l.Int(width)) })
}

// pack joins the low bits of what field makes of each value.
func (l *lowerer) pack(values []*flat.Value, field func(*flat.Value) *flat.Value) []*flat.Value {
	width := 32 / len(values)
	fields := each(len(values), func(i int) *flat.Value { return l.shiftLeft(l.mask(field(values[i]), 1<<width-1), i*width) })
	return []*flat.Value{l.reduce(flat.Or, fields)}
}

func (l *lowerer) packNormalized(values []*flat.Value, low, largest float64) []*flat.Value {
	return l.pack(values, func(x *flat.Value) *flat.Value {
		return l.Op(flat.SOfFloat, l.Op(flat.Floor, l.plus(l.scale(l.clamp(x, low, 1), largest), 0.5)))
	})
}

func (l *lowerer) unpackNormalized(kind typed.Kind, word *flat.Value, count int, largest float64) []*flat.Value {
	fields := l.unpack(kind, word, count)
	return each(count, func(i int) *flat.Value {
		x := l.div(l.Op(flat.FloatOfS, fields[i]), l.Float(largest))
		if kind == typed.I32 {
			return l.Op(flat.FMax, x, l.Float(-1))
		}
		return x
	})
}

// packing returns nil for a name that packs or unpacks nothing.
func (l *lowerer) packing(name string, args []typedScalars) []*flat.Value {
	x := args[0].scalars
	switch name {
	case "pack4x8unorm":
		return l.packNormalized(x, 0, 255)
	case "pack4x8snorm":
		return l.packNormalized(x, -1, 127)
	case "pack2x16unorm":
		return l.packNormalized(x, 0, 65535)
	case "pack2x16snorm":
		return l.packNormalized(x, -1, 32767)
	case "pack2x16float":
		return l.pack(x, func(v *flat.Value) *flat.Value { return l.bitsOfHalf(l.toHalf(v)) })
	case "pack4xI8", "pack4xU8":
		return l.pack(x, func(v *flat.Value) *flat.Value { return v })
	case "pack4xI8Clamp":
		return l.pack(x, func(v *flat.Value) *flat.Value { return l.Op(flat.MinS, l.Op(flat.MaxS, v, l.Int(-128)), l.Int(127)) })
	case "pack4xU8Clamp":
		return l.pack(x, func(v *flat.Value) *flat.Value { return l.Op(flat.MinU, v, l.Int(255)) })
	case "unpack4x8unorm":
		return l.unpackNormalized(typed.U32, x[0], 4, 255)
	case "unpack4x8snorm":
		return l.unpackNormalized(typed.I32, x[0], 4, 127)
	case "unpack2x16unorm":
		return l.unpackNormalized(typed.U32, x[0], 2, 65535)
	case "unpack2x16snorm":
		return l.unpackNormalized(typed.I32, x[0], 2, 32767)
	case "unpack2x16float":
		return []*flat.Value{l.halfWithBits(x[0]), l.halfWithBits(l.shiftRight(x[0], 16))}
	case "unpack4xI8":
		return l.unpack(typed.I32, x[0], 4)
	case "unpack4xU8":
		return l.unpack(typed.U32, x[0], 4)
	case "dot4I8Packed":
		return []*flat.Value{l.dot(typed.I32, l.unpack(typed.I32, x[0], 4), l.unpack(typed.I32, args[1].at(0), 4))}
	case "dot4U8Packed":
		return []*flat.Value{l.dot(typed.U32, l.unpack(typed.U32, x[0], 4), l.unpack(typed.U32, args[1].at(0), 4))}
	default:
		return nil
	}
}
