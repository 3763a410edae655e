package tensor_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
	"example.com/weft/tensor"
)

func TestExplainListsWhatEvaluateRuns(t *testing.T) {
	r := open(t)
	y := r.of(r.random(3, 4)).Exp().Sum(1).Cumsum(0)
	before := r.stats()
	kernels, err := tensor.Explain(y)
	r.ok(err)
	if after := r.stats(); after.Dispatches != before.Dispatches || after.Compiles != before.Compiles {
		t.Errorf("explaining took the counters from %+v to %+v", before, after)
	}
	if ran := r.kernels(y); len(kernels) != ran || ran == 0 {
		t.Fatalf("it listed %d kernels, and %d ran", len(kernels), ran)
	}
	if k := kernels[0]; !slices.Equal(k.Operations, []string{"sum", "exp"}) || !strings.Contains(k.WGSL, "@compute") || k.Workgroups[0] == 0 {
		t.Errorf("the first kernel is %+v", k)
	}
	if kernels, err = tensor.Explain(y); err != nil || len(kernels) > 0 {
		t.Errorf("a computed tensor has %d kernels: %v", len(kernels), err)
	}
	_, err = tensor.Explain()
	r.fails(err, gpu.ErrArgument, "at least one")
}

func TestCopy(t *testing.T) {
	r := open(t)
	x, b := r.of(vector(1, 2)).Mul(2), r.buffer(9, 9, 9, 9)
	before := tensor.FromBuffer(b)
	r.ok(tensor.Copy(t.Context(), x, b, 1))
	r.fails(tensor.Copy(t.Context(), x, b, 3), gpu.ErrArgument)
	r.fails(tensor.Copy(t.Context(), r.signed(vector(1)), b, 0), gpu.ErrArgument)
	r.fails(tensor.Copy(t.Context(), x, nil, 0), gpu.ErrArgument)
	r.fails(tensor.Copy(t.Context(), nil, b, 0), gpu.ErrArgument)
	r.exact("after", tensor.FromBuffer(b), vector(9, 2, 4, 9))
	r.exact("before", before, vector(9, 9, 9, 9))
	r.ok(tensor.Copy(t.Context(), tensor.FromBuffer(b).Flip(), b, 0))
	r.exact("into its own source", tensor.FromBuffer(b), vector(9, 4, 2, 9))
}

func TestARepeatedComputationIsPlannedOnce(t *testing.T) {
	r := open(t)
	plansFor := func(a array, factor float64) int {
		var scope tensor.Scope
		before := tensor.RuntimeOf(r.device).Planned()
		r.near("scaled", scope.Adopt(r.of(a)).Mul(factor), a.apply(func(x float64) float64 { return x * factor }))
		r.ok(scope.Close())
		return tensor.RuntimeOf(r.device).Planned() - before
	}
	got := []int{plansFor(r.random(5), 2), plansFor(r.random(5), 3), plansFor(r.random(6), 3), plansFor(r.random(5), 4)}
	if want := []int{1, 0, 1, 0}; !slices.Equal(got, want) {
		t.Errorf("the runs made %v plans, want %v", got, want)
	}
}

func TestGoroutinesEvaluateOverlappingGraphs(t *testing.T) {
	r := open(t)
	const length, goroutines = 16, 8
	// Each link is costly enough to be stored, and no evaluation has seen it yet.
	chain := []*T{tensor.Arange(r.device, tensor.F32, 0, length, 1)}
	for range goroutines {
		chain = append(chain, chain[len(chain)-1].Sort(0, tensor.Ascending).Add(1))
	}
	var all sync.WaitGroup
	for i, link := range chain[1:] {
		all.Go(func() {
			for size := 1; size < length; size += 5 {
				part := link.Slice(0, 0, size, 1).Mul(2)
				if err := tensor.Evaluate(t.Context(), part, chain[size%len(chain)]); err != nil {
					t.Error(err)
				}
				r.exact("part", part, generate([]int{size}, func(at []int) float64 { return float64(2 * (at[0] + i + 1)) }))
			}
		})
	}
	all.Wait()
}

func TestLaunchesPastTheLimitOfWorkgroupsRunInParts(t *testing.T) {
	r := open(t)
	// A software adapter takes half a minute to pass the real limit.
	(*engine.Device)(r.device).Info().Limits.MaxComputeWorkgroupsPerDimension = 2
	a := r.integers(-9, 9, 5, 70, 70)
	x := r.of(a)
	for name, c := range map[string]struct {
		got  *T
		want array
	}{
		"along x":       {x.Mul(2), a.apply(func(v float64) float64 { return 2 * v })},
		"along y":       {x.Cumsum(2), a.alongAxis(2, 70, func(line []float64) []float64 { return floats.CumSum(line, line) })},
		"along x and z": {x.Transpose(0, 2, 1), a.transposed(0, 2, 1)},
	} {
		kernels, err := tensor.Explain(c.got)
		r.ok(err)
		if dispatches := r.kernels(c.got); dispatches <= len(kernels) {
			t.Errorf("%s: %d kernels took only %d dispatches", name, len(kernels), dispatches)
		}
		r.exact(name, c.got, c.want)
	}
}
