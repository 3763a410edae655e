package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// Complex numbers are f32 along a last axis of 2, with the real part first.

// partSigns is 1 for the real part, and -1 for the imaginary one.
func partSigns() *ir.Node { return Sub.Of(Int(1), Mul.Of(Counting(2), Int(2))) }

// Conjugate negates the imaginary parts.
func Conjugate(x *ir.Node) *ir.Node { return Mul.Of(x, partSigns()) }

// ComplexProduct multiplies complex numbers, with broadcasting.
func ComplexProduct(a, b *ir.Node) *ir.Node {
	last := len(b.Shape) - 1
	turned := Conjugate(Reverse(a, len(a.Shape)-1))
	return Sub.Of(Mul.Of(a, Part(b, last, 0, 1)), Mul.Of(turned, Part(b, last, 1, 1)))
}

// chirp takes i32 places m to the complex numbers exp(-πi m² / length).
type chirp struct{ length int }

func (p chirp) of(places *ir.Node) *ir.Node {
	return newLaunched(p, ir.TypeOf(ir.F32, ir.Join(places.Shape, []int{2})), places)
}

func (chirp) Name() string                       { return "chirp" }
func (p chirp) AppendParameters(k ir.Key) ir.Key { return k.Int(p.length) }

// The places are integers, and are never asked for.
func (chirp) Gradient(*ir.Node, int, []*ir.Node) *ir.Node { return nil }

func (p chirp) Vectorize(_ *ir.Node, s Samples) *ir.Node { return p.of(s.Input(0)) }

// Fusion has it stored, since it is costly, and is used for every signal of a batch.
func (chirp) Fusion(*codegen.Value, *codegen.Target) (codegen.Fusion, bool) {
	return codegen.Fusion{Before: codegen.MaxCost, Inputs: codegen.Moved}, true
}

func (p chirp) Lower(b *codegen.Builder, v *codegen.Value, results []*codegen.Result) {
	k := b.NewKernel()
	k.Loader("place", v.Inputs[0], codegen.Dims{1, 1, v.Size / 2})
	k.Write("fn load(i: u32, j: u32, k: u32) -> f32 { return chirp(u32(abs(place(i, j, k / 2u))), $0)[k % 2u]; }\n", k.Number(2*p.length))
	k.Storer("store", ir.F32, results[0], codegen.Dims{1, 1, v.Size})
	k.LaunchMap(v)
}
