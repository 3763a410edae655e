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

// packings has ways to keep about the same values in fewer bits, and how many bits each takes.
var packings = []struct {
	name string
	bits float64
	of   unary
}{
	{"4 bits", 5, func(w *T) *T { return w.Quantize(4, 32) }},
	{"8 bits", 9, func(w *T) *T { return w.Quantize(8, 32) }},
	{"bf16", 16, func(w *T) *T { return w.Bitcast(tensor.U32).RightShift(16).DecodeFloats(tensor.BFloat16) }},
	{"f8", 8, func(w *T) *T {
		// Any sign and mantissa will do, under the least exponent.
		return w.Bitcast(tensor.U32).BitwiseAnd(0x87).DecodeFloats(tensor.Float8E4M3FN)
	}},
}

func TestPackedProductsSweep(t *testing.T) {
	r := open(t)
	// Each is vectors, depth and results. They have runs of several lengths, ragged tiles, and a sum in parts.
	for i, size := range [][3]int{{1, 256, 256}, {3, 2112, 36}, {8, 96, 708}, {2, 70, 1001}, {1, 1028, 67}, {7, 4112, 48}} {
		vectors, depth, results := size[0], size[1], size[2]
		for layout, shape := range map[string][]int{"[in, out]": {depth, results}, "[out, in]": {results, depth}} {
			for _, packing := range [...]int{i % len(packings), (i + 1) % len(packings)} {
				name := fmt.Sprint(size, layout, packings[packing].name)
				w, x := packings[packing].of(r.of(r.random(shape...))), r.random(vectors, depth)
				values := r.read(w)
				if layout == "[out, in]" {
					w, values = w.Transpose(), values.transposed(1, 0)
				}
				want := product(x, values)
				if packing == i%len(packings) {
					r.near(name, r.of(x).Matmul(w).Add(1), want.apply(func(y float64) float64 { return y + 1 }))
				} else {
					r.near(name+" on the left", w.Transpose().Matmul(r.of(x.transposed(1, 0))), want.transposed(1, 0))
				}
			}
		}
	}
}

func TestAProductScalesItsVectorsForEachBlock(t *testing.T) {
	r := open(t)
	const batch, vectors, depth, results = 2, 3, 300, 288
	x, w := r.random(batch, vectors, depth), r.of(r.random(batch*depth, results)).Quantize(8, 96).Reshape(batch, depth, results)
	values := r.read(w)
	r.near("blocks of 96", r.of(x).Matmul(w), generate([]int{batch, vectors, results}, func(at []int) (sum float64) {
		for k := range depth {
			sum += x.at(at[0], at[1], k) * values.at(at[0], k, at[2])
		}
		return sum
	}))
}

func TestAProductStreamsScaledIntegers(t *testing.T) {
	r := open(t)
	const batch, depth, results = 2, 512, 130
	x, numbers, scales := r.random(batch, 1, depth), r.integers(-128, 127, batch, results, depth), r.random(results, 1)
	bytes := make([]int8, len(numbers.data))
	for i, number := range numbers.data {
		bytes[i] = int8(number)
	}
	got := r.of(x).Matmul(tensor.From(r.device, bytes, numbers.shape...).Sub(r.of(scales)).Mul(r.of(scales)).Transpose(0, 2, 1))
	kernels, err := tensor.Explain(got)
	if r.ok(err); kernels[0].Label != "matmul packed" {
		t.Errorf("the first kernel is %s", kernels[0].Label)
	}
	r.within("scaled integers", got, generate([]int{batch, 1, results}, func(at []int) (sum float64) {
		for k := range depth {
			sum += x.at(at[0], 0, k) * (numbers.at(at[0], at[2], k) - scales.data[at[2]]) * scales.data[at[2]]
		}
		return sum
	}), 1e-4, 100)
}

// BenchmarkPackedProducts multiplies by matrices of 8192², of which there are more than a GPU's cache
// holds. Each product needs the one before it, as a network's layers do.
func BenchmarkPackedProducts(b *testing.B) {
	const n, matrices = 8192, 4
	ctx := b.Context()
	d, err := gpu.Open(ctx, gpu.NoAutotune())
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = d.Close() }()
	measure := func(name string, rows int, bytes float64, weights []*T, layer func(x, w *T) *T) {
		x := tensor.Normal(d, 0, rows, n)
		chain := tensor.Record(d, func(_ context.Context, a tensor.Arguments) ([]*T, error) {
			y := a.Tensors[0]
			for i := range 4 * matrices {
				y = layer(y, weights[i%matrices])
			}
			return []*T{y}, nil
		})
		replay := func(b *testing.B, times int) {
			for range times {
				results, err := chain.Call(ctx, x)
				if err != nil || results[0].Close() != nil {
					b.Fatal(err)
				}
			}
			if err := d.Synchronize(ctx); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(name, func(b *testing.B) {
			replay(b, 1)
			b.ResetTimer()
			replay(b, b.N)
			seconds := b.Elapsed().Seconds() / float64(4*matrices*b.N)
			b.ReportMetric(seconds*1e9, "ns/op")
			b.ReportMetric(bytes/seconds/1e9, "GB/s")
			b.ReportMetric(2*float64(rows)*n*n/seconds/1e12, "TFLOP/s")
		})
		if err := errors.Join(chain.Close(), x.Close()); err != nil {
			b.Fatal(err)
		}
	}
	measureAll := func(name string, bits float64, of unary, rowCounts ...int) {
		var weights []*T
		for seed := range uint32(matrices) {
			var scope tensor.Scope
			weights = append(weights, of(scope.Adopt(tensor.Normal(d, seed, n, n)).Div(math.Sqrt(n))).Keep())
			if err := errors.Join(scope.Close(), tensor.Evaluate(ctx, weights...)); err != nil {
				b.Fatal(err)
			}
		}
		for _, rows := range rowCounts {
			measure(fmt.Sprintf("%s/in-out/%d", name, rows), rows, bits/8*n*n, weights, (*T).Matmul)
			measure(fmt.Sprintf("%s/out-in/%d", name, rows), rows, bits/8*n*n, weights, func(x, w *T) *T { return x.Matmul(w.Transpose()) })
		}
	}
	measureAll("f32", 32, func(w *T) *T { return w }, 1, 8, 512)
	for _, packing := range packings {
		measureAll(packing.name, packing.bits, packing.of, 1, 2, 4, 8, 512)
	}
}

// BenchmarkCopy16M gives the bandwidth that [BenchmarkPackedProducts] is compared with.
func BenchmarkCopy16M(b *testing.B) {
	benchmark(b, 2*4*4096*4096/1e9, "GB/s", func(x *T) *T { return x.Add(1) })
}
