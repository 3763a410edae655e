package tensor_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// picked has, at each place of an axis, the element at the place that sources names.
func (a array) picked(axis int, sources []int) array {
	return generate(replaced(a.shape, axis, len(sources)), func(at []int) float64 {
		return a.at(replaced(at, axis, sources[at[axis]])...)
	})
}

func placesOf(count int, source func(place int) int) []int {
	places := make([]int, count)
	for i := range places {
		places[i] = source(i)
	}
	return places
}

func TestArrangingSweep(t *testing.T) {
	r := open(t)
	for range 3 {
		a := r.random(1+r.IntN(4), 2+r.IntN(4), 1+r.IntN(5))
		x, axis := r.of(a), r.IntN(3)
		size, count, shift := a.shape[axis], r.IntN(4), r.IntN(21)-10

		cut := r.IntN(size + 1)
		parts := x.SplitAt(axis-3, cut, size+5)
		r.exact("split at", parts[1], a.picked(axis, placesOf(size-cut, func(i int) int { return cut + i })))
		r.exact("split past the end", parts[2], a.picked(axis, nil))
		r.exact("split", x.Split(axis, size)[size-1], a.picked(axis, []int{size - 1}))

		r.exact("tile", x.Tile(replaced([]int{1, 1, 1}, axis, count)[axis:]...), a.picked(axis, placesOf(size*count, func(i int) int { return i % size })))
		r.exact("repeat", x.Repeat(axis, count), a.picked(axis, placesOf(size*count, func(i int) int { return i / count })))
		counts, sources := placesOf(size, func(int) int { return r.IntN(3) }), []int{}
		for place, count := range counts {
			sources = append(sources, slices.Repeat([]int{place}, count)...)
		}
		r.exact("repeat each", x.Repeat(axis, counts...), a.picked(axis, sources))

		rolled := a.picked(axis, placesOf(size, func(i int) int { return ((i-shift)%size + size) % size }))
		r.exact("roll", x.Roll(shift, axis), rolled)
		r.exact("roll by a tensor", x.Roll(r.signed(scalar(float64(shift))), axis), rolled)
		r.exact("swapaxes", x.SwapAxes(0, -1), a.transposed(2, 1, 0))
	}
	row := r.of(vector(1, 2))
	r.exact("tile adds axes", row.Tile(2, 2), array{[]int{2, 4}, []float64{1, 2, 1, 2, 1, 2, 1, 2}})
	r.exact("roll without axes", row.Tile(2, 1).Roll(1), array{[]int{2, 2}, []float64{2, 1, 2, 1}})
	r.exact("roll nothing", r.of(vector()).Roll(3, 0), vector())
	r.fails(row.Split(0, 3)[2].Err(), gpu.ErrArgument, "3 equal parts")
	r.fails(row.Split(0, -1)[0].Err(), gpu.ErrArgument, "equal parts")
	r.fails(row.Tile(-1).Err(), gpu.ErrArgument, "-1 times")
	r.fails(row.Repeat(0, 1, 2, 3).Err(), gpu.ErrArgument, "one count or 2")
	r.fails(row.Roll(0.5, 0).Err(), gpu.ErrArgument, "0.5")
}

func TestDiagonals(t *testing.T) {
	r := open(t)
	a := r.random(2, 3, 5)
	x := r.of(a)
	for _, k := range []int{math.MinInt, -3, -1, 0, 2, 4, math.MaxInt} {
		r.exact("tril", x.Tril(k), generate(a.shape, func(at []int) float64 { return a.at(at...) * truth(at[2]-at[1] <= k) }))
		r.exact("triu", x.Triu(k), generate(a.shape, func(at []int) float64 { return a.at(at...) * truth(at[2]-at[1] >= k) }))
		var places [][2]int
		for i := range 5 {
			for j := range 2 {
				if j-i == k {
					places = append(places, [2]int{i, j})
				}
			}
		}
		want := generate([]int{3, len(places)}, func(at []int) float64 { return a.at(places[at[1]][1], at[0], places[at[1]][0]) })
		r.exact("diagonal", x.Diagonal(k, -1, 0), want)
	}
	if dtype := x.Greater(0).Tril(0).DType(); dtype != tensor.Bool {
		t.Errorf("the triangle of bools is %s", dtype)
	}
	r.fails(r.of(vector(1)).Tril(0).Err(), gpu.ErrArgument, "two axes")
	r.fails(x.Diagonal(0, 1, -2).Err(), gpu.ErrArgument, "twice")
}

func TestOneHot(t *testing.T) {
	r := open(t)
	labels := r.integers(-1, 4, 3, 5)
	r.exact("oneHot", r.signed(labels).OneHot(4, 1, tensor.F32), generate([]int{3, 4, 5}, func(at []int) float64 {
		return truth(labels.at(at[0], at[2]) == float64(at[1]))
	}))
	r.fails(r.of(labels).OneHot(4, -1, tensor.F32).Err(), gpu.ErrArgument, "cast")
}

func TestNorms(t *testing.T) {
	r := open(t)
	a := r.random(3, 37)
	x := r.of(a)
	r.near("std", x.Std(1, -1), a.fold(1, func(line []float64) float64 { return stat.StdDev(line, nil) }))
	for _, order := range []float64{1, 2, 3, math.Inf(1)} {
		r.near("norm", x.Norm(order, 1), a.fold(1, func(line []float64) float64 { return floats.Norm(line, order) }))
	}
	few := r.of(vector(0, -3, 4))
	r.exact("order 0", few.Norm(0), scalar(2))
	r.exact("order -infinity", few.Add(1).Norm(math.Inf(-1), tensor.KeepDims), vector(1))
	r.exact("no elements", r.of(vector()).Norm(math.Inf(1)), scalar(0))
	r.exact("the gradient at 0", tensor.Grad(func(p ...*T) *T { return p[0].Norm(2).Add(p[0].Std(0)) }, r.of(vector(0, 0)))[0], vector(0, 0))
	r.fails(few.Norm(math.NaN()).Err(), gpu.ErrArgument, "NaN")
}

func TestBitcast(t *testing.T) {
	r := open(t)
	values := vector(1, -2.5, math.Inf(-1), 0)
	bits := values.apply(func(x float64) float64 { return float64(math.Float32bits(float32(x))) })
	r.exact("to u32", r.of(values).Bitcast(tensor.U32), bits)
	r.exact("by way of i32", r.unsigned(bits).Bitcast(tensor.I32).Bitcast(tensor.F32), values)
	r.fails(r.of(values).Bitcast(tensor.Bool).Err(), gpu.ErrArgument, "use cast")
	if !slices.Contains(r.device.Info().Features, "shader-f16") {
		r.fails(r.of(values).Bitcast(tensor.F16).Err(), gpu.ErrLimit, "no f16")
		return
	}
	words := vector(0xc1003c00, 0x0400fc00, 0x7bff0000)
	halves := r.unsigned(words).Bitcast(tensor.F16)
	r.exact("to f16", halves, array{[]int{3, 2}, []float64{1, -2.5, math.Inf(-1), 0x1p-14, 0, 65504}})
	r.exact("from f16", halves.Bitcast(tensor.U32), words)
}

func TestArrangingGradientsSweep(t *testing.T) {
	r := open(t)
	for name, f := range map[string]unary{
		"copies":    func(x *T) *T { return x.Tile(2, 1).Repeat(2, 1, 0, 2, 1).Repeat(0, 2) },
		"rolls":     func(x *T) *T { return x.Roll(1, 1, 2).Roll(r.signed(scalar(-5)), 2).Split(2, 2)[1] },
		"diagonals": func(x *T) *T { return x.Tril(1).Triu(-1).Diagonal(1, 1, 2) },
		"norms":     func(x *T) *T { return x.Std(1, 1).Add(x.Norm(2, 1)).Add(x.Norm(3, 1)) },
	} {
		r.checkGradient(name, func(p ...*T) *T { return f(p[0]) }, r.spread(-1, 1, 2, 3, 4))
	}
}
