package tensor_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// randomView applies one view to a tensor and to its reference.
func (r rig) randomView(x *T, a array) (*T, array) {
	axis := r.IntN(len(a.shape))
	size := a.shape[axis]
	remap := func(newSize int, from func(int) int) array {
		return generate(replaced(a.shape, axis, newSize), func(at []int) float64 {
			if i := from(at[axis]); i >= 0 && i < size {
				return a.at(replaced(at, axis, i)...)
			}
			return 9
		})
	}
	switch choice := r.IntN(7); {
	case choice == 0:
		order := r.Perm(len(a.shape))
		return x.Transpose(order...), a.transposed(order...)
	case choice == 1:
		start, step := r.IntN((size+1)/2), 1+r.IntN(2)
		return x.Slice(axis, start-size, tensor.Unbounded, step), remap((size-start+step-1)/step, func(i int) int { return start + i*step })
	case choice == 2:
		return x.Flip(axis - len(a.shape)), remap(size, func(i int) int { return size - 1 - i })
	case choice == 3:
		widths := make([][2]int, len(a.shape))
		widths[axis] = [2]int{r.IntN(3), r.IntN(3)}
		return x.Pad(9, widths...), remap(size+widths[axis][0]+widths[axis][1], func(i int) int { return i - widths[axis][0] })
	case choice == 4 && len(a.data) < 300:
		shape := append([]int{3}, a.shape...)
		return x.BroadcastTo(shape...), generate(shape, func(at []int) float64 { return a.at(at...) })
	case choice == 5 && len(a.data) < 300:
		return tensor.Concat(axis, x, x.Slice(axis, -1, tensor.Unbounded, -1)), remap(2*size, func(i int) int { return min(i, 2*size-1-i) })
	}
	var shape []int
	for rest := len(a.data); rest > 1 || len(shape) == 0; rest /= shape[len(shape)-1] {
		part := 1 + r.IntN(min(rest, 12))
		for rest%part != 0 {
			part++
		}
		shape = append(shape, part)
	}
	return x.Reshape(shape...), array{shape, a.data}
}

func (r rig) randomViews(count int) (*T, array) {
	a := r.random(2+r.IntN(4), 1+r.IntN(6), 2+r.IntN(8))
	x := r.of(a)
	for range count {
		x, a = r.randomView(x, a)
	}
	return x, a
}

func TestRandomViews(t *testing.T) {
	r := open(t)
	for i := range 80 {
		x, a := r.randomViews(1 + i%6)
		r.exact(fmt.Sprint("case ", i), x, a)
	}
	a := r.random(2, 70, 45)
	r.exact("a tiled transpose", r.of(a).Transpose(0, 2, 1), a.transposed(0, 2, 1))
	v := r.of(vector(0, 1, 2, 3, 4))
	r.exact("slices clamp", tensor.Concat(0, v.Slice(0, 3, -99, -2), v.Slice(0, 4, 2, 1), v.Slice(0, 3, 99, 1<<50)), vector(3, 1, 3))
	r.exact("stack", tensor.Stack(-1, v.Index(0, 1), v.Index(0, -1), v.Index(0, 0)).ExpandDims(0).Squeeze(), vector(1, 4, 0))
}

// before orders as NumPy's sort does.
func before(a, b float64) int {
	return cmp.Or(cmp.Compare(truth(math.IsNaN(a)), truth(math.IsNaN(b))), cmp.Compare(a, b))
}

func firstOf(line []float64, best float64) float64 {
	return float64(slices.IndexFunc(line, func(v float64) bool { return before(v, best) == 0 }))
}

var reductions = map[string]struct {
	got  func(*T, ...int) *T
	want func([]float64) float64
}{
	"sum": {(*T).Sum, floats.Sum}, "prod": {(*T).Prod, floats.Prod}, "logsumexp": {(*T).LogSumExp, floats.LogSumExp},
	"mean": {(*T).Mean, func(l []float64) float64 { return stat.Mean(l, nil) }},
	"max":  {(*T).Max, slices.Max[[]float64]}, "min": {(*T).Min, slices.Min[[]float64]},
	"argmax":   {(*T).ArgMax, func(l []float64) float64 { return firstOf(l, slices.Max(l)) }},
	"argmin":   {(*T).ArgMin, func(l []float64) float64 { return firstOf(l, slices.Min(l)) }},
	"variance": {func(x *T, axes ...int) *T { return x.Variance(0, axes...) }, func(l []float64) float64 { return stat.PopVariance(l, nil) }},
	"any":      {func(x *T, axes ...int) *T { return x.Greater(0.9).Any(axes...) }, func(l []float64) float64 { return truth(slices.Max(l) > 0.9) }},
	"all":      {func(x *T, axes ...int) *T { return x.Less(0.9).All(axes...) }, func(l []float64) float64 { return truth(slices.Max(l) < 0.9) }},
}

func TestReductions(t *testing.T) {
	r := open(t)
	for _, name := range slices.Sorted(maps.Keys(reductions)) {
		op := reductions[name]
		for _, shape := range [][]int{{3, 70_001, 1}, {2, 9001, 5}, {37, 3, 41}} {
			a := r.random(shape...)
			r.within(name, op.got(r.of(a), 1), a.fold(1, op.want), 1e-4, 3)
		}
		a := r.random(3, 4, 5, 2)
		r.near(name+" of axes apart", op.got(r.of(a), 0, -2), array{[]int{15, 4, 2}, a.transposed(0, 2, 1, 3).data}.fold(0, op.want))
		x, a := r.randomViews(2)
		x, a = x.Div(9), a.apply(func(v float64) float64 { return v / 9 })
		r.near(name+" of a view", op.got(x), scalar(op.want(a.data)))
	}
}

// Random values hide a stray 0: it leaves their sum alone, and their product is near it in any case.
func TestReductionsFoldNothingButTheirElements(t *testing.T) {
	r := open(t)
	for _, shape := range [][]int{{2, 9, 3}, {3, 40, 1}, {1, 300, 5}, {2, 2000, 1}, {1, 70_000, 2}} {
		signs := r.integers(0, 1, shape...).apply(func(bit float64) float64 { return 2*bit - 1 })
		r.exact("prod", r.of(signs).Prod(1), signs.fold(1, floats.Prod))
		low := r.random(shape...).apply(func(v float64) float64 { return float64(float32(v - 500)) })
		for _, name := range []string{"logsumexp", "max", "variance"} {
			r.near(name, reductions[name].got(r.of(low), 1), low.fold(1, reductions[name].want))
		}
	}
}

func TestReductionsAtTheEdges(t *testing.T) {
	r := open(t)
	a := array{[]int{5, 3}, []float64{1, nan, nan, -inf, -inf, -inf, 0, math.Copysign(0, -1), 0, inf, 2, -inf, 3, 7, 7}}
	for _, name := range []string{"sum", "max", "min", "argmax", "argmin"} {
		r.exact(name, reductions[name].got(r.of(a), 1), a.fold(1, reductions[name].want))
	}
	r.near("logsumexp", r.of(array{[]int{3, 2}, []float64{-inf, -inf, inf, 0, 1000, 1000}}).LogSumExp(1), vector(-inf, inf, 1000+math.Ln2))
	whole := r.signed(vector(math.MinInt32, -1, 5))
	r.exact("integers", tensor.Stack(0, whole.Min(), whole.Max(), whole.ArgMin(), whole.Sum()), vector(math.MinInt32, 5, 0, math.MinInt32+4))
	r.exact("u32", r.unsigned(vector(4e9, 3)).Max(), scalar(4e9))

	empty := tensor.Zeros(r.device, tensor.F32, 2, 0)
	r.exact("empty sum", empty.Sum(1), vector(0, 0))
	r.exact("empty prod", empty.Prod(), scalar(1))
	r.exact("empty mean", empty.Mean(), scalar(nan))
	r.exact("empty all", empty.All(), scalar(1))
	r.exact("empty result", empty.Exp().Softmax().Cumsum(1).Sort(0, tensor.Ascending).Max(0), vector())
	r.exact("empty matmul", empty.Matmul(empty.Transpose()), array{[]int{2, 2}, make([]float64, 4)})
	r.fails(empty.Max(1).Err(), gpu.ErrArgument)
	r.exact("no axes", r.of(scalar(3)).Sum().Max().Mul(2), scalar(6))
}

func TestALongSumStaysAccurate(t *testing.T) {
	r := open(t)
	r.within("sum", tensor.Full(r.device, tensor.F32, 0.1, 1<<24).Sum(), scalar(0.1*(1<<24)), 1e-6, 0)
	r.within("cumsum", tensor.Full(r.device, tensor.F32, 0.1, 1<<20).Cumsum(0).Max(), scalar(0.1*(1<<20)), 1e-5, 0)
}

func softmax(line []float64) []float64 {
	total := floats.LogSumExp(line)
	return vector(line...).apply(func(v float64) float64 { return math.Exp(v - total) }).data
}

func layerNorm(line []float64) []float64 {
	mean, variance := stat.PopMeanVariance(line, nil)
	return vector(line...).apply(func(v float64) float64 { return (v - mean) / math.Sqrt(variance+1e-3) }).data
}

func TestSoftmaxAndLayerNorm(t *testing.T) {
	r := open(t)
	for _, shape := range [][]int{{300, 10}, {3, 1001}, {2, 4096}, {2, 5000}} {
		a := r.random(shape...).apply(func(v float64) float64 { return float64(float32(100 + 5*v)) })
		for axis, size := range shape {
			r.within("softmax", r.of(a).Softmax(axis), a.alongAxis(axis, size, softmax), 1e-4, 0)
			r.near("logSoftmax", r.of(a).LogSoftmax(axis), a.alongAxis(axis, size, softmax).apply(math.Log))
			r.within("layerNorm", r.of(a).LayerNorm(1e-3, axis), a.alongAxis(axis, size, layerNorm), 1e-3, 1)
		}
	}
	r.exact("masked", r.of(vector(-inf, 1e30, 1e30)).Softmax(), vector(0, 0.5, 0.5))
}

func TestCumsum(t *testing.T) {
	r := open(t)
	for _, shape := range [][]int{{1, 1}, {3, 2049}, {1, 300_007}, {40, 7}} {
		a := r.integers(-9, 9, shape...)
		for axis := 1 - min(shape[0]/40, 1); axis < 2; axis++ {
			want := a.alongAxis(axis, shape[axis], func(line []float64) []float64 { return floats.CumSum(line, line) })
			r.exact("f32", r.of(a).Cumsum(axis), want)
			r.exact("i32", r.signed(a).Cumsum(axis), want)
		}
	}
}

func argsort(order tensor.Order) func([]float64) []float64 {
	return func(line []float64) []float64 {
		places := generate([]int{len(line)}, func(at []int) float64 { return float64(at[0]) }).data
		slices.SortStableFunc(places, func(i, j float64) int {
			return before(line[int(i)], line[int(j)]) * int(1-2*truth(bool(order)))
		})
		return places
	}
}

func TestSort(t *testing.T) {
	r := open(t)
	sorted := func(line []float64) []float64 { return slices.SortedStableFunc(slices.Values(line), before) }
	for _, shape := range [][]int{{5, 200}, {3, 2049}, {1, 30_011}} {
		a := r.random(shape...)
		for i := 0; i < len(a.data); i += 3 {
			a.data[i] = []float64{0, math.Copysign(0, -1), inf, -inf, nan, 0.5, -7}[r.IntN(7)]
		}
		r.exact("sort", r.of(a).Sort(-1, tensor.Ascending), a.alongAxis(1, shape[1], sorted))
		for _, order := range []tensor.Order{tensor.Ascending, tensor.Descending} {
			r.exact("argsort", r.of(a).ArgSort(1, order), a.alongAxis(1, shape[1], argsort(order)))
		}
	}
	s, u := r.integers(math.MinInt32, math.MaxInt32, 700, 2), r.integers(0, math.MaxUint32, 5000)
	r.exact("i32", r.signed(s).Sort(0, tensor.Ascending), s.alongAxis(0, 700, sorted))
	r.exact("u32", r.unsigned(u).Sort(0, tensor.Ascending), vector(sorted(u.data)...))
	values, indices := r.of(vector(1, 5, 3, 5)).TopK(3, 0)
	r.exact("topk", values, vector(5, 5, 3))
	r.exact("topk's places", indices, vector(1, 3, 2))
}

func TestGatherAndScatter(t *testing.T) {
	r := open(t)
	a, places, terms := r.random(3, 7, 2), r.integers(-7, 6, 4, 5), r.random(3, 4, 5, 2)
	place := func(at []int) int { return (int(places.at(at[1], at[2])) + 7) % 7 }
	r.exact("gather", r.of(a).Gather(r.signed(places), 1), generate(terms.shape, func(at []int) float64 { return a.at(at[0], place(at), at[3]) }))
	want := a.apply(func(v float64) float64 { return v })
	generate(terms.shape, func(at []int) float64 {
		want.data[(at[0]*7+place(at))*2+at[3]] += terms.at(at...)
		return 0
	})
	r.near("scatterAdd", r.of(a).ScatterAdd(r.signed(places), r.of(terms), 1), want)

	v := r.of(vector(1, 2, 3))
	r.exact("outside", v.Gather(r.signed(vector(3, -4, 1)), 0), vector(nan, nan, 2))
	r.exact("dropped", r.signed(vector(1, 2)).ScatterAdd(r.unsigned(vector(1, 4e9, 1)), -5, 0), vector(1, -8))
	specials := tensor.Zeros(r.device, tensor.F32, 5).ScatterAdd(r.signed(vector(0, 0, 1, 1, 2, 3, 3, 4)), r.of(vector(inf, 1, inf, -inf, 1e-30, 1e30, -3e30, nan)), 0)
	r.within("specials", specials, vector(inf, nan, 1e-30, -2e30, nan), 1e-6, 0)
	r.exact("takeAlongAxis", v.Reshape(1, 3).BroadcastTo(2, 3).TakeAlongAxis(r.signed(array{[]int{2, 1}, []float64{2, 0}}), 1).Squeeze(), vector(3, 1))

	many := r.random(5003)
	kept := slices.DeleteFunc(slices.Clone(many.data), func(v float64) bool { return v <= 0.25 })
	values, count := r.of(many).Compact(r.of(many).Greater(0.25))
	r.exact("compact", values, vector(append(kept, make([]float64, 5003-len(kept))...)...))
	r.exact("its count", count, scalar(float64(len(kept))))
}

func TestHistogram(t *testing.T) {
	r := open(t)
	a, weights := r.integers(0, 1<<14-1, 50_001), r.random(50_001)
	order := argsort(tensor.Ascending)(a.data)
	pick := func(from array) []float64 {
		return vector(order...).apply(func(i float64) float64 { return from.data[int(i)] }).data
	}
	for _, bins := range []int{1, 256, 2048, 8192} {
		edges, o := floats.Span(make([]float64, bins+1), 0, 1<<14), tensor.HistogramOptions{Bins: bins, Range: [2]float64{0, 1 << 14}}
		r.exact("counts", r.of(a).Histogram(o), vector(stat.Histogram(nil, edges, pick(a), nil)...))
		o.Weights = r.of(weights)
		r.near("weights", r.of(a).Histogram(o), vector(stat.Histogram(nil, edges, pick(a), pick(weights))...))
	}
	r.exact("edges", r.of(vector(-1, 0, 1, 3, 3.5, nan, inf)).Histogram(tensor.HistogramOptions{Bins: 3, Range: [2]float64{0, 3}}), vector(1, 1, 1))
	r.exact("its own range", r.signed(vector(2, 4, 4, 10)).Histogram(tensor.HistogramOptions{Bins: 4}), vector(1, 2, 0, 1))
	r.exact("all equal", tensor.Ones(r.device, tensor.F32, 9999).Histogram(tensor.HistogramOptions{Bins: 3}), vector(0, 9999, 0))
}

func product(a, b array) array {
	var c mat.Dense
	c.Mul(mat.NewDense(a.shape[0], a.shape[1], a.data), mat.NewDense(b.shape[0], b.shape[1], b.data))
	return array{[]int{a.shape[0], b.shape[1]}, c.RawMatrix().Data}
}

func TestMatmul(t *testing.T) {
	r := open(t)
	for _, size := range [][3]int{{2, 3, 2}, {67, 33, 129}, {5, 3001, 9}, {1, 70, 50}, {70, 1000, 1}, {40, 1, 40}} {
		a, b := r.random(size[0], size[1]), r.random(size[1], size[2])
		r.near("plain", r.of(a).Matmul(r.of(b)), product(a, b))
		r.near("transposed", r.of(a.transposed(1, 0)).Transpose().Matmul(r.of(b.transposed(1, 0)).Transpose()), product(a, b))
	}
	a, b := r.integers(-5, 5, 2, 1, 5, 7), r.integers(-5, 5, 3, 7, 4)
	want := generate([]int{2, 3, 5, 4}, func(at []int) float64 {
		return floats.Dot(a.line([]int{at[0], 0, at[2], 0}, 3), b.line([]int{at[1], 0, at[3]}, 1))
	})
	r.exact("batches", r.of(a).Matmul(r.of(b)), want)
	r.exact("integers", r.signed(a).Matmul(r.signed(b)), want)
	r.exact("vectors", r.of(vector(1, 2)).Matmul(r.of(vector(3, 4))), scalar(11))
	r.exact("infinity stays in its row", r.of(array{[]int{2, 1}, []float64{inf, 1}}).Matmul(r.of(array{[]int{1, 2}, []float64{1, 2}})).Reshape(-1), vector(inf, inf, 1, 2))
	r.fails(r.of(a).Matmul(r.of(a)).Err(), gpu.ErrArgument, "[2 1 5 7] and [2 1 5 7]")
}

func TestMatmulByQuads(t *testing.T) {
	r := open(t)
	a, bias := r.integers(-5, 5, 12, 12), r.integers(-5, 5, 12, 1)
	x, square := r.of(a), product(a, a)
	r.exact("one buffer read by quads and singly", x.Matmul(x), square)
	r.exact("a fused ending of another type", x.Matmul(x).Add(r.of(bias)).Add(x).Cast(tensor.I32),
		generate(a.shape, func(at []int) float64 { return square.at(at...) + bias.at(at...) + a.at(at...) }))
	r.exact("a slice that starts inside a quad", x.Matmul(x.Slice(1, 1, 9, 1)),
		generate([]int{12, 8}, func(at []int) float64 { return square.at(at[0], at[1]+1) }))
	for range 6 {
		view, b := r.randomViews(3)
		if size := len(b.data); size > 0 {
			tall := array{[]int{size, 4}, slices.Repeat(b.data, 4)}
			left := r.integers(-3, 3, 2, size)
			r.near("a view", r.of(left).Matmul(view.Reshape(-1).BroadcastTo(4, size).Reshape(size, 4)), product(left, tall))
		}
	}
}

func TestPaddingUponPadding(t *testing.T) {
	r := open(t)
	x, want := r.of(vector(-1)), vector(-1)
	for i := range 70 {
		x, want = x.Pad(float64(i), [2]int{0, 1}), vector(append(want.data, float64(i))...)
	}
	r.exact("each fill", x, want)
}

func TestKeepDims(t *testing.T) {
	r := open(t)
	x := r.of(array{[]int{2, 3}, []float64{1, 2, 3, 6, 5, 4}})
	r.exact("last axis", x.Mean(-1, tensor.KeepDims), array{[]int{2, 1}, []float64{2, 5}})
	r.exact("before the axis", x.Max(tensor.KeepDims, 0), array{[]int{1, 3}, []float64{6, 5, 4}})
	r.exact("all axes", x.Sum(tensor.KeepDims), array{[]int{1, 1}, []float64{21}})
	for name, reduce := range map[string]func(...int) *T{
		"prod": x.Prod, "min": x.Min, "argMax": x.ArgMax, "argMin": x.ArgMin, "any": x.Any, "all": x.All, "logSumExp": x.LogSumExp,
		"variance": func(axes ...int) *T { return x.Variance(0, axes...) },
	} {
		if kept := reduce(1, tensor.KeepDims); !slices.Equal(kept.Shape(), []int{2, 1}) {
			t.Errorf("%s has shape %v: %v", name, kept.Shape(), kept.Err())
		}
	}
	r.fails(x.Softmax(tensor.KeepDims).Err(), gpu.ErrArgument, "no axis")
}
