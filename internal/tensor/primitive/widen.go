package primitive

import (
	"math/bits"

	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Packing is a way to keep several numbers in each u32, the first in its lowest bits.
type Packing uint8

// The packings.
const (
	Int4 Packing = iota
	Int8
	Uint8
	Int16
	Uint16
	Float16
	BFloat16
	Float8E4M3
	Float8E5M2
	Uint4
	Int2
	Uint2
	Excess4 // from -8 to 7, kept as 8 more
)

// packings has the WGSL that takes a number out of the word $0. $1 counts the bits below the number,
// and $2 those above it.
var packings = [...]struct {
	bits  int
	dtype ir.DType
	code  string
}{
	Int2:       {2, ir.I32, "bitcast<i32>($0 << $2) >> 30u"},
	Uint2:      {2, ir.U32, "($0 >> $1) & 0x3u"},
	Excess4:    {4, ir.I32, "bitcast<i32>(($0 ^ 0x88888888u) << $2) >> 28u"},
	Int4:       {4, ir.I32, "bitcast<i32>($0 << $2) >> 28u"},
	Uint4:      {4, ir.U32, "($0 >> $1) & 0xfu"},
	Int8:       {8, ir.I32, "bitcast<i32>($0 << $2) >> 24u"},
	Uint8:      {8, ir.U32, "($0 >> $1) & 0xffu"},
	Int16:      {16, ir.I32, "bitcast<i32>($0 << $2) >> 16u"},
	Uint16:     {16, ir.U32, "($0 >> $1) & 0xffffu"},
	Float16:    {16, ir.F32, "unpack2x16float($0 >> $1).x"},
	BFloat16:   {16, ir.F32, "fromBits(($0 << $2) & 0xffff0000u)"},
	Float8E4M3: {8, ir.F32, "fromE4M3($0 << $2)"},
	Float8E5M2: {8, ir.F32, "unpack2x16float(($0 << $2) & 0xff000000u).y"},
}

// Bits is the size of a number.
func (p Packing) Bits() int { return packings[p].bits }

// PerWord counts the numbers in a word.
func (p Packing) PerWord() int { return 32 / packings[p].bits }

// DType is the narrowest type that holds the numbers on every adapter.
func (p Packing) DType() ir.DType { return packings[p].dtype }

// Widen is a tensor that stays packed. Its inputs are the words, and for a quantized tensor a scale
// for each block. While a derivative may be wanted, a third is the tensor that was quantized.
type Widen struct {
	Packing
	// Block is how many neighbouring elements share a scale, or 0 if there are no scales.
	Block int
}

// Widened returns the numbers in some words, as a type that holds them.
func (p Packing) Widened(words *ir.Node, t ir.Type) *ir.Node {
	return newFused(Widen{Packing: p}, t, words)
}

// Scaled returns integers times the f32 scales of their blocks, which are whole words. It has the type
// of original, and passes its gradient straight through to that. The products must be exact in f32,
// and for [Int4] also in the type itself.
func (p Widen) Scaled(words, scales, original *ir.Node) *ir.Node {
	if len(original.OpenTraces()) == 0 {
		return newFused(p, original.Type, words, scales)
	}
	return newFused(p, original.Type, words, scales, original)
}

// Copy returns x's value as a node that is not packed, and shares no memory with x.
func Copy(x *ir.Node) *ir.Node { return newFused(cast{}, x.Type, x) }

// Name implements [ir.Primitive].
func (Widen) Name() string { return "widen" }

// AppendParameters implements [ir.Primitive].
func (p Widen) AppendParameters(k ir.Key) ir.Key { return k.Int(int(p.Packing)).Int(p.Block) }

// Gradient implements [ir.Differentiable].
func (Widen) Gradient(_ *ir.Node, input int, of []*ir.Node) *ir.Node {
	const original = 2
	if input != original {
		return nil
	}
	return of[0]
}

// Vectorize implements [Vectorizable].
func (p Widen) Vectorize(n *ir.Node, s Samples) *ir.Node {
	inputs := s.All()
	if len(inputs) == 3 {
		return p.Scaled(inputs[0], inputs[1], inputs[2])
	}
	// Each sample's last word may have room to spare.
	whole := ir.TypeOf(n.DType, []int{s.Count, n.Inputs[0].Size * p.PerWord()})
	return Reshape(Part(newFused(p, whole, inputs...), 1, 0, n.Size), s.Shape(n.Shape))
}

// Parts implements [codegen.Packed].
func (p Widen) Parts() int {
	if p.Block == 0 {
		return 1
	}
	return 2
}

// Cost implements [codegen.Fused].
func (p Widen) Cost(*codegen.Value) int {
	if p.Block == 0 {
		return 3
	}
	return 5
}

// Access implements [codegen.Fused].
func (Widen) Access(*codegen.Value, int) codegen.Access { return codegen.Moved }

// OnlyMoves implements [codegen.View].
func (Widen) OnlyMoves() {}

// Emit implements [codegen.Fused].
func (p Widen) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	word, place := k.Cut(at, codegen.CeilLog(p.PerWord()))
	below := k.Let("$0 * $1", place, codegen.Unsigned(p.Bits()))
	above := "(" + codegen.Unsigned(32-p.Bits()) + " - " + below + ")"
	number := k.Let(packings[p.Packing].code, k.Element(v.Inputs[0], word), below, above)
	if v.DType != p.DType() {
		number = k.Let(conversions[v.DType].of(p.DType()), number)
	}
	if p.Block == 0 {
		return number
	}
	scaled := k.Let("$0 * $1", number, k.Element(v.Inputs[1], p.blockOf(k, v, at)))
	if p.Packing == Int4 {
		return scaled
	}
	return rounded(k, v, scaled)
}

// scalesOf takes a quantized tensor of f32 apart. For any other value, scales is nil.
func scalesOf(v *codegen.Value) (unscaled, scales *codegen.Value, block int) {
	for v.Alias && v.Buffer == nil {
		v = v.Inputs[0]
	}
	p, isWidened := v.Op.(Widen)
	if !isWidened || p.Block == 0 || v.DType != ir.F32 || v.Buffer != nil {
		return nil, nil, 0
	}
	return &codegen.Value{Type: v.Type, Op: Widen{Packing: p.Packing}, Inputs: v.Inputs[:1]}, v.Inputs[1], p.Block
}

func (p Widen) blockOf(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) *codegen.Index {
	if bits.OnesCount(uint(p.Block)) != 1 {
		return codegen.NewIndex(k.Digit(at, p.Block, v.Size/p.Block)...)
	}
	block, _ := k.Cut(at, codegen.CeilLog(p.Block))
	return block
}
