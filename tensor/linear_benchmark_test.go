package tensor_test

import (
	"errors"
	"fmt"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// BenchmarkLinearAlgebra times whole operations on noise, which for cholesky has a heavy diagonal.
func BenchmarkLinearAlgebra(b *testing.B) {
	ctx := b.Context()
	d, err := gpu.Open(ctx, gpu.NoAutotune())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = d.Close() })
	all := func(results ...*T) []*T { return results }
	operations := map[string]func(a *T) []*T{
		"copy":     func(a *T) []*T { return all(a.Negative()) },
		"solve":    func(a *T) []*T { return all(tensor.Solve(a, a.Slice(-1, 0, 1, 1))) },
		"inv":      func(a *T) []*T { return all(tensor.Inv(a)) },
		"cholesky": func(a *T) []*T { return all(tensor.Cholesky(a)) },
		"qr":       func(a *T) []*T { return all(tensor.QR(a)) },
		"eigh":     func(a *T) []*T { return all(tensor.Eigh(a)) },
		"svd":      func(a *T) []*T { return all(tensor.SVD(a)) },
	}
	const million = 1_000_000
	for _, c := range []struct {
		names []string
		shape []int
	}{
		{[]string{"copy", "solve", "inv", "cholesky", "qr", "eigh", "svd"}, []int{million, 4, 4}},
		{[]string{"inv", "svd"}, []int{million, 3, 3}},
		{[]string{"solve", "inv", "cholesky", "qr", "eigh", "svd"}, []int{100_000, 6, 6}},
		{[]string{"solve", "inv", "cholesky", "qr", "eigh", "svd"}, []int{4096, 32, 32}},
		{[]string{"eigh", "svd"}, []int{512, 512}},
		{[]string{"solve", "inv", "cholesky", "qr", "eigh"}, []int{2048, 2048}},
		{[]string{"solve", "cholesky"}, []int{4096, 4096}},
		{[]string{"qr"}, []int{million, 8}},
	} {
		for _, name := range c.names {
			b.Run(fmt.Sprint(name, c.shape), func(b *testing.B) {
				a, size := tensor.Normal(d, 1, c.shape...), c.shape[len(c.shape)-1]
				if name == "cholesky" {
					a = a.Add(tensor.Eye(d, tensor.F32, size, size).Mul(4 * size))
				}
				run := func() error {
					var scope tensor.Scope
					return errors.Join(tensor.Evaluate(ctx, operations[name](scope.Adopt(a.Clone()))...), scope.Close())
				}
				err := errors.Join(tensor.Evaluate(ctx, a), run(), d.Synchronize(ctx))
				b.ResetTimer()
				for i := 0; i < b.N && err == nil; i++ {
					err = run()
				}
				if err = errors.Join(err, d.Synchronize(ctx)); err != nil {
					b.Fatal(err)
				}
				b.StopTimer()
				_ = a.Close()
			})
		}
	}
}
