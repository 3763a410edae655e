package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// cast converts from its input's type to its node's.
type cast struct {
	// bits keeps an element's bits, rather than its value. One of the two types is u32.
	bits bool
}

// Bits returns the bits of the elements, as u32. Those of an f16 are the low half.
func Bits(x *ir.Node) *ir.Node { return WithBits(x, ir.U32) }

// WithBits undoes [Bits].
func WithBits(x *ir.Node, dtype ir.DType) *ir.Node {
	if x.DType == dtype {
		return x
	}
	return newFused(cast{bits: true}, x.As(dtype), x)
}

// Cast converts as NumPy's astype does, except that floats beyond an integer type saturate, and NaN
// becomes 0.
func Cast(x *ir.Node, dtype ir.DType) *ir.Node {
	switch {
	case x.Weak:
		// Straight from the number, which may not fit f32.
		return ir.New(x.Op, x.As(dtype))
	case x.DType == dtype:
		return x
	}
	return newFused(cast{}, x.As(dtype), x)
}

// IsCast reports whether a node only converts the values of its input.
func IsCast(n *ir.Node) bool { return n.Op == cast{} }

// conversions has the WGSL by the type that it gives.
var conversions = [...]code{
	ir.Bool: {float: "u32(magnitudeBits($0) != 0u)", signed: "u32($0 != 0)", unsigned: "min($0, 1u)"},
	ir.U32:  {float: "toUnsigned($0)", signed: "u32($0)"},
	ir.I32:  {float: "toSigned($0)", signed: "i32($0)"},
	ir.F16:  {float: "f32($0)"},
	ir.F32:  {float: "f32($0)"},
}

func (cast) Name() string                       { return "cast" }
func (p cast) AppendParameters(k ir.Key) ir.Key { return k.Bool(p.bits) }

// The backward pass gives each gradient the type of its node.
func (cast) Gradient(_ *ir.Node, _ int, of []*ir.Node) *ir.Node { return of[0] }

func (p cast) Vectorize(n *ir.Node, s Samples) *ir.Node { return newFused(p, s.Type(n), s.Input(0)) }

func (p cast) Widens(v *codegen.Value) bool {
	return !p.bits && v.DType == ir.F32 && len(v.Inputs) == 1 && v.Inputs[0].DType == ir.F16
}

func (cast) Cost(v *codegen.Value) int                 { return 1 + roundingCost(v) }
func (cast) Access(*codegen.Value, int) codegen.Access { return codegen.InPlace }

func (p cast) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x := v.Inputs[0]
	switch {
	case p.bits && x.DType == ir.F16:
		return k.Let("bitsOfHalf($0)", k.Element(x, at))
	case p.bits && v.DType == ir.F16:
		return k.Let("halfWithBits($0)", k.Element(x, at))
	case p.bits:
		return k.Let("bitcast<$0>($1)", v.DType.Format().Computed, k.Element(x, at))
	}
	return rounded(k, v, k.Let(conversions[v.DType].of(x.DType), k.Element(x, at)))
}
