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

// checkTranspose compares the gradient of a linear function with the function itself: <f(x), y> = <x, fᵀ(y)>.
func (r rig) checkTranspose(name string, f unary, x array) {
	r.Helper()
	image := r.read(f(r.of(x)))
	y := r.random(image.shape...)
	back := r.read(tensor.Grad(func(p ...*T) *T { return f(p[0]).Mul(r.of(y)).Sum() }, r.of(x))[0])
	got, want := floats.Dot(x.data, back.data), floats.Dot(image.data, y.data)
	if !(math.Abs(got-want) <= 1e-5*(1+floats.Norm(image.data, 2))) {
		r.Errorf("%s of %v: the gradient gives %v, and the function %v", name, x.shape, got, want)
	}
}

func (a array) padded(mode tensor.PadMode, widths [][2]int) array {
	for axis, width := range widths {
		n := a.shape[axis]
		a = a.alongAxis(axis, width[0]+n+width[1], func(line []float64) (padded []float64) {
			for i := -width[0]; i < n+width[1]; i++ {
				at := i
				for at < 0 || at >= n {
					switch {
					case mode == tensor.PadEdge || n == 1:
						at = min(max(at, 0), n-1)
					case mode == tensor.PadWrap:
						at = (at%n + n) % n
					case at < 0:
						at = -at
					default:
						at = 2*(n-1) - at
					}
				}
				padded = append(padded, line[at])
			}
			return padded
		})
	}
	return a
}

var padModes = []tensor.PadMode{tensor.PadEdge, tensor.PadReflect, tensor.PadWrap}

func TestPadModes(t *testing.T) {
	r := open(t)
	x, widths := r.integers(-1<<30, 1<<30, 3, 4), [][2]int{{2, 1}, {0, 9}}
	for _, mode := range padModes {
		r.exact(fmt.Sprint("mode ", mode), r.signed(x).PadWith(mode, widths...), x.padded(mode, widths))
	}
	empty := tensor.Zeros(r.device, tensor.F32, 0, 2)
	r.exact("no rows", empty.PadWith(tensor.PadWrap, [2]int{}, [2]int{3, 0}), array{shape: []int{0, 5}})
	r.fails(empty.PadWith(tensor.PadEdge, [2]int{1, 0}, [2]int{}).Err(), gpu.ErrArgument, "no elements")
	r.fails(empty.PadWith(9, [2]int{}, [2]int{}).Err(), gpu.ErrArgument, "mode 9")
}

func TestPadModesSweep(t *testing.T) {
	r := open(t)
	for i := range 6 {
		mode, x := padModes[i%3], r.random(1+r.IntN(4), 2+r.IntN(6))
		widths := [][2]int{{r.IntN(12), r.IntN(4)}, {r.IntN(3), r.IntN(12)}}
		name, pad := fmt.Sprint("mode ", mode, widths), func(x *T) *T { return x.PadWith(mode, widths...) }
		r.exact(name, pad(r.of(x)), x.padded(mode, widths))
		if i < 3 {
			r.checkTranspose(name, pad, x)
		}
	}
}

// resized weighs every element of a line in every result.
func (a array) resized(shape []int, o tensor.ResizeOptions) array {
	for axis, size := range shape {
		if a.shape[axis] == size {
			continue
		}
		scale, stretch := float64(a.shape[axis])/float64(size), 1.0
		if !o.NoAntialias {
			stretch = max(scale, 1)
		}
		a = a.alongAxis(axis, size, func(line []float64) []float64 {
			return generate([]int{size}, func(at []int) float64 {
				if o.Method == tensor.Nearest {
					return line[(2*at[0]+1)*len(line)/(2*size)]
				}
				centre, sum, total := (float64(at[0])+0.5)*scale-0.5, 0.0, 0.0
				for i := max(int(centre-2*stretch), 0); i < min(int(centre+2*stretch)+1, len(line)); i++ {
					weight := interpolationWeight(o.Method, math.Abs(float64(i)-centre)/stretch)
					sum, total = sum+weight*line[i], total+weight
				}
				return sum / total
			}).data
		})
	}
	return a
}

func interpolationWeight(method tensor.Interpolation, t float64) float64 {
	const a = -0.5
	switch {
	case method == tensor.Linear:
		return max(1-t, 0)
	case t < 1:
		return (a+2)*t*t*t - (a+3)*t*t + 1
	case t < 2:
		return a*t*t*t - 5*a*t*t + 8*a*t - 4*a
	}
	return 0
}

func TestResize(t *testing.T) {
	r := open(t)
	picture, labels := r.random(9, 14, 3), r.integers(-1<<30, 1<<30, 5, 7)
	cubic, nearest := tensor.ResizeOptions{Method: tensor.Cubic, Axes: []int{1, -3}}, tensor.ResizeOptions{Method: tensor.Nearest}
	r.within("cubic", r.of(picture).Resize([]int{9, 20}, cubic), picture.resized([]int{20, 9, 3}, cubic), 2e-6, 1)
	r.exact("integers", r.signed(labels).Resize([]int{8, 3}, nearest), labels.resized([]int{8, 3}, nearest))
	nan := math.NaN()
	r.near("NaN reaches only its neighbours", r.of(vector(0, 4, nan, 8, 4)).Resize([]int{10}, tensor.ResizeOptions{}),
		vector(0, 1, 3, nan, nan, nan, nan, 7, 5, 4))

	x := r.of(picture)
	r.exact("to nothing", x.Resize([]int{0, 2, 3}, nearest), array{shape: []int{0, 2, 3}})
	r.fails(x.Resize([]int{4, 4}, nearest).Err(), gpu.ErrArgument, "which axes")
	r.fails(x.Resize([]int{4, -4}, cubic).Err(), gpu.ErrArgument, "negative")
	r.fails(x.Resize([]int{1, 1 << 27}, cubic).Err(), gpu.ErrLimit)
	r.fails(x.Slice(0, 0, 0, 1).Resize([]int{4, 4}, cubic).Err(), gpu.ErrArgument, "no elements")
	r.fails(x.Resize([]int{1, 1, 1}, tensor.ResizeOptions{Method: 3}).Err(), gpu.ErrArgument, "interpolation 3")
}

func TestResizeSweep(t *testing.T) {
	r := open(t)
	check := func(from, to []int, o tensor.ResizeOptions, transposed bool) {
		x, name, resize := r.random(from...), fmt.Sprint(from, o), func(x *T) *T { return x.Resize(to, o) }
		r.within(name, resize(r.of(x)), x.resized(to, o), 2e-6, 1)
		if transposed {
			r.checkTranspose(name, resize, x)
		}
	}
	for i := range 9 {
		from := []int{2 + r.IntN(30), 2 + r.IntN(30), 2 + r.IntN(30)}
		to := slices.Clone(from)
		for range 2 {
			to[r.IntN(3)] = 1 + r.IntN(40)
		}
		check(from, to, tensor.ResizeOptions{Method: tensor.Interpolation(i % 3), NoAntialias: i%4 == 3}, i < 3)
	}
	// More taps than threads, more results than f32 can place, and enough results for the most rows a thread.
	check([]int{1500, 40}, []int{3, 7}, tensor.ResizeOptions{}, true)
	check([]int{70001}, []int{200003}, tensor.ResizeOptions{}, false)
	check([]int{700, 30}, []int{1101, 1000}, tensor.ResizeOptions{}, false)
}

func TestPictureTransformsSweep(t *testing.T) {
	r := open(t)
	r.checkTransforms("pad", func(p ...*T) *T { return p[0].PadWith(tensor.PadReflect, [2]int{1, 2}) }, r.random(4))
	r.checkTransforms("resize", func(p ...*T) *T { return p[0].Resize([]int{5, 3}, tensor.ResizeOptions{}) }, r.random(4, 5))
}

func TestSignalVariantsSweep(t *testing.T) {
	r := open(t)
	picture := r.random(9, 14)
	for variant := 1; variant < 3; variant++ {
		tensor.RuntimeOf(r.device).Tuner.Force(variant)
		r.checkComplexTransform(1, 3, 24, 50)
		r.near("resize", r.of(picture).Resize([]int{11, 9}, tensor.ResizeOptions{}), picture.resized([]int{11, 9}, tensor.ResizeOptions{}))
		r.checkConvolution(threeByThree, []int{2, 2, 19, 8}, 2, 1, false)
	}
}
