package tensor_test

import (
	"errors"
	"fmt"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

// indexingBench times operations on inputs that are already on the device.
type indexingBench struct {
	*testing.B
	device *gpu.Device
}

// time makes the inputs only if the benchmark is chosen.
func (b indexingBench) time(name string, inputs func() []*T, f func(x ...*T) *T) {
	var given []*T
	b.Run(name, func(timed *testing.B) {
		ctx := timed.Context()
		run := func() error {
			var scope tensor.Scope
			scoped := make([]*T, len(given))
			for i, x := range given {
				scoped[i] = scope.With(x)
			}
			return errors.Join(tensor.Evaluate(ctx, f(scoped...)), scope.Close())
		}
		var err error
		if given == nil {
			given = inputs()
			err = errors.Join(tensor.Evaluate(ctx, given...), tensor.Tune(ctx, b.device, run), run(), b.device.Synchronize(ctx))
		}
		timed.ResetTimer()
		for i := 0; i < timed.N && err == nil; i++ {
			err = run()
		}
		if err = errors.Join(err, b.device.Synchronize(ctx)); err != nil {
			timed.Fatal(err)
		}
	})
	for _, x := range given {
		_ = x.Close()
	}
}

func (b indexingBench) noise(shape ...int) *T { return tensor.Normal(b.device, 1, shape...) }

func (b indexingBench) places(limit, count int) *T {
	return tensor.RandomInt(b.device, tensor.I32, 0, limit, 2, count)
}

func (b indexingBench) each(name string, f unary, shapes ...[]int) {
	for _, shape := range shapes {
		b.time(fmt.Sprint(name, shape), func() []*T { return []*T{b.noise(shape...)} }, func(x ...*T) *T { return f(x[0]) })
	}
}

func BenchmarkIndexing(timed *testing.B) {
	d, err := gpu.Open(timed.Context(), gpu.NoAutotune())
	if err != nil {
		timed.Fatal(err)
	}
	defer func() { _ = d.Close() }()
	b := indexingBench{timed, d}
	b.each("copy", (*T).Negative, []int{1 << 24})
	b.sorts()
	b.each("cumsum", func(x *T) *T { return x.Cumsum(1) },
		[]int{1 << 20, 16}, []int{1 << 22, 3}, []int{100_000, 150}, []int{4096, 4096}, []int{7000, 2100}, []int{1, 1 << 24},
		[]int{1, 4096, 4096}, []int{1, 1 << 22, 3}, []int{1, 1 << 18, 64}, []int{64, 64, 4096}, []int{1 << 18, 16, 3})
	b.rows()
	for _, sizes := range [][3]int{{16, 1, 1 << 20}, {16, 1 << 20, 1}, {12, 4096, 300}, {200, 1, 1000}} {
		parts := func() (list []*T) {
			for range sizes[0] {
				list = append(list, b.noise(sizes[1:]...))
			}
			return list
		}
		b.time(fmt.Sprint("concat", sizes), parts, func(x ...*T) *T { return tensor.Concat(1, x...) })
	}
	histogram := func(bins int, limit float64) unary {
		return func(x *T) *T {
			return x.Histogram(tensor.HistogramOptions{Bins: bins, Range: [2]float64{-limit, limit}})
		}
	}
	b.each("histogram", histogram(256, 4), []int{1 << 24}, []int{1<<24 - 1})
	b.each("histogram of one bin", histogram(255, 1e6), []int{1 << 24})
	b.each("histogram of 4096 bins", histogram(4096, 4), []int{1 << 24})
}

func (b indexingBench) sorts() {
	b.each("sort", func(x *T) *T { return x.Sort(-1, tensor.Ascending) },
		[]int{1 << 20, 16}, []int{1 << 18, 64}, []int{16384, 1024}, []int{16384, 600}, []int{4096, 4096}, []int{1024, 16384},
		[]int{64, 50257}, []int{1 << 20}, []int{1 << 24})
	b.each("argsort", func(x *T) *T { return x.ArgSort(-1, tensor.Ascending) },
		[]int{1 << 12}, []int{1 << 16}, []int{1 << 18}, []int{1 << 19}, []int{1 << 20}, []int{1024, 16384}, []int{1 << 24})
	b.time("argsort of 16 bits[1048576]", func() []*T { return []*T{b.places(1<<16, 1<<20)} },
		func(x ...*T) *T { return x[0].ArgSortWith(0, tensor.SortOptions{Bits: 16}) })
	b.each("top 50", func(x *T) *T { return first(x.TopK(50, -1)) }, []int{64, 50257}, []int{1, 50257}, []int{1 << 24}, []int{4096, 4096})
	b.each("top 4", func(x *T) *T { return first(x.TopK(4, -1)) }, []int{1 << 18, 64}, []int{16384, 1024})
}

func (b indexingBench) rows() {
	// A table's rows and their width, how many are picked, and from how many of the first.
	for _, sizes := range [][4]int{{50257, 768, 32768, 50257}, {50257, 767, 32768, 50257}, {50257, 768, 32768, 1}, {256, 16, 1 << 20, 256}} {
		inputs := func() []*T {
			return []*T{b.noise(sizes[0], sizes[1]), b.places(sizes[3], sizes[2]), b.noise(sizes[2], sizes[1])}
		}
		b.time(fmt.Sprint("gather", sizes), inputs, func(x ...*T) *T { return x[0].Gather(x[1], 0) })
		b.time(fmt.Sprint("scatterAdd", sizes), inputs, func(x ...*T) *T { return x[0].ScatterAdd(x[1], x[2], 0) })
	}
}
