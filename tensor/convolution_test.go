package tensor_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// sliding is a window over [batch, channels, height, width]. Pairs are height, then width.
type sliding struct {
	size, stride, dilation [2]int
	padding                [2][2]int
}

func (r rig) pair(low, high int) [2]int {
	return [2]int{low + r.IntN(high-low+1), low + r.IntN(high-low+1)}
}

func (r rig) sliding() sliding {
	return sliding{size: r.pair(1, 4), stride: r.pair(1, 3), dilation: r.pair(1, 2), padding: [2][2]int{r.pair(0, 2), r.pair(0, 2)}}
}

func (s sliding) reach(i int) int { return (s.size[i]-1)*s.dilation[i] + 1 }

func (s sliding) conv(groups int) tensor.ConvOptions {
	return tensor.ConvOptions{Stride: s.stride, Dilation: s.dilation, UnevenPadding: s.padding, Groups: groups}
}

func (s sliding) pool() tensor.PoolOptions {
	return tensor.PoolOptions{Size: s.size, Stride: s.stride, Dilation: s.dilation, UnevenPadding: s.padding}
}

// resultShape counts windows for as long as they fit, or in ceil mode until one has reached the end.
func (s sliding) resultShape(x []int, channels int, ceilMode bool) []int {
	shape := []int{x[0], channels, 0, 0}
	for i := range 2 {
		end := s.padding[i][0] + x[2+i] + s.padding[i][1]
		for start := 0; start+s.reach(i) <= end ||
			ceilMode && start-s.stride[i]+s.reach(i) < end && start < end-s.padding[i][1]; start += s.stride[i] {
			shape[2+i]++
		}
	}
	return shape
}

// taps visits each tap of a result's window, with its place in the input, which may be outside.
func (s sliding) taps(result []int, visit func(tap, row, column int)) {
	for tap := range s.size[0] * s.size[1] {
		visit(tap, result[2]*s.stride[0]+tap/s.size[1]*s.dilation[0]-s.padding[0][0], result[3]*s.stride[1]+tap%s.size[1]*s.dilation[1]-s.padding[1][0])
	}
}

// covered visits the taps that are inside one plane of an input, with their flat indices.
func (s sliding) covered(x []int, channel int, result []int, visit func(tap, index int)) {
	s.taps(result, func(tap, row, column int) {
		if row >= 0 && row < x[2] && column >= 0 && column < x[3] {
			visit(tap, ((result[0]*x[1]+channel)*x[2]+row)*x[3]+column)
		}
	})
}

func zeros(shape []int) array { return array{shape, make([]float64, sizeOf(shape))} }

// correlate gives the correlation of x and f, and the gradients of its product with g by each of them.
func (s sliding) correlate(x, f, g array) (y, byX, byF array) {
	byX, byF = zeros(x.shape), zeros(f.shape)
	inputs, outputs := f.shape[1], f.shape[0]*f.shape[1]/x.shape[1]
	return generate(g.shape, func(at []int) (sum float64) {
		slope := g.at(at...)
		for c := range inputs {
			s.covered(x.shape, at[1]/outputs*inputs+c, at, func(tap, i int) {
				j := (at[1]*inputs+c)*s.size[0]*s.size[1] + tap
				sum += x.data[i] * f.data[j]
				byX.data[i] += slope * f.data[j]
				byF.data[j] += slope * x.data[i]
			})
		}
		return sum
	}), byX, byF
}

// checkConvolution takes the input's shape, and the outputs of each group. Small whole numbers make every sum exact.
func (r rig) checkConvolution(s sliding, shape []int, groups, outputs int, withGradients bool) {
	r.Helper()
	x, f := r.integers(-3, 3, shape...), r.integers(-3, 3, groups*outputs, shape[1]/groups, s.size[0], s.size[1])
	g := r.integers(-3, 3, s.resultShape(shape, groups*outputs, false)...)
	y, byX, byF := s.correlate(x, f, g)
	name, o := fmt.Sprint(s, shape, f.shape), s.conv(groups)
	r.exact("conv2d "+name, r.of(x).Conv2D(r.of(f), o), y)
	var leftOver [2]int
	for i := range leftOver {
		leftOver[i] = (s.padding[i][0] + shape[2+i] + s.padding[i][1] - s.reach(i)) % s.stride[i]
	}
	r.exact("convTranspose2d "+name, r.of(g).ConvTranspose2D(r.of(f), o, leftOver), byX)
	if withGradients {
		gradients := tensor.Grad(func(p ...*T) *T { return p[0].Conv2D(p[1], o).Mul(r.of(g)).Sum() }, r.of(x), r.of(f))
		r.exact("by the input "+name, gradients[0], byX)
		r.exact("by the filters "+name, gradients[1], byF)
	}
}

var threeByThree = sliding{size: [2]int{3, 3}, stride: [2]int{2, 2}, dilation: [2]int{1, 1}, padding: [2][2]int{{1, 1}, {1, 0}}}

func TestConvolution(t *testing.T) {
	open(t).checkConvolution(threeByThree, []int{2, 4, 9, 8}, 2, 2, true)
}

func TestConvolutionSweep(t *testing.T) {
	r := open(t)
	for i := range 4 {
		groups := 1 + r.IntN(3)
		r.checkConvolution(r.sliding(), []int{1 + r.IntN(2), groups * (1 + r.IntN(5)), 7 + r.IntN(20), 7 + r.IntN(9)}, groups, 1+r.IntN(5), i < 3)
	}
	// Enough outputs for a matrix product.
	r.checkConvolution(r.sliding(), []int{2, 36, 9, 8}, 2, 17, false)
	// Many channels and few results are summed in parts, of which the last is short.
	r.checkConvolution(threeByThree, []int{2, 2 * 71, 6, 5}, 2, 3, false)
	// A tall window takes two turns, and a stride passes the width.
	r.checkConvolution(sliding{size: [2]int{14, 1}, stride: [2]int{1, 4}, dilation: [2]int{1, 1}}, []int{2, 2, 19, 3}, 2, 1, true)
}

func TestLongStripsSweep(t *testing.T) {
	r := open(t)
	// This is large enough for the longest strips, and for a thread to sum several of them into a filter's gradient.
	s := threeByThree
	s.stride = [2]int{1, 1}
	r.checkConvolution(s, []int{2, 30, 99, 101}, 30, 1, true)
}

func TestWindowTransformsSweep(t *testing.T) {
	r := open(t)
	conv := func(p ...*T) *T { return p[0].Conv2D(p[1], threeByThree.conv(2)) }
	pool := func(p ...*T) *T { return p[0].MaxPool2D(threeByThree.pool()) }
	// The transforms of a gradient reach every rule of the kernels that it is made of.
	slope := func(f tensor.Func, by int) tensor.Func {
		return func(p ...*T) *T { return tensor.Grad(func(q ...*T) *T { return f(q...).Square().Sum() }, p...)[by] }
	}
	x, f := r.spread(-1, 1, 2, 2, 5, 4), r.random(2, 1, 3, 3)
	r.checkTransforms("conv2d by its input", slope(conv, 0), x, f)
	r.checkTransforms("conv2d by its filters", slope(conv, 1), x, f)
	r.checkTransforms("maxPool2d", slope(pool, 0), x)
	r.checkGradient("second derivatives of conv2d", func(p ...*T) *T { return slope(conv, 0)(p...).Sum().Add(slope(conv, 1)(p...)) }, x, f)
}

func pixels(data ...float64) array { return array{[]int{1, 1, 1, len(data)}, data} }

func TestIntegerWindows(t *testing.T) {
	r := open(t)
	const big = 1 << 25
	x := r.signed(pixels(-big-1, -big-3, -7))
	r.exact("maxPool2d", x.MaxPool2D(tensor.PoolOptions{Size: [2]int{1, 2}, SamePadding: true}), pixels(-big-1, -7))
	r.exact("conv2d", x.Conv2D(r.signed(pixels(2, -1)), tensor.ConvOptions{}), pixels(-big+1, -2*big+1))
}

func TestMaxPoolOfNaN(t *testing.T) {
	r := open(t)
	x, o := r.of(pixels(1, math.NaN(), 3, 3, -inf)), tensor.PoolOptions{Size: [2]int{1, 2}, CeilMode: true}
	r.exact("maxPool2d", x.MaxPool2D(o), pixels(math.NaN(), 3, -inf))
	r.exact("its gradient", tensor.Grad(func(p ...*T) *T { return p[0].MaxPool2D(o).Sum() }, x)[0], pixels(0, 0, 0.5, 0.5, 1))
}

func TestSamePaddingAndConv1D(t *testing.T) {
	r := open(t)
	x, f := r.of(array{[]int{1, 1, 5}, []float64{1, 2, 3, 4, 5}}), r.of(array{[]int{1, 1, 2}, []float64{10, 1}})
	line := func(data ...float64) array { return array{[]int{1, 1, len(data)}, data} }
	r.exact("same", x.Conv1D(f, tensor.Conv1DOptions{SamePadding: true}), line(12, 23, 34, 45, 50))
	r.exact("same by strides", x.Conv1D(f, tensor.Conv1DOptions{SamePadding: true, Stride: 2, Dilation: 2}), line(2, 24, 40))
	r.exact("causal", x.Conv1D(f, tensor.Conv1DOptions{Padding: [2]int{1, 0}}), line(1, 12, 23, 34, 45))
	tripled := x.Slice(2, 0, 2, 1).ExpandDims(3).ConvTranspose2D(f.ExpandDims(3), tensor.ConvOptions{Stride: [2]int{3, 1}, SamePadding: true}, [2]int{})
	r.exact("transposed", tripled.Squeeze(3), line(10, 1, 0, 20, 2, 0))

	r.fails(x.Conv1D(f, tensor.Conv1DOptions{SamePadding: true, Padding: [2]int{1, 0}}).Err(), gpu.ErrArgument, "one kind of padding")
	r.fails(x.Conv1D(f, tensor.Conv1DOptions{Groups: 2}).Err(), gpu.ErrArgument, "2 groups")
	r.fails(f.Conv1D(x, tensor.Conv1DOptions{}).Err(), gpu.ErrArgument, "does not fit")
	x, f = x.ExpandDims(3), f.ExpandDims(3)
	r.fails(x.ConvTranspose2D(f, tensor.ConvOptions{}, [2]int{1, 0}).Err(), gpu.ErrArgument, "output padding")
	r.fails(x.ConvTranspose2D(f, tensor.ConvOptions{Padding: [2]int{3, 0}}, [2]int{}).Err(), gpu.ErrArgument, "nothing is left")
}

// checkPools uses few values, so that there are ties.
func (r rig) checkPools(s sliding, shape []int, ceilMode, excludePadding bool) {
	r.Helper()
	x, g := r.integers(-4, 4, shape...), r.random(s.resultShape(shape, shape[1], ceilMode)...)
	byMax, byMean := zeros(shape), zeros(shape)
	window := func(at []int) (indices []int, values []float64) {
		s.covered(shape, at[1], at, func(_, i int) { indices, values = append(indices, i), append(values, x.data[i]) })
		return indices, values
	}
	greatest := generate(g.shape, func(at []int) float64 {
		indices, values := window(at)
		top := slices.Max(append(values, math.Inf(-1)))
		ties := slices.DeleteFunc(indices, func(i int) bool { return x.data[i] != top })
		for _, i := range ties {
			byMax.data[i] += g.at(at...) / float64(len(ties))
		}
		return top
	})
	mean := generate(g.shape, func(at []int) float64 {
		indices, values := window(at)
		count := float64(len(values))
		if !excludePadding {
			count = 0
			s.taps(at, func(_, row, column int) {
				count += truth(row < shape[2]+s.padding[0][1] && column < shape[3]+s.padding[1][1])
			})
		}
		for _, i := range indices {
			byMean.data[i] += g.at(at...) / count
		}
		return floats.Sum(values) / count
	})

	o := s.pool()
	o.CeilMode, o.ExcludePadding = ceilMode, excludePadding
	name := fmt.Sprint(o, shape)
	gradient := func(pool func(*T, tensor.PoolOptions) *T) *T {
		return tensor.Grad(func(p ...*T) *T { return pool(p[0], o).Mul(r.of(g)).Sum() }, r.of(x))[0]
	}
	r.exact("maxPool2d "+name, r.of(x).MaxPool2D(o), greatest)
	r.near("avgPool2d "+name, r.of(x).AvgPool2D(o), mean)
	r.near("maxPool2d's gradient "+name, gradient((*T).MaxPool2D), byMax)
	r.near("avgPool2d's gradient "+name, gradient((*T).AvgPool2D), byMean)
}

func TestPools(t *testing.T) { open(t).checkPools(threeByThree, []int{2, 3, 10, 7}, true, true) }

func TestPoolsSweep(t *testing.T) {
	r := open(t)
	for i := range 4 {
		r.checkPools(r.sliding(), []int{1 + r.IntN(2), 2 + r.IntN(3), 7 + r.IntN(20), 7 + r.IntN(9)}, i%2 == 1, i%4 >= 2)
	}
	// A large window, which also hangs over the end of a shorter input.
	r.checkPools(sliding{size: [2]int{13, 12}, stride: [2]int{5, 5}, dilation: [2]int{1, 1}}, []int{1, 2, 20, 10}, true, false)
}
