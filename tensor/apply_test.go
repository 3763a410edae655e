package tensor_test

import (
	"context"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

const powersSource = `
@group(0) @binding(0) var<storage, read_write> square: array<f32>;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<uniform> factor: f32;
@group(0) @binding(3) var<storage, read_write> cube: array<f32>;
@group(0) @binding(4) var<storage, read_write> count: atomic<u32>;
@compute @workgroup_size(64)
fn powers(@builtin(global_invocation_id) id: vec3u) {
  square[id.x] = factor * x[id.x] * x[id.x];
  cube[id.x] = square[id.x] * x[id.x];
  atomicAdd(&count, 1u);
}`

// powers returns a function that applies the kernel, with a backward function or without.
func (r rig) powers(differentiable bool) func(x *T, factor tensor.Operand) tensor.Named {
	k, err := r.device.Compile(r.Context(), powersSource)
	r.ok(err)
	return func(x *T, factor tensor.Operand) tensor.Named {
		o := tensor.ApplyOptions{
			Outputs: map[string][]int{"square": x.Shape(), "cube": x.Shape(), "count": nil},
			Threads: []int{sizeOf(x.Shape())},
		}
		if differentiable {
			o.Backward = func(g, in, out tensor.Named) tensor.Named {
				return tensor.Named{"x": g["square"].Mul(in["x"]).Mul(factor).Mul(2).Add(g["cube"].Mul(out["square"]).Mul(3))}
			}
		}
		return tensor.Apply(k, gpu.Args{"x": x, "factor": factor}, o)
	}
}

func TestAKernelIsAnOperation(t *testing.T) {
	r := open(t)
	powers, x := r.powers(false), r.of(vector(1, 2, 3))
	out := powers(x.Add(1), 2)
	chained := powers(out["square"].Sub(8), 1)["square"].Add(out["cube"])
	kernels, err := tensor.Explain(chained)
	r.ok(err)
	if len(kernels) != 5 || kernels[3].Label != "powers" || kernels[3].Workgroups != [3]int{1, 1, 1} {
		t.Errorf("got %v", kernels)
	}
	if got := r.kernels(chained); got != len(kernels) {
		t.Errorf("it took %d dispatches", got)
	}
	r.exact("a chain", chained, vector(16, 154, 704))
	r.exact("an output that starts at 0", out["count"], scalar(3))
	if out["count"].DType() != tensor.U32 {
		t.Errorf("the count is %s", out["count"].DType())
	}

	earlier := powers(x, 1)["square"]
	f := r.record(func(_ context.Context, a tensor.Arguments) *T {
		out := powers(a.Tensors[0].Add(earlier), a.Tensors[1])
		return out["square"].Add(out["count"].Cast(tensor.F32))
	})
	first := f.call(x, 1)
	r.exact("a replay", f.call(x.Negative(), 2), vector(3, 11, 75))
	r.exact("the first play", first, vector(7, 39, 147))
	f.hasRun(1)

	mapped := tensor.Vmap(func(p ...*T) *T { return powers(p[0], 1)["cube"] })
	r.exact("vmap", mapped(r.of(array{[]int{2, 2}, []float64{1, 2, 3, 4}})), array{[]int{2, 2}, []float64{1, 8, 27, 64}})
	r.fails(tensor.Grad(func(p ...*T) *T { return powers(p[0], 1)["cube"].Sum() }, x)[0].Err(), gpu.ErrArgument, "kernel 'powers'", "backward")
}

func TestAKernelWithABackwardFunction(t *testing.T) {
	r := open(t)
	powers, x := r.powers(true), vector(1, 2, -3)
	both := func(p ...*T) *T {
		out := powers(p[0], 2)
		return out["square"].Add(out["cube"])
	}
	slope := func(p ...*T) *T { return tensor.Grad(func(p ...*T) *T { return both(p...).Sum() }, p...)[0].Sum() }
	r.near("the first derivative", slope(r.of(x)), scalar(4*0+6*14))
	r.near("the second", tensor.Grad(slope, r.of(x))[0], x.apply(func(x float64) float64 { return 4 + 12*x }))
	r.checkTransforms("apply", both, x)
	r.checkGradient("through vmap", tensor.Vmap(both), r.random(2, 3))
}

func TestApplyRefusesAtOnce(t *testing.T) {
	r := open(t)
	k, err := r.device.Compile(r.Context(), powersSource)
	r.ok(err)
	x := r.of(vector(1, 2))
	apply := func(change func(gpu.Args, *tensor.ApplyOptions)) *T {
		args := gpu.Args{"x": x, "factor": 1}
		o := tensor.ApplyOptions{Outputs: map[string][]int{"square": {2}, "cube": {2}, "count": nil}, Threads: []int{2}}
		change(args, &o)
		return tensor.Apply(k, args, o)["square"]
	}
	for text, change := range map[string]func(gpu.Args, *tensor.ApplyOptions){
		"'factor' is missing":   func(a gpu.Args, _ *tensor.ApplyOptions) { delete(a, "factor") },
		"no binding 'y'":        func(a gpu.Args, _ *tensor.ApplyOptions) { a["y"] = x },
		"must hold f32":         func(a gpu.Args, _ *tensor.ApplyOptions) { a["x"] = x.Cast(tensor.I32) },
		"'cube' is an output":   func(a gpu.Args, _ *tensor.ApplyOptions) { a["cube"] = x },
		"'cube' is written":     func(_ gpu.Args, o *tensor.ApplyOptions) { delete(o.Outputs, "cube") },
		"negative":              func(_ gpu.Args, o *tensor.ApplyOptions) { o.Outputs["cube"] = []int{-1} },
		"Threads or Workgroups": func(_ gpu.Args, o *tensor.ApplyOptions) { o.Workgroups = []int{1} },
	} {
		r.fails(apply(change).Err(), gpu.ErrArgument, text)
	}
	lazy := apply(func(gpu.Args, *tensor.ApplyOptions) {})
	r.ok(k.Close())
	r.exact("after the kernel has been closed", lazy, vector(1, 4))
	r.fails(apply(func(gpu.Args, *tensor.ApplyOptions) {}).Err(), gpu.ErrDisposed)
}
