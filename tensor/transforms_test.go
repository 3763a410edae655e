package tensor_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func dot(a, b array) (sum float64) {
	for i := range a.data {
		sum += a.data[i] * b.data[i]
	}
	return sum
}

func (r rig) ofAll(arrays []array) (tensors []*T) {
	for _, a := range arrays {
		tensors = append(tensors, r.of(a))
	}
	return tensors
}

// checkTransforms compares JVP with VJP, and Vmap with a loop.
func (r rig) checkTransforms(name string, f tensor.Func, inputs ...array) {
	r.Helper()
	r.checkJVP(name, f, inputs...)
	r.checkVmap(name, f, inputs...)
}

// checkJVP checks that the forward derivative is the transpose of the backward one.
func (r rig) checkJVP(name string, f tensor.Func, inputs ...array) {
	r.Helper()
	var tangents []array
	for _, a := range inputs {
		tangents = append(tangents, r.random(a.shape...))
	}
	result, pullback := tensor.VJP(f, r.ofAll(inputs)...)
	defer func() { r.ok(pullback.Close()) }()
	r.ok(result.Err())
	cotangent, want := r.random(result.Shape()...), 0.0
	for i, gradient := range pullback.Call(r.of(cotangent)) {
		want += dot(r.read(gradient), tangents[i])
	}
	_, tangent := tensor.JVP(f, r.ofAll(inputs), r.ofAll(tangents))
	if got := dot(r.read(tangent), cotangent); !(math.Abs(got-want) <= 1e-3*max(1, math.Abs(want))) {
		r.Errorf("%s: the forward derivative gives %v, and the backward one %v", name, got, want)
	}
}

// checkVmap maps all the inputs together, and if there are several each by itself. The samples are the
// inputs times factors near 1, which keeps their signs and their symmetry.
func (r rig) checkVmap(name string, f tensor.Func, inputs ...array) {
	r.Helper()
	factors := []float64{1, 0.9, 1.05}
	choices := [][]int{make([]int, len(inputs))}
	for i := range inputs {
		if len(inputs) > 1 {
			choices = append(choices, replaced(slices.Repeat([]int{tensor.Shared}, len(inputs)), i, 0))
		}
	}
	for _, axes := range choices {
		arguments, samples := slices.Clone(inputs), make([][]array, len(factors))
		for i, a := range inputs {
			for s, factor := range factors {
				if axes[i] == tensor.Shared {
					factor = 1
				}
				samples[s] = append(samples[s], a.apply(func(x float64) float64 { return x * factor }))
			}
			if axes[i] != tensor.Shared {
				arguments[i] = generate(append([]int{len(factors)}, a.shape...), func(at []int) float64 { return samples[at[0]][i].at(at[1:]...) })
			}
		}
		var want array
		for _, sample := range samples {
			one := r.read(f(r.ofAll(sample)...))
			want = array{append([]int{len(factors)}, one.shape...), append(want.data, one.data...)}
		}
		r.within(name+" under vmap", tensor.Vmap(f, axes...)(r.ofAll(arguments)...), want, 1e-4, 1)
	}
}

func TestVmapOfIndices(t *testing.T) {
	r := open(t)
	// Each sample has its own places, and some lie outside, where they must not reach a neighbour.
	x, places := r.of(array{[]int{2, 3}, []float64{1, 2, 3, 4, 5, 6}}), r.signed(array{[]int{2, 2}, []float64{3, -1, -4, 0}})
	nan := math.NaN()
	gather := func(p ...*T) *T { return p[0].Gather(p[1], 0) }
	r.exact("gather", tensor.Vmap(gather)(x, places), array{[]int{2, 2}, []float64{nan, 3, nan, 4}})
	r.exact("from a shared tensor", tensor.Vmap(gather, tensor.Shared, 0)(x.Index(0, 1), places), array{[]int{2, 2}, []float64{nan, 6, nan, 4}})
	scatter := func(p ...*T) *T { return p[0].ScatterAdd(p[1], 10, 0) }
	r.exact("scatter", tensor.Vmap(scatter)(x, places), array{[]int{2, 3}, []float64{1, 2, 13, 14, 5, 6}})
	both := tensor.Vmap(func(p ...*T) []*T { return []*T{p[0].ArgSort(0, tensor.Descending), p[0].ArgMin(), places.Sum()} }, -1)(x)
	r.exact("places", both[0], array{[]int{3, 2}, []float64{1, 0, 1, 0, 1, 0}})
	r.exact("argmin", both[1], vector(0, 0, 0))
	r.exact("what does not vary", both[2], vector(-2, -2, -2))
	seeded := func(p ...*T) *T { return tensor.RandomUniform(r.device, tensor.F32, p[0], 4) }
	seeds := r.signed(vector(7, 8))
	r.exact("seeds", tensor.Vmap(seeded)(seeds).Index(0, 1), r.read(seeded(seeds.Index(0, 1))))
}

func TestVmapNests(t *testing.T) {
	r := open(t)
	a, b := r.random(3, 4), r.random(4, 5)
	inner := func(p ...*T) *T { return p[0].Mul(p[1]).Sum() }
	rowByColumns := tensor.Vmap(inner, tensor.Shared, 1)
	r.near("a product", tensor.Vmap(rowByColumns, 0, tensor.Shared)(r.of(a), r.of(b)), product(a, b))
	closure := tensor.Vmap(func(row ...*T) *T {
		return tensor.Vmap(func(column ...*T) *T { return inner(row[0], column[0]) }, 1)(r.of(b))
	})
	r.near("through a closure", closure(r.of(a)), product(a, b))
	r.exact("no samples", tensor.Vmap(func(p ...*T) *T { return p[0].Sort(0, tensor.Ascending) })(r.of(r.random(0, 4))), r.random(0, 4))
	r.exact("empty samples", tensor.Vmap(func(p ...*T) *T { return p[0].Sum() })(r.of(r.random(2, 0))), vector(0, 0))
	long := tensor.Vmap(func(p ...*T) *T {
		x := p[0]
		for range 3000 {
			x = x.Add(1)
		}
		return x
	})
	r.exact("a long chain", long(r.of(vector(1, 2))), vector(3001, 3002))
}

func TestASampleHasNoValue(t *testing.T) {
	r := open(t)
	x := r.of(vector(1, 2))
	var leaked *T
	r.exact("the result", tensor.Vmap(func(p ...*T) *T {
		leaked = p[0].Exp().Keep()
		r.fails(tensor.Evaluate(t.Context(), leaked), gpu.ErrArgument, "one sample of a vmap")
		return p[0]
	})(x), vector(1, 2))
	r.fails(tensor.Evaluate(t.Context(), leaked.Add(x)), gpu.ErrArgument, "one sample of a vmap")
	r.fails(tensor.Evaluate(t.Context(), tensor.Vmap(func(p ...*T) *T { return p[0].Add(leaked) })(x)), gpu.ErrArgument, "one sample of a vmap")

	add := func(p ...*T) *T { return p[0].Add(p[1]) }
	r.fails(tensor.Vmap(add)(x, r.of(vector(1, 2, 3))).Err(), gpu.ErrArgument, "has 2 samples")
	r.fails(tensor.Vmap(add, 0)(x, x).Err(), gpu.ErrArgument, "1 axes for 2 arguments")
	r.fails(tensor.Vmap(add, 0, 1)(x, x).Err(), gpu.ErrArgument, "no axis 1")
	r.fails(tensor.Vmap(add, tensor.Shared, tensor.Shared)(x, x).Err(), gpu.ErrArgument, "no argument is mapped")
	r.fails(tensor.Vmap[*T](nil)(x).Err(), gpu.ErrArgument, "function")
}

func TestGradientsBySample(t *testing.T) {
	r := open(t)
	const samples = 40
	w, v, x := r.of(r.random(6, 8)), r.of(r.random(8, 3)), r.of(r.random(samples, 6))
	loss := func(x *T) tensor.Func {
		return func(p ...*T) *T { return x.Matmul(p[0]).Tanh().Matmul(p[1]).LogSoftmax().Index(-1, 0).Sum() }
	}
	bySample, whole := tensor.Vmap(func(p ...*T) []*T { return tensor.Grad(loss(p[0]), w, v) })(x), tensor.Grad(loss(x), w, v)
	kernels := func(tensors []*T) int {
		explained, err := tensor.Explain(tensors...)
		r.ok(err)
		return len(explained)
	}
	if got, want := kernels(bySample), kernels(whole); got > want+1 {
		t.Errorf("gradients by sample take %d dispatches, and the batch's %d", got, want)
	}
	r.within("their sum", bySample[0].Sum(0), r.read(whole[0]), 1e-4, 1)
	r.within("one of them", bySample[1].Index(0, 17), r.read(tensor.Grad(loss(x.Index(0, 17)), w, v)[1]), 1e-4, 1)

	mapped := func(p ...*T) *T { return tensor.Vmap(func(q ...*T) *T { return loss(q[0])(p...) })(x).Sum() }
	r.within("a gradient through vmap", tensor.Grad(mapped, w, v)[0], r.read(whole[0]), 1e-4, 1)
	stopped := func(p ...*T) *T {
		return tensor.Vmap(func(q ...*T) *T { return q[0].StopGradient().Mul(q[0]) })(p[0]).Sum()
	}
	r.exact("a stopped one", tensor.Grad(stopped, w)[0], r.read(w))
}

func TestACustomGradientUnderTransforms(t *testing.T) {
	r := open(t)
	// The gradient is not forward's own, so it shows who computed it. It works only on one sample.
	scaled := tensor.CustomGrad(func(in ...*T) *T { return in[0].Mul(in[1]) }, func(g *T, in []*T, _ *T) []*T {
		return []*T{g.Reshape(2).Mul(in[1]).Mul(10), g.Sum()}
	})
	x, factor := r.of(r.random(3, 4, 2)), r.of(scalar(0.5))
	twice := tensor.Vmap(tensor.Vmap(scaled, 0, tensor.Shared), 0, tensor.Shared)
	gradients := tensor.Grad(func(p ...*T) *T { return twice(p...).Sum() }, x, factor)
	r.exact("by the samples", gradients[0], r.random(3, 4, 2).apply(func(float64) float64 { return 5 }))
	r.exact("by what they share", gradients[1], scalar(24))
	ofOne := func(p ...*T) *T { return tensor.Grad(func(q ...*T) *T { return scaled(q[0], factor).Sum() }, p...)[0] }
	r.exact("inside vmap", tensor.Vmap(ofOne)(x.Index(0, 0)).Sum(), scalar(40))
	pair := r.of(vector(1, 2))
	_, tangent := tensor.JVP(scaled, []*T{pair, factor}, []*T{pair, nil})
	r.exact("forward", tangent, vector(5, 10))
	r.exact("a Jacobian", tensor.Jacobian(func(p ...*T) *T { return scaled(pair, p[0]) }, factor)[0], vector(1, 1))
}

func TestForwardDerivatives(t *testing.T) {
	r := open(t)
	x, ones := r.of(vector(0, 2)), r.of(vector(1, 1))
	slope := func(f unary) *T {
		_, tangent := tensor.JVP(func(p ...*T) *T { return f(p[0]) }, []*T{x}, []*T{ones})
		return tangent
	}
	r.exact("what maximum masks", slope(func(x *T) *T { return x.Log().Maximum(-1) }), vector(0, 0.5))
	r.exact("what where masks", slope(func(x *T) *T { return x.Greater(0).Where(x.Log(), 0) }), vector(0, 0.5))
	r.exact("an integer", slope(func(x *T) *T { return x.ArgMax() }), scalar(0))
	cubes := func(p ...*T) *T { return p[0].Square().Mul(p[0]).Sum() }
	r.exact("a Hessian's product", slope(func(x *T) *T { return tensor.Grad(cubes, x)[0] }), vector(0, 12))

	// The backward walk that it is derived from leaves no work behind.
	w := r.of(r.random(16, 16))
	_, tangent := tensor.JVP(func(p ...*T) *T { return p[0].Matmul(w).Matmul(w) }, []*T{w}, []*T{w})
	if got := r.kernels(tangent); got != 2 {
		t.Errorf("the tangent of two products takes %d dispatches", got)
	}
	_, tangent = tensor.JVP(cubes, []*T{x}, []*T{w})
	r.fails(tangent.Err(), gpu.ErrArgument, "a tangent has shape [16 16], and its argument has [2]")
	_, tangent = tensor.JVP(cubes, []*T{x}, nil)
	r.fails(tangent.Err(), gpu.ErrArgument, "0 tangents for 1 arguments")
}

func TestJacobian(t *testing.T) {
	r := open(t)
	// Few parameters go forward, and few results backward.
	for _, rows := range []int{2, 50000} {
		a, x := r.random(rows, 3), r.random(3)
		blocks := tensor.Jacobian(func(p ...*T) *T { return r.of(a).Matmul(p[0].Square()).Add(p[1].Mul(3)) }, r.of(x), r.of(scalar(1)))
		r.near("by a vector", blocks[0], generate(a.shape, func(at []int) float64 { return 2 * a.at(at...) * x.data[at[1]] }))
		r.near("by a number", blocks[1], generate([]int{rows}, func([]int) float64 { return 3 }))
	}
	gradient := func(p ...*T) *T { return tensor.Grad(func(q ...*T) *T { return q[0].Prod() }, p...)[0] }
	hessian := func(p ...*T) *T { return tensor.Jacobian(gradient, p...)[0] }
	r.exact("a Hessian", hessian(r.of(vector(2, 3, 5))), array{[]int{3, 3}, []float64{0, 5, 3, 5, 0, 2, 3, 2, 0}})
	r.checkVmap("a Hessian", hessian, vector(2, 3, 5))
	r.fails(tensor.Jacobian(func(p ...*T) *T { return p[0].ArgMax() }, r.of(vector(1)))[0].Err(), gpu.ErrArgument, "float")
}

func TestAPullbackHoldsItsRunUntilItIsClosed(t *testing.T) {
	r := open(t)
	var scope tensor.Scope
	x := scope.Adopt(r.of(vector(1, 2)))
	results, pullback := tensor.VJP(func(p ...*T) []*T { return []*T{p[0].Square(), p[0].Sum()} }, x)
	r.exact("a result", results[0], vector(1, 4))
	r.exact("one cotangent", pullback.Call(x, nil)[0], vector(2, 8))
	r.exact("and both", pullback.Call(x, results[1])[0], vector(5, 11))
	r.exact("many", tensor.Vmap(func(p ...*T) *T { return pullback.Call(nil, p[0])[0] })(x), array{[]int{2, 2}, []float64{1, 1, 2, 2}})
	r.fails(pullback.Call(x)[0].Err(), gpu.ErrArgument, "1 cotangents for 2 results")
	values, gradients := tensor.ValuesAndGrad(func(p ...*T) []*T { return []*T{p[0].Square().Sum(), p[0].ArgMax()} }, x)
	r.exact("a further result", values[1], scalar(1))
	r.exact("the first one's gradient", gradients[0], vector(2, 4))
	r.ok(pullback.Close())
	r.fails(pullback.Call(x, nil)[0].Err(), gpu.ErrDisposed, "pullback")
	r.ok(scope.Close())
	r.holdsNothing()
}

func TestTransformsAndRecordings(t *testing.T) {
	r := open(t)
	slopes := r.record(func(_ context.Context, a tensor.Arguments) *T {
		return tensor.Vmap(func(p ...*T) *T {
			return tensor.Jacobian(func(q ...*T) *T { return q[0].Square().Mul(a.Tensors[1]) }, p[0])[0]
		})(a.Tensors[0])
	})
	r.exact("recorded", slopes.call(r.of(vector(1, 2)), 0.5), vector(1, 2))
	r.exact("replayed", slopes.call(r.of(vector(3, 4)), 1.5), vector(9, 12))
	slopes.hasRun(1)
	total := r.record(func(_ context.Context, a tensor.Arguments) *T { return a.Tensors[0].Sum() })
	r.exact("a recording under grad", tensor.Grad(func(p ...*T) *T { return total.call(p[0].Square()) }, r.of(vector(1, 2)))[0], vector(2, 4))
	r.exact("a recording under vmap", tensor.Vmap(func(p ...*T) *T { return total.call(p[0]) })(r.of(array{[]int{2, 2}, []float64{1, 2, 3, 4}})), vector(3, 7))
}
