package tensor_test

import (
	"math"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// checkGradient compares the gradient with central differences, along random directions.
func (r rig) checkGradient(name string, f tensor.Func, inputs ...array) {
	r.Helper()
	params := make([]*T, len(inputs))
	for i, a := range inputs {
		params[i] = r.of(a)
	}
	weights := r.random(f(params...).Shape()...)
	gradients := tensor.Grad(func(p ...*T) *T { return f(p...).Mul(r.of(weights)).Sum() }, params...)
	for i, a := range inputs {
		for range 2 {
			const step = 1. / 512
			direction := r.random(a.shape...)
			moved := func(by float64) float64 {
				shifted := slices.Clone(params)
				shifted[i] = r.of(generate(a.shape, func(at []int) float64 { return a.at(at...) + by*direction.at(at...) }))
				return dot(r.read(f(shifted...)), weights)
			}
			got, want := dot(r.read(gradients[i]), direction), (moved(step)-moved(-step))/(2*step)
			if !(math.Abs(got-want) <= 4e-3*max(1, math.Abs(want))) {
				r.Errorf("%s: the slope by input %d is %v, want %v", name, i, got, want)
			}
		}
	}
}

// spread has distinct values from low to high, none near another or near a kink.
func (r rig) spread(low, high float64, shape ...int) array {
	order, next := r.Perm(sizeOf(shape)), -1
	return generate(shape, func([]int) float64 {
		next++
		return low + (high-low)*(float64(order[next])+0.37)/float64(len(order))
	})
}

// checkAll checks the gradient, and then the other transforms by it.
func (r rig) checkAll(name string, f tensor.Func, inputs ...array) {
	r.Helper()
	r.checkGradient(name, f, inputs...)
	r.checkTransforms(name, f, inputs...)
}

func TestElementwiseGradients(t *testing.T) {
	r := open(t)
	for name, op := range unaries {
		x := r.spread(-0.8, 0.8, 6)
		if slices.Contains([]string{"sqrt", "rsqrt", "log", "log2", "log10", "arccosh", "reciprocal"}, name) {
			x = r.spread(1.2, 3, 6)
		}
		r.checkAll(name, func(p ...*T) *T { return op.got(p[0]) }, x)
	}
	for _, name := range []string{"add", "sub", "mul", "div", "pow", "mod", "arctan2", "maximum", "minimum", "floorDivide"} {
		r.checkAll(name, func(p ...*T) *T { return binaries[name].got(p[0], p[1]) }, array{[]int{2, 1}, []float64{0.9, 2.3}}, vector(0.7, 1.3, 2))
	}
}

func TestGradients(t *testing.T) {
	r := open(t)
	places, mask := r.signed(vector(2, 0, 2, -1)), r.of(r.random(2, 3, 4)).Greater(0)
	pool := tensor.PoolOptions{Size: [2]int{2, 3}, Stride: [2]int{1, 2}, Padding: [2]int{1, 0}}
	for name, f := range map[string]unary{
		"views": func(x *T) *T {
			return x.Transpose(2, 0, 1).Reshape(4, 1, 6).BroadcastTo(2, 4, 3, 6).Transpose(3, 1, 0, 2)
		},
		"shears": func(x *T) *T {
			return x.Slice(2, -1, tensor.Unbounded, -2).Flip(0).Pad(1, [2]int{}, [2]int{1, 2}, [2]int{}).Index(0, 1)
		},
		"concat":    func(x *T) *T { return tensor.Stack(1, tensor.Concat(2, x, x.Sin()), tensor.Concat(2, x.Exp(), x)) },
		"where":     func(x *T) *T { return mask.Where(x.Square(), x.Clip(-0.5, 0.5)) },
		"gather":    func(x *T) *T { return x.Gather(places, 1) },
		"scatter":   func(x *T) *T { return x.Exp().ScatterAdd(places, x, 2) },
		"sum":       func(x *T) *T { return x.Sum(0, 2).Add(x.Mean()) },
		"prod":      func(x *T) *T { return x.Prod(1) },
		"max":       func(x *T) *T { return x.Exp().Max(2).Add(x.Min(2)) },
		"variance":  func(x *T) *T { return x.Variance(1, -1) },
		"logsumexp": func(x *T) *T { return x.LogSumExp(0) },
		"softmax":   func(x *T) *T { return x.Softmax().Add(x.Softmax(1)).Add(x.LogSoftmax()) },
		"layerNorm": func(x *T) *T { return x.LayerNorm(0.1).Add(x.LayerNorm(0.1, 0, 1)) },
		"cumsum":    func(x *T) *T { return x.Cumsum(1) },
		"sort":      func(x *T) *T { return x.Sort(1, tensor.Descending) },
		"topk":      func(x *T) *T { return first(x.TopK(2, -1)) },
		"compact":   func(x *T) *T { return first(x.Compact(mask)) },
		"histogram": func(x *T) *T { return mask.Histogram(tensor.HistogramOptions{Bins: 2, Weights: x}) },
		"fft":       func(x *T) *T { return x.Reshape(3, 4, 2).FFT().Sin().IFFT() },
		"pooling":   func(x *T) *T { return x.ExpandDims(0).MaxPool2D(pool).Add(x.ExpandDims(0).AvgPool2D(pool)) },
		"a second derivative": func(x *T) *T {
			return tensor.Grad(func(p ...*T) *T {
				return p[0].Matmul(p[0].Transpose(0, 2, 1)).Tanh().Softmax().Mul(x.Sum()).Square().Sum()
			}, x)[0]
		},
	} {
		r.checkAll(name, func(p ...*T) *T { return f(p[0]) }, r.spread(-1, 1, 2, 3, 4))
	}
	matmul := func(p ...*T) *T { return p[0].Matmul(p[1]) }
	r.checkAll("batched matmul", matmul, r.random(2, 1, 3, 4), r.random(3, 4, 2))
	r.checkAll("matmul by a vector", matmul, r.random(2, 3, 4), r.random(4))
	o := tensor.ConvOptions{Stride: [2]int{2, 1}, Padding: [2]int{1, 2}, Dilation: [2]int{1, 2}, Groups: 2}
	r.checkAll("conv2d", func(p ...*T) *T { return p[0].Conv2D(p[1], o) }, r.random(2, 4, 6, 5), r.random(6, 2, 3, 2))
}

func first(a, _ *T) *T { return a }

func TestGradientsAtTheEdges(t *testing.T) {
	r := open(t)
	x := r.of(vector(0, 2, 2))
	gradient := func(f unary) *T { return tensor.Grad(func(p ...*T) *T { return f(p[0]) }, x)[0] }
	r.exact("ties share", gradient(func(x *T) *T { return x.Max() }), vector(0, 0.5, 0.5))
	r.exact("a zero factor", gradient(func(x *T) *T { return x.Prod() }), vector(4, 0, 0))
	r.exact("a closure's use is constant", gradient(func(p *T) *T { return p.Mul(x).Sum() }), vector(0, 2, 2))
	r.exact("unused", gradient(func(*T) *T { return x.Sum() }), vector(0, 0, 0))
	r.exact("stopped", gradient(func(p *T) *T { return p.StopGradient().Mul(p).Sum() }), vector(0, 2, 2))
	r.near("through a long loop that reads", gradient(func(p *T) *T {
		for i := range 2000 {
			if p = p.Mul(1.0005); i == 30 {
				r.read(p)
			}
		}
		return p.Sum().Div(math.Pow(float64(float32(1.0005)), 2000))
	}), vector(1, 1, 1))
	r.fails(gradient(func(p *T) *T { return p }).Err(), gpu.ErrArgument, "one element")
}

func TestAKernelAsADifferentiableOperation(t *testing.T) {
	r := open(t)
	k, err := r.device.Compile(t.Context(), `@group(0) @binding(0) var<storage> x: array<f32>;
		@group(0) @binding(1) var<storage, read_write> y: array<f32>;
		@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = x[id.x] * x[id.x] * x[id.x]; }`)
	r.ok(err)
	y, err := gpu.Alloc[float32](t.Context(), r.device, 5)
	r.ok(err)
	cube := tensor.CustomGrad(func(in ...*T) *T {
		r.ok(r.device.Dispatch(t.Context(), k, gpu.Args{"x": in[0], "y": y}, gpu.Threads(5)))
		return tensor.FromBuffer(y)
	}, func(g *T, in []*T, _ *T) []*T { return []*T{g.Mul(in[0].Square()).Mul(3)} })
	twice := func(p ...*T) *T { return cube(cube(p[0].Sin()).Add(p[0])) }
	r.checkGradient("twice", twice, r.spread(-0.8, 0.8, 5))
	r.checkGradient("its gradient", func(p ...*T) *T { return tensor.Grad(func(q ...*T) *T { return twice(q...).Sum() }, p...)[0] }, r.spread(-0.8, 0.8, 5))
}

func TestOptimizers(t *testing.T) {
	r := open(t)
	start := r.of(vector(1, -2))
	sgd, err := tensor.SGD([]*T{start}, tensor.SGDOptions{LearningRate: 0.1, Momentum: 0.5})
	r.ok(err)
	adam, err := tensor.Adam([]*T{start}, tensor.AdamOptions{LearningRate: 0.1, WeightDecay: 0.01})
	r.ok(err)
	type state struct{ p, m, v float64 }
	for o, update := range map[*tensor.Optimizer]func(s state, g, step float64) state{
		sgd: func(s state, g, _ float64) state { return state{s.p - 0.1*(0.5*s.m+g), 0.5*s.m + g, 0} },
		adam: func(s state, g, step float64) state {
			m, v := 0.9*s.m+0.1*g, 0.999*s.v+0.001*g*g
			return state{s.p - 0.1*(m/(1-math.Pow(0.9, step))/(math.Sqrt(v/(1-math.Pow(0.999, step)))+1e-8)+0.01*s.p), m, v}
		},
	} {
		want := []state{{p: 1}, {p: -2}}
		var scope tensor.Scope
		var settled gpu.Stats
		for step := 1; step <= 12; step++ {
			r.ok(o.Step(t.Context(), tensor.Grad(func(p ...*T) *T { return p[0].Square().Sum() }, o.Params(&scope)...)))
			r.ok(scope.Close())
			for i, s := range want {
				want[i] = update(s, 2*s.p, float64(step))
			}
			if now := r.stats(); step == 3 {
				settled = now
			} else if step > 3 && (now.LiveBytes > settled.LiveBytes || now.Compiles != settled.Compiles) {
				t.Fatalf("step %d has %+v, after %+v", step, now, settled)
			}
		}
		r.near("parameters", o.Params(nil)[0], vector(want[0].p, want[1].p))
		r.ok(o.Close())
	}
}

func TestAdamWithoutMomentum(t *testing.T) {
	r := open(t)
	o, err := tensor.Adam([]*T{r.of(vector(0))}, tensor.AdamOptions{LearningRate: 1, Beta1: tensor.Zero})
	r.ok(err)
	// The gradients have one size, so each step is 1 against the latest of them alone.
	r.ok(o.Step(t.Context(), []*T{r.of(vector(3))}))
	r.near("one step", o.Params(nil)[0], vector(-1))
	r.ok(o.Step(t.Context(), []*T{r.of(vector(-3))}))
	r.near("and back", o.Params(nil)[0], vector(0))
}

func TestStepWithRate(t *testing.T) {
	r := open(t)
	start, gradients := r.of(vector(100)), []*T{r.of(vector(1))}
	o, err := tensor.SGD([]*T{start}, tensor.SGDOptions{LearningRate: 1})
	r.ok(err)
	for _, rate := range []tensor.Operand{0.5, 0, nil, r.of(scalar(8))} {
		r.ok(o.StepWithRate(t.Context(), gradients, rate))
	}
	for _, rate := range []tensor.Operand{r.of(vector(1, 2)), "fast"} {
		r.fails(o.StepWithRate(t.Context(), gradients, rate), gpu.ErrArgument)
	}
	r.exact("the parameter", o.Params(nil)[0], vector(90.5))
	r.exact("what it started from", start, vector(100))
}
