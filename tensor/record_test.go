package tensor_test

import (
	"context"
	"errors"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// recording is a recorded function of one result, which counts its runs.
type recording struct {
	*tensor.Recording
	rig  rig
	runs int
}

func (r rig) record(f func(context.Context, tensor.Arguments) *T) *recording {
	counted := &recording{rig: r}
	counted.Recording = tensor.Record(r.device, func(ctx context.Context, a tensor.Arguments) ([]*T, error) {
		counted.runs++
		return []*T{f(ctx, a)}, nil
	})
	return counted
}

func (f *recording) call(arguments ...any) *T {
	f.rig.Helper()
	results, err := f.Call(f.rig.Context(), arguments...)
	f.rig.ok(err)
	return results[0]
}

func (f *recording) refuses(code gpu.Code, text string, arguments ...any) {
	f.rig.Helper()
	_, err := f.Call(f.rig.Context(), arguments...)
	f.rig.fails(err, code, text)
}

func (f *recording) hasRun(times int) {
	f.rig.Helper()
	if f.runs != times {
		f.rig.Errorf("the function has run %d times, want %d", f.runs, times)
	}
}

func TestARecordingRunsOnceForEachShape(t *testing.T) {
	r := open(t)
	f := r.record(func(_ context.Context, a tensor.Arguments) *T { return a.Tensors[0].Sub(a.Tensors[1]) })
	same := r.of(vector(5, 6))
	first := f.call(same, same)
	r.exact("other tensors", f.call(r.of(vector(3, 4)), r.of(vector(1, 1))), vector(2, 3))
	r.exact("the first result", first, vector(0, 0))
	r.exact("its own result", f.call(first, same), vector(-5, -6))
	f.hasRun(1)
	r.exact("another shape", f.call(r.of(vector(9)), same), vector(4, 3))
	f.hasRun(2)
	r.ok(f.Close())
	r.exact("once closed", f.call(same, first), vector(5, 6))
	f.hasRun(3)
}

func TestRecordedNumbersVary(t *testing.T) {
	r := open(t)
	add := r.record(func(_ context.Context, a tensor.Arguments) *T { return a.Tensors[0].Add(a.Tensors[1]) })
	large := r.signed(vector(20000001))
	r.exact("an integer", add.call(large, 1), vector(20000002))
	r.exact("another", add.call(large, 2), vector(20000003))
	add.hasRun(1)
	r.exact("a fraction", add.call(r.signed(vector(1)), 0.5), vector(1.5))
	add.refuses(gpu.ErrArgument, "cannot hold", large, 1e10)

	table := r.of(vector(10, 20, 30))
	pick := r.record(func(_ context.Context, a tensor.Arguments) *T { return table.Gather(a.Tensors[0], 0) })
	r.exact("an index", pick.call(0), scalar(10))
	r.exact("another index", pick.call(2), scalar(30))
	pick.hasRun(1)

	noise := r.record(func(_ context.Context, a tensor.Arguments) *T {
		return tensor.RandomUniform(r.device, tensor.F32, a.Tensors[0], 4)
	})
	for seed := range uint32(2) {
		r.exact("a seed", noise.call(int(seed)), r.read(tensor.Uniform(r.device, seed, 4)))
	}
	noise.hasRun(1)
	noise.refuses(gpu.ErrArgument, "whole number", 0.5)
}

func TestARecordingTellsItsArgumentFromTheSameBufferInside(t *testing.T) {
	r := open(t)
	base, other := r.buffer(100), r.buffer(1)
	f := r.record(func(_ context.Context, a tensor.Arguments) *T {
		return tensor.FromBuffer(a.Buffers[0]).Sub(tensor.FromBuffer(base))
	})
	r.exact("base", f.call(base), vector(0))
	r.exact("other", f.call(other), vector(-99))
	r.ok(gpu.Write(t.Context(), base, 0, []float32{50}))
	r.exact("base is read afresh", f.call(other), vector(-49))
	f.hasRun(1)
}

const scaleSource = `@group(0) @binding(0) var<uniform> factor: f32;
	@group(0) @binding(1) var<storage, read_write> x: array<f32>;
	@compute @workgroup_size(1) fn main() { x[0] *= factor; }`

func TestARecordedDispatchTakesANumber(t *testing.T) {
	r := open(t)
	scale, err := r.device.Compile(t.Context(), scaleSource)
	r.ok(err)
	f := r.record(func(ctx context.Context, a tensor.Arguments) *T {
		r.ok(r.device.Dispatch(ctx, scale, gpu.Args{"x": a.Buffers[0], "factor": a.Tensors[0]}, gpu.Threads(1)))
		return tensor.FromBuffer(a.Buffers[0])
	})
	x := r.buffer(1)
	first, second := f.call(x, 2), f.call(x, 1.5)
	r.exact("first", first, vector(2))
	r.exact("second", second, vector(3))
	f.hasRun(1)
}

func TestARecordingThatFailsHasNoEffect(t *testing.T) {
	r := open(t)
	scale, err := r.device.Compile(t.Context(), scaleSource)
	r.ok(err)
	o, err := tensor.SGD([]*T{r.of(vector(1))}, tensor.SGDOptions{})
	r.ok(err)
	x, gradient := r.buffer(1), r.of(vector(5))
	for name, fail := range map[string]func(context.Context) ([]*T, error){
		"an error":     func(context.Context) ([]*T, error) { return nil, gpu.ErrArgument },
		"a bad result": func(context.Context) ([]*T, error) { return []*T{gradient.Reshape(2)}, nil },
		"a refused dispatch that goes unheeded": func(ctx context.Context) ([]*T, error) {
			_ = r.device.Dispatch(ctx, scale, gpu.Args{"x": x}, gpu.Threads(1))
			return nil, nil
		},
		"a refused step that goes unheeded": func(ctx context.Context) ([]*T, error) {
			_ = o.Step(ctx, nil)
			return nil, nil
		},
	} {
		_, err := tensor.Record(r.device, func(ctx context.Context, _ tensor.Arguments) ([]*T, error) {
			r.ok(r.device.Dispatch(ctx, scale, gpu.Args{"x": x, "factor": float32(2)}, gpu.Threads(1)))
			r.ok(o.Step(ctx, []*T{gradient}))
			return fail(ctx)
		}).Call(t.Context())
		if !errors.Is(err, gpu.ErrArgument) {
			t.Errorf("%s: got %v", name, err)
		}
		r.exact(name+": the buffer", tensor.FromBuffer(x), vector(1))
		r.exact(name+": the parameter", o.Params(nil)[0], vector(1))
	}
}

func TestARefusedReplayHasNoEffect(t *testing.T) {
	r := open(t)
	o, err := tensor.SGD([]*T{r.of(vector(10))}, tensor.SGDOptions{LearningRate: 1})
	r.ok(err)
	log := r.buffer(0)
	step := r.record(func(ctx context.Context, a tensor.Arguments) *T {
		r.ok(o.Step(ctx, a.Tensors))
		r.ok(tensor.Copy(ctx, o.Params(nil)[0], log, 0))
		return a.Tensors[0]
	})
	gradient := r.of(vector(1))
	step.call(gradient)
	step.call(gradient)
	r.exact("the log", tensor.FromBuffer(log), vector(8))
	step.refuses(gpu.ErrArgument, "got string", "1")
	r.ok(log.Close())
	step.refuses(gpu.ErrDisposed, "", gradient)
	r.exact("the parameter", o.Params(nil)[0], vector(8))
	step.hasRun(1)
}

func TestARecordingRefusesWhatAReplayWouldGetWrong(t *testing.T) {
	r := open(t)
	x := r.of(vector(1))
	o, err := tensor.SGD([]*T{x}, tensor.SGDOptions{})
	r.ok(err)
	stale := o.Params(nil)[0]
	snapshot := stale.Clone()
	r.record(func(context.Context, tensor.Arguments) *T { return stale.Add(1) }).refuses(gpu.ErrArgument, "clone")
	r.exact("a clone", r.record(func(context.Context, tensor.Arguments) *T { return snapshot.Add(1) }).call(), vector(2))
	r.record(func(context.Context, tensor.Arguments) *T { return tensor.Uniform(r.device, 1, 4) }).refuses(gpu.ErrArgument, "seed")

	tensor.Grad(func(p ...*T) *T {
		r.record(func(context.Context, tensor.Arguments) *T { return p[0].Add(1) }).refuses(gpu.ErrArgument, "no gradient")
		return p[0]
	}, x)

	_, err = tensor.Record(r.device, nil).Call(t.Context())
	r.fails(err, gpu.ErrArgument, "expected a function")
}
