package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// spectrum transforms complex numbers along an axis, with gonum.
func (a array) spectrum(axis int) array {
	length, inner := a.shape[axis], sizeOf(a.shape[axis+1:])
	result, points, plan := array{a.shape, slices.Clone(a.data)}, make([]complex128, length), fourier.NewCmplxFFT(length)
	for outer := 0; outer < len(a.data); outer += length * inner {
		for start := outer; start < outer+inner; start += 2 {
			for i := range points {
				points[i] = complex(a.data[start+i*inner], a.data[start+i*inner+1])
			}
			for i, term := range plan.Coefficients(nil, points) {
				result.data[start+i*inner], result.data[start+i*inner+1] = real(term), imag(term)
			}
		}
	}
	return result
}

// halfSpectrum transforms real numbers along an axis.
func (a array) halfSpectrum(axis int) array {
	rank := len(a.shape)
	whole := generate(append(slices.Clone(a.shape), 2), func(at []int) float64 { return a.at(at[:rank]...) * truth(at[rank] == 0) }).spectrum(axis)
	return generate(replaced(whole.shape, axis, a.shape[axis]/2+1), func(at []int) float64 { return whole.at(at...) })
}

// A term of the spectrum of n random numbers is about the square root of n.
func (r rig) nearSpectrum(name string, got *T, want array, length int) {
	r.Helper()
	r.within(name, got, want, 3e-6, math.Sqrt(float64(length)))
}

func (r rig) checkComplexTransform(axis int, shape ...int) {
	r.Helper()
	x := r.random(append(shape, 2)...)
	want := x.spectrum(axis)
	// With a factor, the transform shares its shaders with the inverse, which saves compiling them.
	r.nearSpectrum(fmt.Sprint("fft along ", axis), r.of(x).FFTAlong(axis-len(shape)).Mul(1), want, shape[axis])
	r.within(fmt.Sprint("ifft along ", axis), r.of(want).IFFTAlong(axis), x, 3e-6, 1)
}

func (r rig) checkRealTransform(axis int, shape ...int) {
	r.Helper()
	x := r.random(shape...)
	want := x.halfSpectrum(axis)
	r.nearSpectrum(fmt.Sprint("rfft along ", axis), r.of(x).RFFT(axis), want, shape[axis])
	r.within(fmt.Sprint("irfft along ", axis), r.of(want).IRFFT(shape[axis], axis-len(shape)), x, 3e-6, 1)
}

func TestFFT(t *testing.T) {
	r := open(t)
	r.checkComplexTransform(1, 3, 60)
	r.checkRealTransform(1, 37, 24)
	x := r.random(2, 8, 2)
	r.near("fft", r.of(x).FFT().Mul(1), x.spectrum(1))
	r.near("ifft", r.of(x.spectrum(1)).IFFT(), x)
}

func TestFFTSweep(t *testing.T) {
	r := open(t)
	// Large and small radices, one to three stages, several passes, and Bluestein's way.
	for _, length := range []int{1, 2, 7 * 9, 11 * 19, 1024, 4096, 2 * 3 * 5 * 7 * 13, 2 * 23} {
		r.checkComplexTransform(1, 1+r.IntN(40000/length+1), length)
	}
	r.checkComplexTransform(1, 3, 12, 1+r.IntN(50))
	r.checkComplexTransform(0, 1500, 5)
	for _, length := range []int{1, 2, 15, 400, 9000} {
		r.checkRealTransform(1, 2+r.IntN(40), length)
	}
	r.checkRealTransform(1, 2, 10, 3, 7)
	r.checkRealTransform(0, 23, 3)
}

// A large prime factor takes a convolution, in one kernel or in several passes.
func TestFFTByConvolutionSweep(t *testing.T) {
	r := open(t)
	r.checkComplexTransform(1, 3, 397)
	r.checkComplexTransform(1, 2, 2*1031)
	r.checkRealTransform(1, 2, 2*149, 5)
}

// A tone has all of its spectrum in one term, so no reference is needed. The squares of the prime's places pass 2³².
func TestLongFFTSweep(t *testing.T) {
	r := open(t)
	for _, length := range []int{3 << 17, 100003} {
		frequency := r.IntN(length)
		tone := generate([]int{length, 2}, func(at []int) float64 {
			return math.Cos(2*math.Pi*float64(at[0]*frequency%length)/float64(length) - float64(at[1])*math.Pi/2)
		})
		want := generate(tone.shape, func(at []int) float64 { return float64(length) * truth(at[0] == frequency && at[1] == 0) })
		r.within("a tone", r.of(tone).FFT(), want, 1e-6, float64(length))
	}
}

func TestFFT2Sweep(t *testing.T) {
	r := open(t)
	x, picture := r.random(2, 6, 5, 2), r.random(5, 6, 3)
	want, half := x.spectrum(1).spectrum(2), picture.halfSpectrum(1).spectrum(0)
	r.near("fft2", r.of(x).FFT2(), want)
	r.near("ifft2", r.of(want).IFFT2(-1, 1), x)
	r.near("rfft2", r.of(picture).RFFT2(0, 1), half)
	r.near("irfft2", r.of(half).IRFFT2(6, 0, 1), picture)
}

func TestIRFFTFitsItsSpectrum(t *testing.T) {
	r := open(t)
	// The imaginary parts of the first term, and of the middle one, have no effect.
	for _, terms := range []int{2, 3, 5} {
		x := r.random(terms, 2)
		r.near("irfft", r.of(x).IRFFT(4, 0), generate([]int{4}, func(at []int) (sum float64) {
			for k, copies := range []float64{1, 2, 1}[:min(terms, 3)] {
				sin, cos := math.Sincos(math.Pi / 2 * float64(k*at[0]))
				sum += copies * (x.at(k, 0)*cos - x.at(k, 1)*sin) / 4
			}
			return sum
		}))
	}
}

func TestComplexArithmetic(t *testing.T) {
	r := open(t)
	a, b := r.random(3, 1, 2), r.random(4, 2)
	r.near("a times b's conjugate", r.of(a).ComplexMul(r.of(b).Conj()), generate([]int{3, 4, 2}, func(at []int) float64 {
		product := complex(a.at(at[0], 0, 0), a.at(at[0], 0, 1)) * complex(b.at(at[1], 0), -b.at(at[1], 1))
		return []float64{real(product), imag(product)}[at[2]]
	}))
}

func TestWindowedRFFTIsOneKernel(t *testing.T) {
	r := open(t)
	if count := r.kernels(r.of(r.random(5, 24)).Mul(r.of(r.random(24))).RFFT(-1).Square()); count != 1 {
		t.Errorf("it took %d kernels", count)
	}
}

func TestFourierDerivativesSweep(t *testing.T) {
	r := open(t)
	for name, f := range map[string]unary{
		"fft":        func(x *T) *T { return x.FFTAlong(0) },
		"rfft":       func(x *T) *T { return x.Reshape(5, 6).RFFT(1) },
		"odd rfft":   func(x *T) *T { return x.RFFT(0) },
		"irfft":      func(x *T) *T { return x.IRFFT(4, 1) },
		"odd irfft":  func(x *T) *T { return x.IRFFT(5, 1) },
		"complexMul": func(x *T) *T { return x.ComplexMul(x.Flip(0).Conj()) },
	} {
		r.checkGradient(name, func(p ...*T) *T { return f(p[0]) }, r.random(5, 3, 2))
		r.checkTransforms(name, func(p ...*T) *T { return f(p[0]) }, r.random(5, 3, 2))
	}
}

func TestFourierRefusals(t *testing.T) {
	r := open(t)
	x := tensor.Zeros(r.device, tensor.F32, 3, 4, 2)
	r.fails(x.Reshape(6, 4).FFT().Err(), gpu.ErrArgument, "[..., 2]")
	r.fails(x.FFTAlong(2).Err(), gpu.ErrArgument, "not counted")
	r.fails(x.RFFT(3).Err(), gpu.ErrArgument, "no axis 3")
	r.fails(x.FFT2(1, -1).Err(), gpu.ErrArgument, "twice")
	r.fails(x.RFFT2(1).Err(), gpu.ErrArgument, "two axes")
	r.fails(x.IRFFT(0, 0).Err(), gpu.ErrArgument, "1 or more")
	r.fails(x.IRFFT(1<<40, 0).Err(), gpu.ErrLimit)
	r.fails(x.ComplexMul(x.Reshape(24)).Err(), gpu.ErrArgument, "[..., 2]")
	empty := x.Slice(0, 0, 0, 1)
	r.fails(empty.RFFT(0).Err(), gpu.ErrArgument, "no elements")
	r.exact("no signals", empty.RFFT(1), array{shape: []int{0, 3, 2, 2}})
}
