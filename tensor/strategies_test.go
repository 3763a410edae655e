package tensor_test

// Reductions and products choose their kernels by shape. These tests reach each choice.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func TestShortFoldsSweep(t *testing.T) {
	r := open(t)
	for _, name := range []string{"sum", "max", "argmin"} {
		op := reductions[name]
		for _, shape := range [][]int{{70, 1, 1}, {70, 3, 1}, {9, 5, 8}, {9, 8, 9}, {65, 16, 1}} {
			a := r.integers(-3, 3, shape...)
			if shape[1] == 3 {
				r.exact(name+" of integers", op.got(r.signed(a), 1), a.fold(1, op.want))
			}
			a.data[0], a.data[7], a.data[len(a.data)-1] = inf, nan, -inf
			r.exact(name, op.got(r.of(a), 1), a.fold(1, op.want))
		}
	}
}

func TestAShortFoldNeedsNoKernelOfItsOwn(t *testing.T) {
	r := open(t)
	points, centres := r.integers(-9, 9, 300, 1, 3), r.integers(-9, 9, 40, 3)
	distances := generate([]int{300, 40, 3}, func(at []int) float64 { return math.Pow(points.at(at...)-centres.at(at...), 2) })
	nearest := r.of(points).Sub(r.of(centres)).Square().Sum(-1).ArgMin(-1)
	if got := r.kernels(nearest); got != 1 {
		t.Errorf("the nearest centres take %d dispatches", got)
	}
	r.exact("the nearest centres", nearest, distances.fold(2, floats.Sum).fold(1, reductions["argmin"].want))

	// Nested in one kernel, these would leave 64 threads to do it all.
	x := tensor.Ones(r.device, tensor.F32, 64, 16, 16, 16).Exp().Sum(-1).Sum(-1).Sum(-1)
	if got := r.kernels(x); got < 2 {
		t.Errorf("three folds of 16 take %d dispatch", got)
	}
	r.near("nested", x, vector(slices.Repeat([]float64{4096 * math.E}, 64)...))
}

func TestReductionsByQuadsSweep(t *testing.T) {
	r := open(t)
	for _, shape := range [][]int{{1, 300_004}, {7001, 44}} {
		a := r.integers(-1000, 1000, shape...).apply(func(v float64) float64 { return v / 1024 })
		for _, name := range []string{"sum", "argmax", "variance", "logsumexp"} {
			r.near(name, reductions[name].got(r.of(a), 1), a.fold(1, reductions[name].want))
		}
		shifted := a.alongAxis(1, shape[1]-4, func(line []float64) []float64 { return line[1 : len(line)-3] })
		r.near("a slice that starts inside a quad", r.of(a).Slice(1, 1, -3, 1).Sum(1), shifted.fold(1, floats.Sum))
	}
}

func TestStatisticsInOnePass(t *testing.T) {
	r := open(t)
	const length = 9001
	lines := map[string]func(i int) float64{
		"rising":        func(i int) float64 { return float64(i) / 64 },
		"far off":       func(i int) float64 { return 1e6 + float64(i%7) },
		"an outlier":    func(i int) float64 { return float64(i%2) + 1e4*truth(i == 0) },
		"mostly masked": func(i int) float64 { return math.Log(truth(i%4000 == 3999)) },
	}
	for name, element := range lines {
		a := generate([]int{length}, func(at []int) float64 { return element(at[0]) })
		r.within(name+": softmax", r.of(a).Softmax(), a.alongAxis(0, length, softmax), 1e-4, 1e-20)
		r.near(name+": logsumexp", r.of(a).LogSumExp(), a.fold(0, floats.LogSumExp))
		r.near(name+": variance", r.of(a).Variance(0), a.fold(0, reductions["variance"].want))
	}
	r.exact("NaN", r.of(vector(1, nan, inf)).LogSumExp(), scalar(nan))
	r.exact("the lowest number", r.of(vector(-math.MaxFloat32, -inf)).LogSumExp(), scalar(-math.MaxFloat32))
	r.exact("the spread of an infinity", r.of(vector(1, inf, 2)).Variance(0), scalar(nan))
	r.exact("the least of spreads", r.of(vector(3e38, 3e38, 3e38)).Variance(0), scalar(0))
}

func (r rig) wgslOf(t *T) (label, wgsl string) {
	kernels, err := tensor.Explain(t)
	r.ok(err)
	return kernels[0].Label, kernels[0].WGSL
}

func TestAllPairsSweep(t *testing.T) {
	r := open(t)
	points, centres := r.integers(-4, 4, 2, 37, 1, 19), r.integers(-4, 4, 2, 1, 18, 19)
	for name, c := range map[string]struct {
		got    func(a, b *T) *T
		want   func(a, b float64) float64
		kernel string
	}{
		"squares":  {func(a, b *T) *T { return a.Sub(b).Square() }, func(a, b float64) float64 { return (a - b) * (a - b) }, "distances"},
		"gaps":     {func(a, b *T) *T { return b.Sub(a).Abs() }, func(a, b float64) float64 { return math.Abs(a - b) }, "distances"},
		"products": {func(a, b *T) *T { return b.Mul(a) }, func(a, b float64) float64 { return a * b }, "matmul"},
		"others":   {func(a, b *T) *T { return a.Add(b).Square() }, func(a, b float64) float64 { return (a + b) * (a + b) }, "reduce"},
	} {
		sums := c.got(r.of(points), r.of(centres)).Sum(-1)
		if r.onCPU() && c.kernel == "distances" {
			c.kernel = "matmul"
		}
		if label, _ := r.wgslOf(sums); !strings.HasPrefix(label, c.kernel) {
			t.Errorf("%s: the kernel is %s", name, label)
		}
		terms := generate([]int{2, 37, 18, 19}, func(at []int) float64 { return c.want(points.at(at...), centres.at(at...)) })
		r.exact(name, sums, terms.fold(3, floats.Sum))
	}
	// The second side varies before the first has ended, so this is no product.
	a, b := r.integers(-4, 4, 16, 1, 2, 17), r.integers(-4, 4, 1, 16, 1, 17)
	terms := generate([]int{16, 16, 2, 17}, func(at []int) float64 { return a.at(at...) * b.at(at...) })
	r.exact("interleaved", r.of(a).Mul(r.of(b)).Sum(-1), terms.fold(3, floats.Sum))
	r.checkAll("distances", func(p ...*T) *T { return p[0].Sub(p[1]).Square().Mean(-1) }, r.random(16, 1, 17), r.random(16, 17))
}

func TestReductionsOfShortPairsSweep(t *testing.T) {
	r := open(t)
	squaredGap := func(a, b float64) float64 { return (a - b) * (a - b) }
	for _, c := range []struct {
		shape    []int // batches, points, centres and width
		axis     int
		fold     string
		got      func(a, b *T) *T
		want     func(a, b float64) float64
		hasPairs bool
	}{
		{[]int{1, 300, 200, 7}, 2, "argmin", func(a, b *T) *T { return a.Sub(b).Square() }, squaredGap, true},
		{[]int{2, 70, 5, 16}, 2, "max", func(a, b *T) *T { return b.Mul(a) }, func(a, b float64) float64 { return a * b }, true},
		{[]int{2, 131, 65, 3}, 1, "sum", func(a, b *T) *T { return a.Sub(b).Abs() }, func(a, b float64) float64 { return math.Abs(a - b) }, true},
		{[]int{70, 2, 20, 3}, 2, "argmin", func(a, b *T) *T { return a.Sub(b).Square() }, squaredGap, false},
	} {
		points, centres := r.integers(-4, 4, c.shape[0], c.shape[1], 1, c.shape[3]), r.integers(-4, 4, c.shape[0], 1, c.shape[2], c.shape[3])
		if c.fold == "argmin" {
			points.data[0], centres.data[len(centres.data)-1] = nan, inf
		}
		weights := r.integers(1, 3, c.shape[2])
		got := reductions[c.fold].got(c.got(r.of(points), r.of(centres)).Sum(-1).Mul(r.of(weights)), c.axis)
		if label, _ := r.wgslOf(got); (label == "reduce pairs") != (c.hasPairs && !r.onCPU()) {
			t.Errorf("%v: the kernel is %s", c.shape, label)
		}
		terms := generate(c.shape, func(at []int) float64 { return c.want(points.at(at...), centres.at(at...)) * weights.data[at[2]] })
		r.exact(fmt.Sprint(c.fold, c.shape), got, terms.fold(3, floats.Sum).fold(c.axis, reductions[c.fold].want))
	}
}

func TestAVectorReadsTransposedWeightsAlongMemory(t *testing.T) {
	r := open(t)
	weights, x := r.integers(-7, 7, 300, 256), r.integers(-3, 3, 1, 256)
	// Each block has a 7, so its scale is 1.
	for i := 0; i < len(weights.data); i += 32 {
		weights.data[i] = 7
	}
	packed := r.of(weights).Quantize(4, 32)
	r.ok(tensor.Evaluate(t.Context(), packed))
	for name, w := range map[string]*T{"f32": r.of(weights), "packed": packed} {
		y := r.of(x).Matmul(w.Transpose())
		if _, wgsl := r.wgslOf(y); !strings.Contains(wgsl, "const ALONG_DEPTH = true") {
			t.Errorf("%s weights are read across their rows", name)
		}
		r.near(name, y, product(x, weights.transposed(1, 0)))
	}
}

func TestManyTermsForFewSlots(t *testing.T) {
	r := open(t)
	const count = 40_001
	places, terms := r.integers(-1, 3, count), r.integers(-9, 9, count, 3)
	want := array{[]int{3, 3}, make([]float64, 9)}
	for i, term := range terms.data {
		// -1 is the last place, and 3 is outside.
		if place := int(places.data[i/3]); place < 3 {
			want.data[(place+3)%3*3+i%3] += term
		}
	}
	r.exact("sums", tensor.Zeros(r.device, tensor.F32, 3, 3).ScatterAdd(r.signed(places), r.of(terms), 0), want)
}

func TestEveryOrderOfAxesSweep(t *testing.T) {
	r := open(t)
	for _, shape := range [][]int{{17, 35, 70}, {33, 18, 1}} {
		a := r.random(shape...)
		for _, order := range [][]int{{0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			r.exact(fmt.Sprint(order), r.of(a).Transpose(order...), a.transposed(order...))
		}
	}
}

func TestProductsOfEveryAspectSweep(t *testing.T) {
	r := open(t)
	tuner := tensor.RuntimeOf(r.device).Tuner
	for _, size := range [][3]int{{7, 2700, 132}, {130, 20, 13}} {
		a, b := r.integers(-3, 3, size[0], size[1]), r.integers(-3, 3, size[1], size[2])
		for variant := range 4 {
			tuner.Force(variant)
			r.exact(fmt.Sprint(size, " in variant ", variant), r.of(a).Matmul(r.of(b)), product(a, b))
		}
	}
	tuner.Force(0)
	for _, size := range [][3]int{{4, 4, 4}, {3, 40, 2}, {50, 3, 3}} {
		a, b := r.integers(-3, 3, 9, size[0], size[1]), r.integers(-3, 3, 9, size[1], size[2])
		r.exact(fmt.Sprint("a batch of ", size), r.of(a).Matmul(r.of(b)), generate([]int{9, size[0], size[2]}, func(at []int) float64 {
			return floats.Dot(a.line([]int{at[0], at[1], 0}, 2), b.line([]int{at[0], 0, at[2]}, 1))
		}))
	}
}

func TestTheCPUsThreadsChangeNoBitsSweep(t *testing.T) {
	var first []array
	for _, threads := range []int{1, 7} {
		r := open(t, gpu.OnCPU(), gpu.CPUThreads(threads))
		a, b, picture := r.of(r.random(130, 300)), r.of(r.random(300, 141)), r.of(r.random(1, 3, 70, 70))
		for i, x := range []*T{a.Matmul(b), a.Sum(0), a.Sum(), a.Softmax(), picture.Conv2D(r.of(r.random(20, 3, 3, 3)), tensor.ConvOptions{})} {
			if threads == 1 {
				first = append(first, r.read(x))
			} else {
				r.exact(fmt.Sprint("result ", i), x, first[i])
			}
		}
	}
}
