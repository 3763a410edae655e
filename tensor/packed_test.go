package tensor_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// narrowFloat decodes a float of IEEE's kind. One that is only finite has a single NaN in place of the top exponent.
func narrowFloat(bits, exponentBits, mantissaBits int, onlyFinite bool) float64 {
	top, mantissa := 1<<exponentBits-1, bits&(1<<mantissaBits-1)
	exponent, fraction := bits>>mantissaBits&top, math.Ldexp(float64(mantissa), -mantissaBits)
	size := math.Ldexp(1+fraction, exponent-top/2)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, 1-top/2)
	case exponent == top && !onlyFinite && mantissa == 0:
		size = inf
	case exponent == top && (!onlyFinite || mantissa == 1<<mantissaBits-1):
		size = nan
	}
	if bits>>(exponentBits+mantissaBits) != 0 {
		return -size
	}
	return size
}

func counted[N int8 | uint8 | int16 | uint16 | gpu.Float16](count int) (numbers []N, want array) {
	for i := range count {
		numbers = append(numbers, N(i))
	}
	return numbers, generate([]int{count}, func(at []int) float64 { return float64(numbers[at[0]]) })
}

func checkPackedIntegers[N int8 | uint8 | int16 | uint16](r rig, count int, dtype tensor.DType) {
	numbers, want := counted[N](count)
	buffer, err := gpu.Upload(r.Context(), r.device, numbers)
	r.ok(err)
	for _, x := range []*T{tensor.From(r.device, numbers), tensor.FromBuffer(buffer)} {
		if r.exact(fmt.Sprintf("%T", numbers), x, want); x.DType() != dtype {
			r.Errorf("%T gives %s", numbers, x.DType())
		}
	}
}

func TestEveryPackedValue(t *testing.T) {
	r := open(t)
	checkPackedIntegers[int8](r, 257, tensor.I32)
	checkPackedIntegers[uint8](r, 259, tensor.U32)
	checkPackedIntegers[int16](r, 65537, tensor.I32)
	checkPackedIntegers[uint16](r, 65536, tensor.U32)
	checkPackedIntegers[uint8](r, 0, tensor.U32)

	bytes, allBytes := counted[uint8](256)
	shorts, allShorts := counted[uint16](65536)
	decoded := func(all array, exponentBits, mantissaBits int, onlyFinite bool) array {
		return all.apply(func(bits float64) float64 { return narrowFloat(int(bits), exponentBits, mantissaBits, onlyFinite) })
	}
	r.exact("e4m3", tensor.From(r.device, bytes).DecodeFloats(tensor.Float8E4M3FN), decoded(allBytes, 4, 3, true))
	r.exact("e5m2", tensor.From(r.device, bytes).DecodeFloats(tensor.Float8E5M2), decoded(allBytes, 5, 2, false))
	r.exact("f16", tensor.From(r.device, shorts).DecodeFloats(tensor.Float16), decoded(allShorts, 5, 10, false))
	r.exact("bf16", tensor.From(r.device, shorts).DecodeFloats(tensor.BFloat16), decoded(allShorts, 8, 7, false))
	r.exact("computed bits", r.signed(vector(0x3f80, -0x4000, 0)).DecodeFloats(tensor.BFloat16), vector(1, -2, 0))

	halves := []gpu.Float16{0x3c00, 0xc100, 0x7bff}
	buffer, err := gpu.Upload(t.Context(), r.device, halves)
	r.ok(err)
	r.exact("halves", tensor.From(r.device, halves), vector(1, -2.5, 65504))
	r.exact("a buffer of halves", tensor.FromBuffer(buffer), vector(1, -2.5, 65504))

	r.fails(tensor.From(r.device, bytes).DecodeFloats(tensor.BFloat16).Err(), gpu.ErrArgument, "16 bits")
	r.fails(r.of(vector(1)).DecodeFloats(tensor.BFloat16).Err(), gpu.ErrArgument, "integers")
	r.fails(tensor.From(r.device, bytes).DecodeFloats(9).Err(), gpu.ErrArgument, "no float format")
}

// checkQuantized checks that each element is a whole number of its block's steps, and the nearest such.
func (r rig) checkQuantized(name string, got, original array, bits, block int) {
	r.Helper()
	length := append([]int{1}, original.shape...)[len(original.shape)]
	for i, want := range original.data {
		rowStart, greatest := i/length*length, 0.0
		first := rowStart + i%length/block*block
		for _, value := range original.data[first:min(first+block, rowStart+length)] {
			greatest = max(greatest, math.Abs(value))
		}
		step := greatest / float64(int(1)<<(bits-1)-1)
		steps := got.data[i] / max(step, 1e-30)
		if !(math.Abs(got.data[i]-want) <= 0.5001*step && math.Abs(steps-math.Round(steps)) < 0.01) {
			r.Errorf("%s: element %d is %v for %v, in steps of %v", name, i, got.data[i], want, step)
			return
		}
	}
}

func TestQuantize(t *testing.T) {
	r := open(t)
	for _, c := range []struct {
		shape       []int
		bits, block int
	}{{[]int{5, 64}, 4, 32}, {[]int{2, 3, 96}, 8, 32}, {[]int{3, 50}, 4, 12}, {[]int{7, 3}, 8, 32}, {nil, 8, 1}, {[]int{0, 4}, 4, 8}} {
		name, x := fmt.Sprint(c), r.random(c.shape...).apply(func(x float64) float64 { return float64(float32(x * x * x * 1e-6)) })
		got := r.read(r.of(x).Quantize(c.bits, c.block))
		r.checkQuantized(name, got, x, c.bits, c.block)
		r.exact(name+" again", r.of(got).Quantize(c.bits, c.block), got)
	}
	special := array{[]int{4, 8}, make([]float64, 32)}
	special.data[8], special.data[16], special.data[24] = nan, -inf, math.MaxFloat32
	want := generate(special.shape, func(at []int) float64 { return []float64{0, nan, nan, special.at(at...)}[at[0]] })
	r.within("special values", r.of(special).Quantize(4, 8), want, 1e-4, 0)

	if halves := r.of(r.random(5, 64)).Cast(tensor.F16); halves.Err() == nil {
		for bits, tolerance := range map[int]float64{4: 0.075, 8: 0.005} {
			quantized := halves.Quantize(bits, 32)
			r.within("f16", quantized, r.read(halves), tolerance, 1)
			r.exact("f16, widened in another kernel", quantized.Cast(tensor.F32), r.read(quantized))
		}
	}

	x := r.of(vector(1))
	r.fails(x.Quantize(3, 32).Err(), gpu.ErrArgument, "4 or 8")
	r.fails(x.Quantize(4, 0).Err(), gpu.ErrArgument, "at least one")
	r.fails(x.Cast(tensor.I32).Quantize(4, 8).Err(), gpu.ErrArgument, "cast it first")
}

func TestQuantizeUnderTransforms(t *testing.T) {
	r := open(t)
	x := r.random(2, 11)
	quantized := r.read(r.of(x).Quantize(4, 8))
	gradient := tensor.Grad(func(p ...*T) *T { return p[0].Quantize(4, 8).Square().Sum() }, r.of(x))[0]
	r.exact("straight through", gradient, quantized.apply(func(q float64) float64 { return 2 * q }))
	r.checkTransforms("quantize", func(p ...*T) *T { return p[0].Quantize(4, 8) }, x)
	decode := tensor.Vmap(func(p ...*T) *T { return p[0].DecodeFloats(tensor.Float8E5M2) })
	r.exact("decoding by sample", decode(tensor.From(r.device, []uint8{0x3c, 0x40, 0, 0xbc, 0x44, 0x38}, 2, 3)), array{[]int{2, 3}, []float64{1, 2, 0, -1, 4, 0.5}})
}

// The device has no room for a widened copy, so none can be made on the way either.
func TestPackedWeightsStayPackedSweep(t *testing.T) {
	const n = 256
	r := open(t, gpu.MemoryLimit(4*n*n))
	ctx := t.Context()
	numbers, _ := counted[int8](n * n)
	quantized := func() *T {
		var scope tensor.Scope
		defer func() { r.ok(scope.Close()) }()
		return scope.Adopt(tensor.From(r.device, numbers, n, n)).Cast(tensor.F32).Quantize(4, 32).Keep()
	}()
	r.ok(tensor.Evaluate(ctx, quantized))
	for name, w := range map[string]*T{"int8": tensor.From(r.device, numbers, n, n), "4 bits": quantized} {
		const bytes = n*n + n*n/2 + 4*n*n/32
		stays := func(what string, results ...*T) {
			t.Helper()
			for _, result := range results {
				r.ok(result.Close())
			}
			if live := r.stats().LiveBytes; live < bytes || live > bytes+8*4*n {
				t.Fatalf("%s: after %s %d bytes are live, want %d", name, what, live, bytes)
			}
		}
		flipped := w.Transpose()
		r.ok(tensor.Evaluate(ctx, w, flipped, w.Slice(0, 1, n, 2)))
		stays("evaluating")
		values := array{shape: []int{n, n}}
		for row := 0; row < n; row += n / 4 {
			values.data = append(values.data, r.read(w.Slice(0, row, row+n/4, 1)).data...)
		}
		stays("readbacks")

		rows := r.random(3, n)
		x, want := r.of(rows), product(product(rows, values), values.transposed(1, 0))
		check := func(what string, got *T) {
			t.Helper()
			r.within(name+" "+what, got, want, 1e-4, 1e6)
			stays(what, got)
		}
		twice := func(x, w, flipped *T) *T {
			var scope tensor.Scope
			defer func() { r.ok(scope.Close()) }()
			return scope.With(x).Matmul(w).Matmul(flipped).Keep()
		}
		check("products", twice(x, w, flipped))
		check("vmap", tensor.Vmap(func(p ...*T) *T { return twice(p[0], w, flipped) })(x))
		check("grad", tensor.Grad(func(p ...*T) *T { return p[0].Matmul(w).Square().Sum().Div(2) }, x)[0])
		recording := tensor.Record(r.device, func(_ context.Context, a tensor.Arguments) ([]*T, error) {
			return []*T{twice(a.Tensors[0], w, a.Tensors[1]), a.Tensors[1], w}, nil
		})
		for range 2 {
			results, err := recording.Call(ctx, x, flipped)
			r.ok(err)
			check("a replay", results[0])
			check("a replay's packed results", twice(x, results[2], results[1]))
		}
		r.ok(recording.Close())
		r.ok(x.Close())
	}
}

func TestAnyFirstUseLetsGoOfWhatWasQuantized(t *testing.T) {
	r := open(t)
	const n = 64
	sevens := generate([]int{n, n}, func([]int) float64 { return 7 })
	for name, use := range map[string]func(w *T){
		"a readback": func(w *T) { r.exact("the values", w, sevens) },
		"a sum": func(w *T) {
			sum := w.Sum()
			r.exact("the sum", sum, scalar(7*n*n))
			r.ok(sum.Close())
		},
	} {
		x := r.of(sevens)
		w := x.Quantize(4, 8)
		r.ok(x.Close())
		use(w)
		if live, want := r.stats().LiveBytes, n*n/2+4*n*n/8; live != want {
			t.Errorf("after %s %d bytes are live, want %d", name, live, want)
		}
		r.ok(w.Close())
	}
}

func TestARecordingTellsPackedArgumentsApart(t *testing.T) {
	r := open(t)
	recording := tensor.Record(r.device, func(_ context.Context, a tensor.Arguments) ([]*T, error) {
		return []*T{a.Tensors[0].Add(1)}, nil
	})
	signed := func(numbers ...int8) *T { return tensor.From(r.device, numbers, 2, 2) }
	for _, x := range []*T{signed(1, 2, 3, -4), signed(5, 6, 7, 8), signed(1, 2, 3, -4).Transpose(), r.signed(r.integers(-999, 999, 2, 2))} {
		results, err := recording.Call(t.Context(), x)
		r.ok(err)
		r.exact("the replay", results[0], r.read(x).apply(func(x float64) float64 { return x + 1 }))
	}
}

func TestALoopOfViewsLetsGoOfAPackedTensor(t *testing.T) {
	r := open(t)
	x := tensor.From(r.device, []int8{1, 2, 3})
	for range 101 {
		next := x.Flip()
		r.ok(errors.Join(tensor.Evaluate(t.Context(), next), x.Close()))
		x = next
	}
	if kernels, err := tensor.Explain(x.Add(1)); err != nil || len(kernels) != 1 {
		t.Errorf("it takes %d kernels: %v", len(kernels), err)
	}
	r.exact("flipped", x, vector(3, 2, 1))
}
