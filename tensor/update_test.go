package tensor_test

import (
	"context"
	"math"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func (a array) block(starts, sizes []int) array {
	return generate(sizes, func(at []int) float64 {
		from := make([]int, len(at))
		for axis := range at {
			from[axis] = starts[axis] + at[axis]
		}
		return a.at(from...)
	})
}

func (a array) updated(values array, starts ...int) array {
	return generate(a.shape, func(at []int) float64 {
		from := make([]int, len(at))
		for axis := range at {
			if from[axis] = at[axis] - starts[axis]; from[axis] < 0 || from[axis] >= values.shape[axis] {
				return a.at(at...)
			}
		}
		return values.at(from...)
	})
}

func TestUpdateAndDynamicSliceSweep(t *testing.T) {
	r := open(t)
	for round := range 24 {
		var shape, sizes, starts []int
		var given []tensor.Operand
		for axis := range round % 4 {
			shape = append(shape, 1+r.IntN(6))
			sizes = append(sizes, min(r.IntN(shape[axis]+1)+r.IntN(2), shape[axis]))
			starts = append(starts, r.IntN(shape[axis]-sizes[axis]+1))
			start := starts[axis]
			if start < shape[axis] && r.IntN(2) == 0 {
				start -= shape[axis]
			}
			if given = append(given, start); axis == round/4%3 {
				given[axis] = r.signed(scalar(float64(start)))
			}
		}
		x, values := r.random(shape...), r.random(sizes...)
		r.exact("dynamicSlice", r.of(x).DynamicSlice(given, sizes), x.block(starts, sizes))
		r.exact("update", r.of(x).Update(r.of(values), given...), x.updated(values, starts...))

		v := r.variable(r.of(x))
		r.ok(v.Assign(r.Context(), v.Value(nil).Update(r.of(values), given...)))
		r.exact("a variable's update", v.Value(nil), x.updated(values, starts...))
	}
}

func TestStartsOutside(t *testing.T) {
	r := open(t)
	x, pair, nan := r.of(vector(1, 2, 3, 4)), r.of(vector(8, 9)), math.NaN()
	for _, start := range []float64{3, -1, -5, math.MaxInt32, math.MinInt32} {
		at := r.signed(scalar(start))
		r.exact("dynamicSlice", x.DynamicSlice([]tensor.Operand{at}, []int{2}), vector(nan, nan))
		r.exact("update", x.Update(pair, at), vector(1, 2, 3, 4))
		r.fails(x.Update(pair, start).Err(), gpu.ErrArgument, "cannot start at")
	}
	r.exact("integers", r.signed(vector(1, 2)).DynamicSlice([]tensor.Operand{r.unsigned(scalar(math.MaxUint32))}, []int{1}), vector(0))
	r.exact("a number", x.Update(7, -1), vector(1, 2, 3, 7))

	r.fails(x.Update(pair, 0.5).Err(), gpu.ErrArgument, "cannot start at 0.5")
	r.fails(x.Update(pair, 0, 0).Err(), gpu.ErrArgument, "a start for each axis")
	r.fails(x.Update(pair, r.of(scalar(0))).Err(), gpu.ErrArgument, "i32 or u32")
	r.fails(x.Update(pair, r.signed(vector(0))).Err(), gpu.ErrArgument, "without axes")
	r.fails(pair.Update(x, 0).Err(), gpu.ErrArgument, "does not fit")
	r.fails(x.Update(pair.Reshape(1, 2), 0).Err(), gpu.ErrArgument, "as many axes")
	r.fails(r.signed(vector(1, 2)).Update(pair, 0).Err(), gpu.ErrArgument, "cast")

	f := r.record(func(_ context.Context, a tensor.Arguments) *T { return x.Update(pair, a.Tensors[0]) })
	r.exact("a recording's number", f.call(0), vector(8, 9, 3, 4))
	r.exact("another", f.call(2), vector(1, 2, 8, 9))
	f.hasRun(1)
	r.exact("from the end", f.call(-3), vector(1, 8, 9, 4))
	f.refuses(gpu.ErrArgument, "cannot start at 3", 3)
	f.refuses(gpu.ErrArgument, "cannot start at -1", -1)
}

func TestTransformsOfBlocksSweep(t *testing.T) {
	r := open(t)
	at := r.signed(scalar(1))
	update := func(p ...*T) *T { return p[0].Update(p[1], at, 2) }
	slice := func(p ...*T) *T { return p[0].DynamicSlice([]tensor.Operand{at, 2}, []int{2, 3}) }
	x, values := r.random(4, 6), r.random(2, 3)
	r.checkGradient("update", update, x, values)
	r.checkGradient("dynamicSlice", slice, x)
	r.checkTransforms("update", update, x, values)
	r.checkTransforms("dynamicSlice", slice, x)

	// The last start is outside.
	starts, many := r.signed(vector(2, 0, 3)), r.random(3, 4, 6)
	bySample := func(f func(sample, start int) array) array {
		samples := []array{f(0, 2), f(1, 0), f(2, 3)}
		return generate(append([]int{3}, samples[0].shape...), func(at []int) float64 { return samples[at[0]].at(at[1:]...) })
	}
	own := func(sample int) array {
		return generate(x.shape, func(at []int) float64 { return many.at(sample, at[0], at[1]) })
	}
	sliced := func(a array, start int) array {
		if start == 3 {
			return values.apply(func(float64) float64 { return math.NaN() })
		}
		return a.block([]int{start, 2}, values.shape)
	}
	sliceAt := func(p ...*T) *T { return p[0].DynamicSlice([]tensor.Operand{p[1], 2}, values.shape) }
	r.exact("slices of one tensor", tensor.Vmap(sliceAt, tensor.Shared, 0)(r.of(x), starts), bySample(func(_, start int) array { return sliced(x, start) }))
	r.exact("slices of each", tensor.Vmap(sliceAt)(r.of(many), starts), bySample(func(sample, start int) array { return sliced(own(sample), start) }))
	updateAt := tensor.Vmap(func(p ...*T) *T { return p[0].Update(p[2], p[1], 2) }, 0, 0, tensor.Shared)
	r.exact("updates of each", updateAt(r.of(many), starts, r.of(values)), bySample(func(sample, start int) array {
		if start == 3 {
			return own(sample)
		}
		return own(sample).updated(values, start, 2)
	}))
	mapped := func(p ...*T) *T { return updateAt(p[0], starts, p[1]) }
	r.checkGradient("mapped updates", mapped, many, values)
	r.checkVmap("mapped updates", mapped, many, values)
}
