package tensor_test

// Long reductions and running sums take one dispatch, whose workgroups pass their sums over the engine's board.

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/internal/engine"
	"example.com/weft/tensor"
)

func TestSharedReductionsSweep(t *testing.T) {
	r := open(t)
	// The lengths end inside a step. The first is whole quads.
	for _, shape := range [][]int{{1, 300_004}, {3, 70_001}} {
		// The second round finds the first one's sums on the board.
		for range 2 {
			// Each row's greatest value is in every workgroup's share.
			a := r.integers(-1000, 1000, shape...).apply(func(v float64) float64 { return v / 1024 })
			for _, name := range []string{"sum", "max", "argmax", "argmin", "variance"} {
				r.near(fmt.Sprint(name, shape), reductions[name].got(r.of(a), 1), a.fold(1, reductions[name].want))
			}
		}
		if label, _ := r.wgslOf(r.of(r.random(shape...)).Sum(1)); label != "reduce shared" && !r.onCPU() {
			t.Errorf("the kernel for %v is %s", shape, label)
		}
	}
	lowest := vector(slices.Repeat([]float64{-inf}, 70_001)...)
	r.exact("all the lowest", r.of(lowest).ArgMax(0), scalar(0))
	lowest.data[69_999], lowest.data[40_000] = nan, math.Copysign(nan, -1)
	r.exact("the first NaN", r.of(lowest).ArgMax(0), scalar(40_000))
}

func TestALongReductionAtTheBindingLimitSweep(t *testing.T) {
	r := open(t)
	const limit, length = 8, 70_001
	(*engine.Device)(r.device).Info().Limits.MaxStorageBuffersPerShaderStage = limit
	for _, inputs := range []int{limit - 2, limit - 1} {
		sum, want := tensor.Zeros(r.device, tensor.F32, length), 0.0
		for range inputs {
			a := r.integers(-9, 9, length)
			sum, want = sum.Add(r.of(a)), want+floats.Sum(a.data)
		}
		r.exact(fmt.Sprint(inputs, " inputs"), sum.Sum(), scalar(want))
	}
}

func TestTheBoardServesAGridInPartsSweep(t *testing.T) {
	r := open(t)
	(*engine.Device)(r.device).Info().Limits.MaxComputeWorkgroupsPerDimension = 2
	a := r.integers(-9, 9, 3, 70_001)
	r.exact("sum", r.of(a).Sum(1), a.fold(1, floats.Sum))
	r.exact("cumsum", r.of(a).Cumsum(1), a.alongAxis(1, 70_001, runningSums(tensor.CumsumOptions{})))
}

func TestCumsumOfMoreTilesThanWorkgroupsSweep(t *testing.T) {
	r := open(t)
	const rows, length = 3, 2_200_003
	places := tensor.Arange(r.device, tensor.I32, 0, rows*length, 1).Reshape(rows, length)
	// The terms are the gaps between the sums that are wanted.
	sumTo := func(place *T) *T { return place.Mod(1009).Mul(place.Mod(13)) }
	want := sumTo(places.Add(1)).Sub(sumTo(places.Slice(1, 0, 1, 1)))
	terms := sumTo(places.Add(1)).Sub(sumTo(places))
	r.exact("right sums", terms.Cumsum(1).Equal(want).Sum(), scalar(rows*length))
}
