package primitive

import "example.com/weft/internal/tensor/ir"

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
