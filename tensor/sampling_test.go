package tensor_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// checkChances fails if draws of whole numbers from 0 on are unlikely to have come from some weights.
func (r rig) checkChances(name string, draws, weights []float64) {
	r.Helper()
	counts := make([]float64, len(weights))
	for _, draw := range draws {
		if draw < 0 || int(draw) >= len(weights) || weights[int(draw)] == 0 {
			r.Fatalf("%s: %v was drawn", name, draw)
		}
		counts[int(draw)]++
	}
	chiSquared, freedom := 0.0, -1.0
	for i, weight := range weights {
		if want := float64(len(draws)) * weight / floats.Sum(weights); want > 0 {
			chiSquared += (counts[i] - want) * (counts[i] - want) / want
			freedom++
		}
	}
	if (distuv.ChiSquared{K: freedom}).Survival(chiSquared) < 1e-4 {
		r.Errorf("%s: the counts %v do not fit the weights %v", name, counts, weights)
	}
}

func TestRandomInt(t *testing.T) {
	r := open(t)
	const count = 30_000
	draw := func(dtype tensor.DType, low, high tensor.Operand, class func(float64) float64) []float64 {
		return r.read(tensor.RandomInt(r.device, dtype, low, high, 3, count)).apply(class).data
	}
	thirds := []float64{1, 1, 1}
	r.checkChances("a few", draw(tensor.I32, -1, 2, func(x float64) float64 { return x + 1 }), thirds)
	// Of one word, a remainder would favour the first third of this range, and a product every third value.
	r.checkChances("by size", draw(tensor.U32, 0, 3.*(1<<30), func(x float64) float64 { return math.Floor(x / (1 << 30)) }), thirds)
	r.checkChances("by remainder", draw(tensor.U32, 0, 3.*(1<<30), func(x float64) float64 { return math.Mod(x, 3) }), thirds)
	r.checkChances("all of i32", draw(tensor.I32, -0x1p31, 0x1p31, func(x float64) float64 { return math.Floor(x/(1<<30)) + 2 }), []float64{1, 1, 1, 1})

	r.exact("bounds of tensors", tensor.RandomInt(r.device, tensor.I32, r.signed(vector(4, 9)), r.signed(vector(5, 2)), nil, 2), vector(4, 9))
	seeded := func(seed, count int) array {
		return r.read(tensor.RandomInt(r.device, tensor.I32, 0, 1000, seed, count))
	}
	if !slices.Equal(seeded(1, 9).data, seeded(1, 20).data[:9]) || slices.Equal(seeded(1, 9).data, seeded(2, 9).data) {
		t.Error("a value does not follow from its seed and its index")
	}
	r.fails(tensor.RandomInt(r.device, tensor.I32, 3, 3, 1).Err(), gpu.ErrArgument, "no whole number")
	r.fails(tensor.RandomInt(r.device, tensor.U32, -1, 3, 1).Err(), gpu.ErrArgument, "cannot hold -1")
	r.fails(tensor.RandomInt(r.device, tensor.F32, 0, 3, 1).Err(), gpu.ErrArgument, "i32 or u32")
}

func TestRandomCategoricalSweep(t *testing.T) {
	r := open(t)
	weights := array{[]int{5, 2}, []float64{0, 1, 1, 2, 2, 3, 0, 4, 5, 0}}
	logits := r.of(weights.apply(math.Log)).Add(1000)
	draws := r.read(tensor.RandomCategorical(logits, 0, 7, 20_000, 2))
	for column := range 2 {
		r.checkChances("many of one row", draws.line([]int{0, column}, 0), weights.line([]int{0, column}, 0))
	}
	rows := logits.Index(1, 1).BroadcastTo(20_000, 5)
	r.checkChances("one of many rows", r.read(tensor.RandomCategorical(rows, -1, 7)).data, weights.line([]int{0, 1}, 0))

	undefined := r.of(array{[]int{3, 2}, []float64{nan, 1, -inf, -inf, -inf, 1}})
	r.exact("rows without chances", tensor.RandomCategorical(undefined, 1, nil), vector(2, 2, 1))
	r.fails(tensor.RandomCategorical(logits, 0, 7, 3).Err(), gpu.ErrArgument, "do not broadcast")
	r.fails(tensor.RandomCategorical(r.of(vector()), 0, 7).Err(), gpu.ErrArgument, "no categories")
}

func TestRandomPermutationSweep(t *testing.T) {
	r := open(t)
	long := r.read(tensor.RandomPermutation(r.device, 5000, 0, 1)).data
	if slices.IsSorted(long) {
		t.Error("nothing moved")
	}
	slices.Sort(long)
	if !slices.Equal(long, floats.Span(make([]float64, 5000), 0, 4999)) {
		t.Error("it does not have each place once")
	}
	var orders []float64
	for seed := range 240 {
		p := r.read(tensor.RandomPermutation(r.device, 3, 0, seed)).data
		orders = append(orders, 2*p[0]+truth(p[1] > p[2]))
	}
	r.checkChances("the orders of three", orders, slices.Repeat([]float64{1}, 6))

	a, order := r.random(2, 6), r.read(tensor.RandomPermutation(r.device, 6, 0, 9))
	r.exact("along an axis", tensor.RandomPermutation(r.device, r.of(a), -1, 9), a.picked(1, placesOf(6, func(i int) int { return int(order.data[i]) })))
	r.exact("of nothing", tensor.RandomPermutation(r.device, 0, 0, 9), vector())
	r.fails(tensor.RandomPermutation(r.device, 2.5, 0, 9).Err(), gpu.ErrArgument, "whole number")
}
