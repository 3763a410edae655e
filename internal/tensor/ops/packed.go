package ops

import (
	"math"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Pack returns words that hold the low bits of each of some integers.
func Pack(x *ir.Node, bits int) *ir.Node {
	perWord := 32 / bits
	words := codegen.CeilDiv(x.Size, perWord)
	low := primitive.BitwiseAnd.Of(primitive.Cast(x, ir.U32), primitive.Int(1<<bits-1))
	padded := primitive.Reshape(primitive.Part(flat(low), 0, 0, words*perWord), []int{words, perWord})
	shifts := primitive.Mul.Of(primitive.Cast(primitive.Counting(perWord), ir.U32), primitive.Int(bits))
	return primitive.Sum.Over(primitive.LeftShift.Of(padded, shifts), []int{1}, false)
}

// FloatFormat is a kind of float that is narrower than f32.
type FloatFormat uint8

// The formats.
const (
	BFloat16 FloatFormat = iota
	Float16
	Float8E4M3FN
	Float8E5M2
)

var floatPackings = [...]primitive.Packing{
	BFloat16: primitive.BFloat16, Float16: primitive.Float16, Float8E4M3FN: primitive.Float8E4M3, Float8E5M2: primitive.Float8E5M2,
}

// DecodeFloats takes the low bits of each integer as a float, and gives those as a packed f32 tensor.
func DecodeFloats(x *ir.Node, format FloatFormat) *ir.Node {
	if int(format) >= len(floatPackings) {
		ir.Refuse("there is no float format %d", int(format))
	}
	if x.DType != ir.I32 && x.DType != ir.U32 {
		ir.Refuse("the bits of floats must be given as integers, not %s", x.DType)
	}
	packing := floatPackings[format]
	switch own, isPlain := primitive.FormOf(x).Plain(); {
	case isPlain && own.Bits() < packing.Bits():
		ir.Refuse("this format takes %d bits, and these integers have %d: give the bytes as 16-bit integers", packing.Bits(), own.Bits())
	case isPlain && own.Bits() == packing.Bits():
		return packing.Widened(primitive.AppendParts(nil, x)[0], x.As(ir.F32))
	}
	return packing.Widened(Pack(x, packing.Bits()), x.As(ir.F32))
}

// Quantize rounds x to signed integers of 4 or 8 bits, times a scale for each block of neighbours along
// the last axis. A row's last block may be shorter.
func Quantize(x *ir.Node, bits, block int) *ir.Node {
	packing := primitive.Int8
	switch {
	case bits == 4:
		packing = primitive.Int4
	case bits != 8:
		ir.Refuse("bits must be 4 or 8, not %d", bits)
	}
	if block < 1 {
		ir.Refuse("a block needs at least one element, not %d", block)
	}
	if !x.DType.IsFloat() {
		ir.Refuse("only f32 and f16 tensors can be quantized, not %s: cast it first", x.DType)
	}
	if x.Size == 0 {
		return x
	}

	// Zeros fill each row up to whole blocks, and each block up to whole words.
	rows, length := x.Rows()
	block = min(block, length)
	perRow := codegen.CeilDiv(length, block)
	room := codegen.CeilDiv(block, packing.PerWord()) * packing.PerWord()
	wholeRows := primitive.Part(primitive.Reshape(primitive.Cast(x, x.DType), []int{rows, length}), 1, 0, perRow*block)
	blocks := primitive.Part(primitive.Reshape(wholeRows, []int{rows * perRow, block}), 1, 0, room)

	values, top := primitive.Cast(primitive.StopGradient(blocks), ir.F32), 1<<(bits-1)-1
	scales := scalesFor(Max(primitive.Abs.Of(values), []int{1}, true), top, x.DType == ir.F16 && bits == 4)
	steps := primitive.Round.Of(primitive.Div.Of(values, scales))
	steps = primitive.Minimum.Of(primitive.Maximum.Of(steps, primitive.Int(-top)), primitive.Int(top))
	words := Pack(primitive.Cast(steps, ir.I32), bits)
	packed := primitive.Widen{Packing: packing, Block: room}.Scaled(words, scales, blocks)

	wholeRows = primitive.Reshape(primitive.Part(packed, 1, 0, block), wholeRows.Shape)
	return primitive.Reshape(primitive.Part(wholeRows, 1, 0, length), x.Shape)
}

// scalesFor divides each block's greatest magnitude into top steps. A scale has so few digits that its
// multiples are exact, in f32 or on request in f16. So every kernel widens an element to the same bits,
// and quantizing the result again changes nothing.
func scalesFor(greatest *ir.Node, top int, exactInHalves bool) *ir.Node {
	scales, droppedBits := primitive.Div.Of(greatest, primitive.Int(top)), 8
	if exactInHalves {
		scales, droppedBits = primitive.Cast(primitive.Cast(scales, ir.F16), ir.F32), 16
	}
	dropped := primitive.Int(droppedBits)
	kept := primitive.RightShift.Of(primitive.Add.Of(primitive.Bits(scales), primitive.Int(1<<droppedBits/2)), dropped)
	short := primitive.WithBits(primitive.LeftShift.Of(kept, dropped), ir.F32)
	return primitive.Where.Of(primitive.IsFinite.Of(greatest), short, ir.Number(math.NaN()))
}
