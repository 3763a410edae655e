package primitive

import (
	"example.com/weft/internal/tensor/codegen"
	"example.com/weft/internal/tensor/ir"
)

// fourier transforms f32 signals along the middle axis of a grouping. Neither direction scales.
// fourier_passes.go has its kernels.
type fourier struct {
	Grouping
	inverse bool
	// real is set if the signals are real numbers. Their spectra then have only the first bins().
	real bool
}

// Fourier transforms complex numbers along an axis.
func Fourier(x *ir.Node, axis int, inverse bool) *ir.Node {
	if x.Shape[axis] == 1 {
		return x
	}
	return fourier{Grouping: groupingAt(x.Shape[:len(x.Shape)-1], axis), inverse: inverse}.of(x, x.Shape)
}

// RealFourier gives the first length/2 + 1 complex terms of the transform of real numbers.
func RealFourier(x *ir.Node, axis int) *ir.Node {
	p := fourier{Grouping: groupingAt(x.Shape, axis), real: true}
	return p.of(x, append(ir.Replace(x.Shape, axis, p.bins()), 2))
}

// InverseRealFourier takes length/2 + 1 complex terms back to length real numbers.
func InverseRealFourier(x *ir.Node, axis, length int) *ir.Node {
	shape := ir.Replace(x.Shape[:len(x.Shape)-1], axis, length)
	return fourier{Grouping: groupingAt(shape, axis), inverse: true, real: true}.of(x, shape)
}

func groupingAt(shape []int, axis int) Grouping {
	return Grouping{ir.Product(shape[:axis]), shape[axis], ir.Product(shape[axis+1:])}
}

func (p fourier) of(x *ir.Node, shape []int) *ir.Node {
	return newLaunched(&p, ir.TypeOf(ir.F32, shape), x)
}

func (p *fourier) bins() int { return p.Length/2 + 1 }

// mirrored doubles the bins of a real signal's spectrum that also stand for their mirror images, or halves them.
func (p *fourier) mirrored(spectrum *ir.Node, factor float64) *ir.Node {
	bin := Counting(p.bins(), 1, 1)
	hasImage := LogicalAnd.Of(bin, Less.Of(bin, Int((p.Length+1)/2)))
	return Mul.Of(Reshape(spectrum, []int{p.Outer, p.bins(), p.Inner, 2}), Where.Of(hasImage, ir.Number(factor), Int(1)))
}

func (*fourier) Name() string { return "fft" }

func (p *fourier) AppendParameters(k ir.Key) ir.Key {
	return p.Grouping.AppendParameters(k).Bool(p.inverse).Bool(p.real)
}

func (p *fourier) Gradient(n *ir.Node, _ int, of []*ir.Node) *ir.Node {
	back, shape := *p, n.Inputs[0].Shape
	back.inverse = !p.inverse
	switch {
	case !p.real:
		return back.of(of[0], shape)
	case p.inverse:
		return Reshape(p.mirrored(back.of(of[0], shape), 2), shape)
	}
	return back.of(p.mirrored(of[0], 0.5), shape)
}

func (p *fourier) Vectorize(n *ir.Node, s Samples) *ir.Node {
	batched := *p
	batched.Grouping = s.Grouping(p.Grouping)
	return batched.of(s.Input(0), s.Shape(n.Shape))
}

// Define serves the lengths that have a large prime factor.
func (p *fourier) Define(t ir.Type, inputs []*ir.Node) *ir.Node {
	x := inputs[0]
	switch {
	case !p.real:
		x = p.byConvolution(Reshape(x, append(p.whole(), 2)))
	case p.inverse:
		x = Part(p.byConvolution(Part(p.mirrored(x, 2), 1, 0, p.Length)), 3, 0, 1)
	default:
		x = Part(p.byConvolution(Part(Reshape(x, append(p.whole(), 1)), 3, 0, 2)), 1, 0, p.bins())
	}
	return Reshape(x, t.Shape)
}

// byConvolution is Bluestein's transform of [outer, length, inner, 2]. Since 2jk = j² + k² - (k - j)², it is
// a convolution with a chirp, which transforms of a longer and easier length can do.
func (p *fourier) byConvolution(x *ir.Node) *ir.Node {
	centre := p.Length - 1
	long := 1 << codegen.CeilLog(2*centre+1)
	if long/4*3 > 2*centre {
		long = long / 4 * 3
	}
	wave := chirp{p.Length}.of(Sub.Of(Counting(long, 1), Int(centre)))
	opposite := Conjugate(wave)
	if p.inverse {
		wave, opposite = opposite, wave
	}
	wave = Part(wave, 0, centre, p.Length)
	filter := Mul.Of(Fourier(opposite, 0, false), ir.Number(1/float64(long)))
	spectrum := Fourier(Part(ComplexProduct(x, wave), 1, 0, long), 1, false)
	convolved := Fourier(ComplexProduct(spectrum, filter), 1, true)
	return ComplexProduct(Part(convolved, 1, centre, p.Length), wave)
}
