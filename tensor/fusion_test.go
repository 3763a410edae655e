package tensor_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func TestKernelCounts(t *testing.T) {
	r := open(t)
	a, b, bias := r.of(r.random(40, 30)), r.of(r.random(30, 20)), r.of(r.random(20))
	for name, c := range map[string]struct {
		tensor *T
		want   int
	}{
		"a chain of five":       {a.Mul(2).Add(1).Exp().Sub(a).Tanh(), 1},
		"matmul, bias and relu": {a.Matmul(b).Add(bias).Relu(), 1},
		"a chain into a matmul": {a.Add(1).Transpose().Matmul(a.Abs()), 1},
		"around a reduction":    {a.Square().Add(1).Sum(1).Sqrt(), 1},
		"views":                 {a.Transpose().Flip(0).Slice(1, 1, -1, 2).Reshape(-1).Add(1), 1},
		"a reshape":             {a.Reshape(2, -1).ExpandDims(0), 0},
		"scaled layer norm":     {b.LayerNorm(1e-5).Mul(bias).Add(bias), 1},
		"two layers":            {a.Matmul(b).Add(bias).Relu().Matmul(b.Transpose()).Tanh(), 2},
		"a gradient":            {tensor.Grad(func(p ...*T) *T { return p[0].Sin().Mul(p[0]).Sum() }, a)[0], 1},
	} {
		if got := r.kernels(c.tensor); got != c.want {
			t.Errorf("%s took %d kernels, want %d", name, got, c.want)
		}
	}
}

func TestFusionSplitsAtTheBindingLimit(t *testing.T) {
	r := open(t)
	count := min(3*r.device.Info().Limits.MaxStorageBuffersPerShaderStage, 100)
	var parts []*T
	sum, want := tensor.Zeros(r.device, tensor.F32, 2, 2), make([]float64, 4)
	var all []float64
	for range max(count, 20) {
		a := r.integers(-9, 9, 2, 2)
		parts, all = append(parts, r.of(a)), append(all, a.data...)
		sum = sum.Add(parts[len(parts)-1])
		floats.Add(want, a.data)
	}
	r.exact("concat", tensor.Concat(0, parts...).Reshape(-1), vector(all...))
	r.exact("sum", sum.Matmul(tensor.Eye(r.device, tensor.F32, 2, 2)).Add(sum).Sub(sum).Reshape(-1), vector(want...))
}

func TestNewScalarsAndLengthsCompileNothing(t *testing.T) {
	r := open(t)
	compiles := 0
	for i, n := range []int{100, 7, 1024, 3001} {
		a := r.random(n)
		r.near("chain", r.of(a).Mul(float64(i)).Add(n), a.apply(func(v float64) float64 { return v*float64(i) + float64(n) }))
		r.read(r.of(a).Exp().Sum())
		r.read(r.of(r.random(n+1, 3)).Add(r.of(r.random(3))))
		if now := r.stats().Compiles; i > 0 && now != compiles {
			t.Errorf("length %d compiled %d kernels", n, now-compiles)
		}
		compiles = r.stats().Compiles
	}
}

func TestLongLoopsStayBounded(t *testing.T) {
	r := open(t)
	x := r.of(vector(0, 0, 0))
	for i := range 3000 {
		step := r.of(vector(1, 2, 3))
		next := x.Add(step)
		r.ok(x.Close())
		r.ok(step.Close())
		if x = next; i%500 == 0 && r.stats().LiveBuffers > 100 {
			t.Fatalf("the graph holds %d buffers", r.stats().LiveBuffers)
		}
	}
	r.exact("a sum", x, vector(3000, 6000, 9000))
	// Fusing each step into the next would double the kernel every time.
	y := tensor.Ones(r.device, tensor.F32, 300).Add(r.of(scalar(0)))
	for range 100 {
		y = y.Slice(0, 1, tensor.Unbounded, 1).Add(y.Slice(0, 0, -1, 1)).Mul(0.5)
	}
	r.exact("a stencil", y.Sum(), scalar(200))
}

func TestResultsThatShareAGraphSurviveItsSplitting(t *testing.T) {
	r := open(t)
	x := r.of(vector(-1, 5, -2, 7))
	// One of these lengths has the first result, but not the second, reach the depth at which it is computed.
	for length := range 64 {
		if x = x.Add(0); length >= 56 {
			values, count := x.Compact(x.Greater(0))
			r.exact("values", values, vector(5, 7, 0, 0))
			r.exact("count", count, scalar(2))
		}
	}
}

func TestRandomGraphsAgreeFusedAndUnfused(t *testing.T) {
	r := open(t)
	build := func(seed uint64, fused bool) *T {
		r.Rand = rand.New(rand.NewPCG(seed, 0))
		pool := []*T{r.of(r.random(6, 6)), r.of(r.random(6, 6))}
		for range 12 {
			a, b := pool[len(pool)-1], pool[r.IntN(len(pool))]
			next := []func() *T{
				func() *T { return a.Add(b) }, func() *T { return a.Mul(b).Tanh() }, func() *T { return a.Matmul(b).Mul(0.3) },
				func() *T { return a.Transpose().Sub(b) }, func() *T { return a.Mean(0).Add(b) }, func() *T { return a.Flip(1).Maximum(b) },
				func() *T { return a.Softmax().Add(b.Max(1).ExpandDims(1)) }, func() *T { return a.Reshape(4, 9).Transpose().Reshape(6, 6) },
				func() *T { return a.Cumsum(0).Mul(0.3) }, func() *T { return b.Sort(1, tensor.Ascending).Sub(a) },
			}[r.IntN(10)]()
			if pool = append(pool, next); !fused {
				r.ok(tensor.Evaluate(t.Context(), next))
			}
		}
		return pool[len(pool)-1]
	}
	for seed := range uint64(15) {
		r.near(fmt.Sprint("graph ", seed), build(seed, true), r.read(build(seed, false)))
	}
}

func TestATensorIsItsBuffersValueAtThatCall(t *testing.T) {
	r := open(t)
	b, err := gpu.Upload(t.Context(), r.device, []float32{1, 2})
	r.ok(err)
	x := tensor.FromBuffer(b)
	doubled := x.Mul(2)
	if r.ok(x.Close()); r.stats().LiveBytes != 8 {
		t.Error("the buffer was copied")
	}
	r.ok(gpu.Write(t.Context(), b, 1, []float32{7}))
	later := tensor.FromBuffer(b)
	r.ok(b.Close())
	r.exact("before", doubled, vector(2, 4))
	r.exact("after", later, vector(1, 7))
	r.fails(x.Add(1).Sum().Err(), gpu.ErrDisposed)

	packed, err := gpu.Upload(t.Context(), r.device, []int8{-1, 2, -128, 4, 5})
	r.ok(err)
	r.exact("packed", tensor.FromBuffer(packed), vector(-1, 2, -128, 4, 5))
	points, err := gpu.Upload(t.Context(), r.device, []gpu.Vec3{{1, 2, 3}, {4, 5, 6}})
	r.ok(err)
	r.exact("vec3f", tensor.FromBuffer(points).Sum(1), vector(6, 15))
}

func TestMemoryIsFreed(t *testing.T) {
	r := open(t, gpu.MemoryLimit(1<<20))
	var scope tensor.Scope
	source := r.of(r.random(1000))
	kept := scope.With(source).Exp().Sum().Keep()
	r.ok(source.Close())
	r.read(kept)
	if r.ok(scope.Close()); r.stats().LiveBytes != 4 {
		t.Errorf("got %+v", r.stats())
	}
	_, err := tensor.Readback[float32](t.Context(), tensor.Uniform(r.device, 1, 1<<20).Sort(0, tensor.Ascending).Add(kept))
	r.fails(err, gpu.ErrOutOfMemory, "scope")
	for deadline := time.Now().Add(20 * time.Second); r.stats().LiveBytes > 0; time.Sleep(5 * time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("dropped tensors hold %+v", r.stats())
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	r := open(t)
	shared := r.of(vector(1, 2, 3)).Mul(2)
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			gradient := tensor.Grad(func(p ...*T) *T { return p[0].Square().Sum().Mul(i) }, shared)[0]
			r.exact("gradient", gradient, vector(float64(4*i), float64(8*i), float64(12*i)))
		})
	}
	all.Wait()
}
