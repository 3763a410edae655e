package tensor_test

import (
	"math"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// scattered combines values, in order, into a's middle axis of three. places is flat.
func (a array) scattered(places, values array, combine func(old, value float64) float64) array {
	result, size := array{a.shape, slices.Clone(a.data)}, a.shape[1]
	generate(values.shape, func(at []int) float64 {
		if place := int(places.data[at[1]]); place >= -size && place < size {
			slot := &result.data[(at[0]*size+(place+size)%size)*a.shape[2]+at[2]]
			*slot = combine(*slot, values.at(at...))
		}
		return 0
	})
	return result
}

var scatters = map[string]struct {
	got     func(x, places *T, values tensor.Operand, axis int) *T
	combine func(old, value float64) float64
}{
	"set": {(*T).Scatter, func(_, value float64) float64 { return value }},
	"min": {(*T).ScatterMin, func(old, value float64) float64 { return min(old, value) }},
	"max": {(*T).ScatterMax, func(old, value float64) float64 { return max(old, value) }},
}

func TestScatterSweep(t *testing.T) {
	r := open(t)
	for _, sizes := range [][4]int{{2, 7, 3, 20}, {1, 5003, 1, 9001}, {1, 300, 1, 9001}, {2, 7, 3, 0}} {
		outer, size, inner, count := sizes[0], sizes[1], sizes[2], sizes[3]
		a, values, places := r.random(outer, size, inner), r.random(outer, count, inner), r.integers(-size-2, size+1, count)
		for i := 0; i < len(values.data); i += 17 {
			values.data[i] = []float64{inf, -inf, nan, 0}[r.IntN(4)]
		}
		for name, s := range scatters {
			r.exact(name, s.got(r.of(a), r.signed(places), r.of(values), 1), a.scattered(places, values, s.combine))
		}
	}
	a, values, places := r.integers(math.MinInt32, math.MaxInt32, 1, 9, 1), r.integers(math.MinInt32, math.MaxInt32, 1, 12, 1), r.integers(0, 8, 12)
	unsigned := func(a array) array { return a.apply(func(x float64) float64 { return x - math.MinInt32 }) }
	for name, s := range scatters {
		want := a.scattered(places, values, s.combine)
		r.exact(name+" of i32", s.got(r.signed(a), r.unsigned(places), r.signed(values), -2), want)
		r.exact(name+" of u32", s.got(r.unsigned(unsigned(a)), r.unsigned(places), r.unsigned(unsigned(values)), -2), unsigned(want))
	}
}

func TestScatterAtTheEdges(t *testing.T) {
	r := open(t)
	zeros, twice := r.of(vector(0, math.Copysign(0, -1), 5)), r.signed(vector(2, 2))
	r.exact("zeros keep their signs", zeros.ScatterMin(twice, 4, 0).Bitcast(tensor.U32), vector(0, 0x80000000, 0x40800000))
	r.exact("bools", zeros.Greater(9).ScatterMax(twice, r.of(vector(1, 0)).Greater(0), 0), vector(0, 0, 1))
	r.exact("places with axes", zeros.Scatter(twice.Reshape(2, 1), r.of(array{[]int{2, 1}, []float64{7, 8}}), 0), vector(0, 0, 8))
	r.fails(zeros.Scatter(twice, zeros, 0).Err(), gpu.ErrArgument, "does not broadcast")

	sum := func(scatter func(x, places *T, values tensor.Operand, axis int) *T) []*T {
		return tensor.Grad(func(p ...*T) *T { return scatter(p[0], twice, p[1], 0).Sum() }, zeros, r.of(vector(5, 5)))
	}
	last, tied := sum((*T).Scatter), sum((*T).ScatterMax)
	r.exact("what is replaced has no gradient", tensor.Concat(0, last...), vector(1, 1, 0, 0, 1))
	r.near("ties share", tensor.Concat(0, tied...), vector(1, 1, 1./3, 1./3, 1./3))
}

func TestSearchSorted(t *testing.T) {
	r := open(t)
	for _, length := range []int{0, 1, 7, 8, 1000} {
		rows, values := r.withSpecials(r.integers(-20, 20, 3, length)), r.withSpecials(r.integers(-22, 22, 3, 4, 5))
		rows = rows.alongAxis(1, length, func(line []float64) []float64 { return slices.SortedFunc(slices.Values(line), before) })
		for side, limit := range map[tensor.Side]int{tensor.LeftSide: 0, tensor.RightSide: 1} {
			r.exact("searchsorted", r.of(rows).SearchSorted(r.of(values), side), generate(values.shape, func(at []int) (count float64) {
				for _, x := range rows.data[at[0]*length:][:length] {
					count += truth(before(x, values.at(at...)) < limit)
				}
				return count
			}))
		}
	}
	large := r.unsigned(vector(1, 4e9, 4e9+1))
	r.exact("a number", large.SearchSorted(4e9+1, tensor.LeftSide), scalar(2))
	r.fails(large.Reshape(3, 1).SearchSorted(1, tensor.LeftSide).Err(), gpu.ErrArgument, "must start with [3]")
	r.fails(large.SearchSorted(1, 2).Err(), gpu.ErrArgument, "no side")
}

// The places differ between samples where the last input does.
func TestIndexingTransformsSweep(t *testing.T) {
	r := open(t)
	whole := func(x *T) *T { return x.Mul(20).Cast(tensor.I32).Mod(7).Sub(1) }
	x, values, places := r.spread(-1, 1, 2, 5), r.spread(-1, 1, 2, 3), vector(0.51, 0.77, 0.87)
	r.checkTransforms("scatters", func(p ...*T) *T {
		return p[0].Scatter(whole(p[1]), r.of(values), 1).ScatterMin(whole(p[1]), r.of(values).Flip(), 1)
	}, x, places)
	r.checkVmap("searchsorted", func(p ...*T) *T { return p[0].Sort(1, tensor.Ascending).SearchSorted(p[1], tensor.RightSide) }, x, values)
	r.checkTransforms("sortKeyVal", func(p ...*T) *T {
		_, moved := whole(p[0]).SortKeyVal(p[0], 1, tensor.SortOptions{Bits: 2})
		return moved.CumsumWith(0, tensor.CumsumOptions{Exclusive: true, Reverse: true})
	}, x)
	r.checkTransforms("arranging", func(p ...*T) *T {
		return p[0].Tile(2, 1).Roll(whole(p[0].Sum()), 1).Triu(0).Norm(2, 1).Add(whole(p[0].Max()).OneHot(4, 0, tensor.F32))
	}, x)
	r.checkVmap("draws", func(p ...*T) *T {
		seed := p[0].Max().Bitcast(tensor.U32)
		return tensor.RandomCategorical(p[0], 1, seed).Add(tensor.RandomInt(r.device, tensor.I32, 0, 99, seed, 2))
	}, x)
}

func TestIndexingGradientsSweep(t *testing.T) {
	r := open(t)
	places := r.signed(vector(2, 0, 2, 9))
	for name, f := range map[string]unary{
		"scatter":    func(x *T) *T { return x.Scatter(places, x.Mul(2), 2) },
		"scatterMin": func(x *T) *T { return x.ScatterMin(places, x.Flip(1, 0), 2) },
		"scatterMax": func(x *T) *T { return x.ScatterMax(places, x.Flip(1, 0), 2) },
		"cumsum":     func(x *T) *T { return x.CumsumWith(1, tensor.CumsumOptions{Exclusive: true, Reverse: true}) },
		"sortKeyVal": func(x *T) *T {
			keys, values := x.SortKeyVal(x.Flip(0), 2, tensor.SortOptions{})
			return keys.Mul(values)
		},
		"permutation": func(x *T) *T { return tensor.RandomPermutation(r.device, x, 2, 5) },
	} {
		r.checkGradient(name, func(p ...*T) *T { return f(p[0]) }, r.spread(-1, 1, 2, 3, 4))
	}
}
