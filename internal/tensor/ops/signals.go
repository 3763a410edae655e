package ops

import (
	"example.com/weft/internal/tensor/ir"
	"example.com/weft/internal/tensor/primitive"
)

// Complex numbers are held along a last axis of 2, with the real part first. That axis is not counted:
// axis -1 is the one before it. So one number names the same axis of a real signal and of its spectrum.

func asComplex(x *ir.Node) *ir.Node {
	if rank := len(x.Shape); rank == 0 || x.Shape[rank-1] != 2 {
		ir.Refuse("expected complex numbers as [..., 2], not shape %v: rfft transforms real ones", x.Shape)
	}
	return primitive.Cast(x, ir.F32)
}

// signalAxes checks the axes of a transform, among the first rank of x, and counts negative ones from the end.
func signalAxes(x *ir.Node, rank int, axes []int) []int {
	checked := make([]int, len(axes))
	for i, axis := range axes {
		if rank < len(x.Shape) && (axis < -rank || axis >= rank) {
			ir.Refuse("there is no axis %d for complex numbers of shape %v, whose last axis is not counted", axis, x.Shape)
		}
		checked[i] = x.AxisAmong(axis, rank)
		if x.Shape[checked[i]] == 0 {
			ir.Refuse("axis %d of shape %v has no elements to transform", axis, x.Shape)
		}
	}
	if len(axes) == 2 && checked[0] == checked[1] {
		ir.Refuse("axes %v name one axis twice", axes)
	}
	return checked
}

// twoAxes takes nil for the last two.
func twoAxes(axes []int) []int {
	if axes == nil {
		return []int{-2, -1}
	}
	if len(axes) != 2 {
		ir.Refuse("expected two axes, not %v", axes)
	}
	return axes
}

// transformed is f32.
func transformed(x *ir.Node, axes []int, inverse bool) *ir.Node {
	x = asComplex(x)
	for _, axis := range signalAxes(x, len(x.Shape)-1, axes) {
		x = primitive.Fourier(x, axis, inverse)
		if inverse {
			x = primitive.Mul.Of(x, ir.Number(1/float64(x.Shape[axis])))
		}
	}
	return x
}

// fromReal halves the last of the axes.
func fromReal(x *ir.Node, axes []int) *ir.Node {
	axes = signalAxes(x, len(x.Shape), axes)
	last := len(axes) - 1
	return likeFloat(transformed(primitive.RealFourier(primitive.Cast(x, ir.F32), axes[last]), axes[:last], false), x)
}

// toReal inverts fromReal. The spectrum is cut, or padded with zeros, to suit the length, which may be [Absent].
func toReal(x *ir.Node, length int, axes []int) *ir.Node {
	spectrum := asComplex(x)
	axes = signalAxes(x, len(x.Shape)-1, axes)
	last := len(axes) - 1
	if length == Absent {
		length = 2 * (x.Shape[axes[last]] - 1)
	}
	if length < 1 {
		ir.Refuse("the length must be 1 or more, not %d", length)
	}
	spectrum = transformed(primitive.Part(spectrum, axes[last], 0, length/2+1), axes[:last], true)
	return likeFloat(primitive.Mul.Of(primitive.InverseRealFourier(spectrum, axes[last], length), ir.Number(1/float64(length))), x)
}

// FFTAlong transforms complex numbers along an axis.
func FFTAlong(x *ir.Node, axis int) *ir.Node { return likeFloat(transformed(x, []int{axis}, false), x) }

// IFFTAlong inverts FFTAlong.
func IFFTAlong(x *ir.Node, axis int) *ir.Node { return likeFloat(transformed(x, []int{axis}, true), x) }

// RFFT gives the first length/2 + 1 terms of the transform of real numbers.
func RFFT(x *ir.Node, axis int) *ir.Node { return fromReal(x, []int{axis}) }

// IRFFT inverts RFFT.
func IRFFT(x *ir.Node, length, axis int) *ir.Node { return toReal(x, length, []int{axis}) }

// FFT2 transforms complex numbers along two axes.
func FFT2(x *ir.Node, axes []int) *ir.Node { return likeFloat(transformed(x, twoAxes(axes), false), x) }

// IFFT2 inverts FFT2.
func IFFT2(x *ir.Node, axes []int) *ir.Node { return likeFloat(transformed(x, twoAxes(axes), true), x) }

// RFFT2 transforms real numbers along two axes, and keeps half of the second.
func RFFT2(x *ir.Node, axes []int) *ir.Node { return fromReal(x, twoAxes(axes)) }

// IRFFT2 inverts RFFT2. The length is that of the second axis.
func IRFFT2(x *ir.Node, length int, axes []int) *ir.Node { return toReal(x, length, twoAxes(axes)) }

// ComplexMul multiplies complex numbers, with broadcasting.
func ComplexMul(a, b *ir.Node) *ir.Node {
	return primitive.Cast(primitive.ComplexProduct(asComplex(a), asComplex(b)), primitive.CommonType(a, b).OrFloat())
}

// Conj negates the imaginary parts of complex numbers.
func Conj(x *ir.Node) *ir.Node { return likeFloat(primitive.Conjugate(asComplex(x)), x) }
