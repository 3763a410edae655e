package primitive

import "example.com/weft/internal/tensor/ir"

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
