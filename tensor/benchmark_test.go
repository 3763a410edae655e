package tensor_test

import (
	"errors"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

func benchmark(b *testing.B, work float64, unit string, f unary) {
	ctx := b.Context()
	d, err := gpu.Open(ctx, gpu.NoAutotune())
	if err != nil {
		b.Fatal(err)
	}
	x := tensor.Normal(d, 1, 4096, 4096)
	run := func() error {
		y := f(x)
		return errors.Join(tensor.Evaluate(ctx, y), y.Close())
	}
	err = errors.Join(tensor.Evaluate(ctx, x), tensor.Tune(ctx, d, run), run(), d.Synchronize(ctx))
	b.ResetTimer()
	for i := 0; i < b.N && err == nil; i++ {
		err = run()
	}
	err = errors.Join(err, d.Synchronize(ctx))
	b.StopTimer()
	b.ReportMetric(work*float64(b.N)/b.Elapsed().Seconds(), unit)
	if err = errors.Join(err, d.Close()); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkMatmul4096(b *testing.B) {
	benchmark(b, 2*4096*4096*4096/1e12, "TFLOP/s", func(x *T) *T { return x.Matmul(x) })
}

func BenchmarkSum16M(b *testing.B) {
	benchmark(b, 4*4096*4096/1e9, "GB/s", func(x *T) *T { return x.Sum() })
}
