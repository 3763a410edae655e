package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// cast converts from its input's type to its node's.
type cast struct {
	// bits keeps the bits of an f32, rather than its value.
	bits bool
}

// Bits returns the bits of f32 elements, as u32.
func Bits(x *ir.Node) *ir.Node { return newFused(cast{bits: true}, x.As(ir.U32), x) }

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

func (cast) Cost(v *codegen.Value) int                 { return 1 + roundingCost(v) }
func (cast) Access(*codegen.Value, int) codegen.Access { return codegen.InPlace }

func (p cast) Emit(k *codegen.Kernel, v *codegen.Value, at *codegen.Index) string {
	x := v.Inputs[0]
	if p.bits {
		return k.Let("bitcast<u32>($0)", k.Element(x, at))
	}
	return rounded(k, v, k.Let(conversions[v.DType].of(x.DType), k.Element(x, at)))
}
