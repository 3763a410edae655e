package tensor_test

import (
	"context"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func (r rig) variable(value *T) *tensor.Variable {
	r.Helper()
	v, err := tensor.NewVariable(value)
	r.ok(err)
	return v
}

func TestAVariableKeepsEveryOldValueRight(t *testing.T) {
	r := open(t)
	ctx, first := r.Context(), r.random(40, 4)
	initial := r.of(first)
	v, other := r.variable(initial), r.variable(initial)
	want := []array{first}
	var handles, lazy []*T
	for step := range 50 {
		row, at := r.random(1, 4), r.IntN(40)
		old := v.Value(nil)
		handles, lazy = append(handles, old), append(lazy, old.Mul(2))
		r.ok(v.Assign(ctx, old.Update(r.of(row), at, 0)))
		want = append(want, want[step].updated(row, at, 0))
	}
	r.exact("the present value", v.Value(nil), want[50])
	r.exact("the first tensor", initial, first)
	r.exact("another variable of it", other.Value(nil), first)
	r.ok(v.Close())
	for _, step := range []int{49, 46, 45, 39, 0} {
		r.exact("a lazy graph", lazy[step], want[step].apply(func(x float64) float64 { return 2 * x }))
		r.exact("a handle", handles[step], want[step])
	}
	r.fails(v.Value(nil).Err(), gpu.ErrDisposed, "variable")
}

func TestAVariableIsUpdatedInPlace(t *testing.T) {
	const rows, width = 256, 1024
	const bytes = 4 * rows * width
	// There is no room for a copy.
	r := open(t, gpu.MemoryLimit(bytes*3/2))
	ctx, v := r.Context(), r.variable(tensor.Zeros(r.device, tensor.F32, rows, width))
	write := func(ctx context.Context, scope *tensor.Scope, at tensor.Operand) error {
		old := v.Value(scope)
		row := old.DynamicSlice([]tensor.Operand{0, 0}, []int{1, width}).Add(at)
		return v.Assign(ctx, old.Update(row, at, 0).Update(1, 0, 0))
	}
	var scope tensor.Scope
	for at := 1; at < 4; at++ {
		r.ok(write(ctx, &scope, at))
	}
	r.ok(scope.Close())
	step := r.record(func(ctx context.Context, a tensor.Arguments) *T {
		var scope tensor.Scope
		defer func() { r.ok(scope.Close()) }()
		_ = write(ctx, &scope, a.Tensors[0]) // a refusal fails the recording
		return a.Tensors[0].Mul(0).Add(v.Value(&scope).Sum())
	})
	sum := 1 + 6*width + 2.0
	for at := 4; at < 8; at++ {
		sum += float64(at*width + 1)
		r.exact("the sum", step.call(at), scalar(sum))
	}
	step.refuses(gpu.ErrArgument, "cannot start at", rows)
	r.exact("a column", v.Value(nil).Slice(0, 0, 9, 1).Index(1, 0), vector(1, 1, 3, 4, 5, 6, 7, 8, 0))
}

func TestARecordingKeepsOldValuesOfAVariable(t *testing.T) {
	r := open(t)
	ctx, v := r.Context(), r.variable(r.of(vector(0, 0, 0, 0)))
	set := r.record(func(ctx context.Context, a tensor.Arguments) *T {
		r.ok(v.Assign(ctx, v.Value(nil).Update(a.Tensors[1], a.Tensors[0])))
		return a.Tensors[2].Add(0)
	})
	set.call(0, 1, v.Value(nil))
	held := v.Value(nil)
	r.exact("an argument", set.call(1, 2, v.Value(nil)), vector(1, 0, 0, 0))
	r.exact("a handle", held, vector(1, 0, 0, 0))
	set.hasRun(1)

	change := r.record(func(ctx context.Context, a tensor.Arguments) *T {
		old := v.Value(nil)
		r.ok(v.Assign(ctx, old.Update(9, a.Tensors[0])))
		return v.Value(nil).Sub(old)
	})
	r.exact("the change", change.call(0), vector(8, 0, 0, 0))
	r.exact("the next change", change.call(1), vector(0, 7, 0, 0))

	snapshot := v.Value(nil).Clone()
	fixed := r.record(func(_ context.Context, a tensor.Arguments) *T { return snapshot.Add(a.Tensors[0]) })
	optimizer, err := tensor.SGD([]*T{snapshot}, tensor.SGDOptions{LearningRate: 1})
	r.ok(err)
	read := r.record(func(context.Context, tensor.Arguments) *T { return optimizer.Params(nil)[0].Add(1) })
	fixed.call(0)
	read.call()
	r.ok(v.Assign(ctx, v.Value(nil).Update(5, 3)))
	r.exact("a recording's fixed tensor", fixed.call(1), vector(10, 10, 1, 1))
	r.exact("an optimiser's parameter", read.call(), vector(10, 10, 1, 1))
	r.exact("the variable", v.Value(nil), vector(9, 9, 0, 5))

	stale := v.Value(nil)
	r.record(func(context.Context, tensor.Arguments) *T { return stale.Add(1) }).refuses(gpu.ErrArgument, "variable.value")
	failing := r.record(func(ctx context.Context, _ tensor.Arguments) *T {
		r.ok(v.Assign(ctx, v.Value(nil).Update(0, 0)))
		r.fails(v.Assign(ctx, 1), gpu.ErrArgument, "cannot be given")
		return v.Value(nil)
	})
	failing.refuses(gpu.ErrArgument, "cannot be given")
	r.exact("after a failure", v.Value(nil), vector(9, 9, 0, 5))
}

func TestAVariableUnderTransforms(t *testing.T) {
	r := open(t)
	ctx, v := r.Context(), r.variable(r.of(vector(1, 2, 3)))
	beside := tensor.Grad(func(p ...*T) *T {
		loss := v.Value(nil).Mul(p[0]).Sum()
		r.ok(v.Assign(ctx, v.Value(nil).Update(7, 0)))
		return loss
	}, r.of(vector(0, 0, 0)))
	r.exact("a gradient by the old value", beside[0], vector(1, 2, 3))

	through := tensor.Grad(func(p ...*T) *T {
		r.ok(v.Assign(ctx, v.Value(nil).Update(p[0], 1)))
		return v.Value(nil).Sum()
	}, r.of(vector(5)))
	r.fails(through[0].Err(), gpu.ErrArgument, "a variable")

	tensor.Vmap(func(p ...*T) *T {
		r.fails(v.Assign(ctx, v.Value(nil).Update(p[0], 0)), gpu.ErrArgument, "one sample of a vmap")
		return p[0]
	})(r.of(vector(1, 2)))
	r.exact("the value", v.Value(nil), vector(7, 5, 3))
}

func TestAnOptimizerResumesWithTheSameBits(t *testing.T) {
	r := open(t)
	ctx, start := r.Context(), []array{r.random(5), r.random(5), r.random(5)}
	options := tensor.AdamOptions{
		LearningRate: 0.1,
		ByParam:      &tensor.ByParam{Frozen: []bool{false, false, true}, WeightDecay: []float64{0, 0.5, 0.5}},
	}
	train := func(o *tensor.Optimizer, steps int) {
		for range steps {
			p := o.Params(nil)
			r.ok(o.Step(ctx, []*T{p[1], p[0], p[0]}))
		}
	}
	unbroken, err := tensor.Adam(r.ofAll(start), options)
	r.ok(err)
	train(unbroken, 1)
	// Adam's first step moves each element by the rate, against its gradient's sign.
	moved := func(p, gradient array, decay float64) array {
		return generate(p.shape, func(at []int) float64 {
			return p.at(at...)*(1-0.1*decay) - 0.1*(2*truth(gradient.at(at...) > 0)-1)
		})
	}
	r.near("without decay", unbroken.Params(nil)[0], moved(start[0], start[1], 0))
	r.near("with decay", unbroken.Params(nil)[1], moved(start[1], start[0], 0.5))
	train(unbroken, 2)
	state, err := unbroken.State(nil)
	r.ok(err)
	train(unbroken, 3)

	resumed, err := tensor.Adam(r.ofAll([]array{start[2], start[2], start[0]}), options)
	r.ok(err)
	r.ok(resumed.Restore(ctx, state))
	train(resumed, 3)
	for i, p := range resumed.Params(nil) {
		r.exact("a resumed parameter", p, r.read(unbroken.Params(nil)[i]))
	}
	r.exact("a frozen parameter", resumed.Params(nil)[2], start[2])

	state["secondMoments.1"] = r.of(r.random(4))
	r.fails(resumed.Restore(ctx, state), gpu.ErrArgument, "f32 [4] where this optimiser has f32 [5]")
	delete(state, "steps")
	r.fails(resumed.Restore(ctx, state), gpu.ErrArgument, "lacks 'steps'")
	r.exact("after a refusal", resumed.Params(nil)[0], r.read(unbroken.Params(nil)[0]))
	_, err = tensor.Adam(r.ofAll(start[:2]), options)
	r.fails(err, gpu.ErrArgument, "each of the 2 parameters")
}
