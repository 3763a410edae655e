package tensor_test

import (
	"errors"
	"fmt"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/tensor"
)

type signalWork struct {
	name   string
	shapes [][]int
	f      func(in ...*T) []*T
}

func ofOne(name string, f unary, shape ...int) signalWork {
	return signalWork{fmt.Sprint(name, shape), [][]int{shape}, func(in ...*T) []*T { return []*T{f(in[0])} }}
}

// withGradient also lists the gradient of a function's squared sum.
func withGradient(name string, f tensor.Func, shapes ...[]int) []signalWork {
	name = fmt.Sprint(name, shapes)
	return []signalWork{
		{name, shapes, func(in ...*T) []*T { return []*T{f(in...)} }},
		{name + "gradient", shapes, func(in ...*T) []*T {
			return tensor.Grad(func(p ...*T) *T { return f(p...).Square().Sum() }, in...)
		}},
	}
}

func fourierWork() (all []signalWork) {
	for _, shape := range [][]int{{1, 1 << 22}, {16, 1 << 18}, {1024, 4096}, {4096, 1000}, {1 << 16, 64}, {1 << 19, 8}, {4096, 1009}} {
		all = append(all, ofOne("fft", (*T).FFT, shape[0], shape[1], 2))
	}
	return append(all,
		ofOne("rfft", func(x *T) *T { return x.RFFT(-1) }, 30000, 400),
		ofOne("rfft", func(x *T) *T { return x.RFFT(-1) }, 4096, 2048),
		ofOne("irfft", func(x *T) *T { return x.IRFFT(400, -1) }, 30000, 201, 2),
		ofOne("fft2", func(x *T) *T { return x.FFT2() }, 2048, 2048, 2),
		ofOne("rfft2", func(x *T) *T { return x.RFFT2() }, 32, 512, 512))
}

func pictureWork() (all []signalWork) {
	large, small := []int{2160, 3840, 3}, []int{1080, 1920, 3}
	for _, sizes := range [][2][]int{{large, small}, {small, large}, {large, {224, 224, 3}}, {{3, 2160, 3840}, {3, 1440, 2560}}} {
		for _, o := range []tensor.ResizeOptions{{}, {NoAntialias: true}, {Method: tensor.Cubic}} {
			name := fmt.Sprint("resize", o, sizes[1])
			all = append(all, ofOne(name, func(x *T) *T { return x.Resize(sizes[1], o) }, sizes[0]...))
		}
	}
	reflect := func(x *T) *T { return x.PadWith(tensor.PadReflect, [2]int{3, 3}, [2]int{3, 3}, [2]int{}) }
	return append(all, ofOne("pad", reflect, large...))
}

func windowWork() (all []signalWork) {
	conv := func(stride int, x, filters []int) {
		o := tensor.ConvOptions{Stride: [2]int{stride, stride}, SamePadding: true, Groups: x[1] / filters[1]}
		all = append(all, withGradient(fmt.Sprint("conv/", stride), func(p ...*T) *T { return p[0].Conv2D(p[1], o) }, x, filters)...)
	}
	conv(1, []int{32, 144, 56, 56}, []int{144, 1, 3, 3})
	conv(2, []int{32, 96, 112, 112}, []int{96, 1, 3, 3})
	conv(1, []int{32, 384, 14, 14}, []int{384, 1, 7, 7})
	conv(1, []int{32, 128, 56, 56}, []int{128, 4, 3, 3})
	conv(1, []int{32, 512, 14, 14}, []int{512, 16, 3, 3})
	conv(1, []int{4, 64, 256, 256}, []int{3, 64, 3, 3})
	conv(1, []int{64, 8, 14, 14}, []int{16, 8, 3, 3})
	conv(1, []int{8, 1024, 2048, 1}, []int{1024, 1, 4, 1})
	overlapping := tensor.PoolOptions{Size: [2]int{3, 3}, Stride: [2]int{2, 2}, Padding: [2]int{1, 1}}
	for _, o := range []tensor.PoolOptions{overlapping, {Size: [2]int{2, 2}}} {
		all = append(all, withGradient(fmt.Sprint("max", o.Size), func(p ...*T) *T { return p[0].MaxPool2D(o) }, []int{32, 64, 112, 112})...)
	}
	all = append(all, withGradient("mean", func(p ...*T) *T { return p[0].AvgPool2D(overlapping) }, []int{32, 64, 112, 112})...)
	doubling := tensor.ConvOptions{Stride: [2]int{2, 2}, Padding: [2]int{1, 1}}
	transposed := func(p ...*T) *T { return p[0].ConvTranspose2D(p[1], doubling, [2]int{}) }
	return append(all, withGradient("transposed", transposed, []int{32, 128, 32, 32}, []int{128, 64, 4, 4})...)
}

func benchmarkSignals(b *testing.B, all []signalWork) {
	ctx := b.Context()
	d, err := gpu.Open(ctx, gpu.NoAutotune())
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = d.Close() }()
	for _, work := range all {
		b.Run(work.name, func(b *testing.B) {
			var kept tensor.Scope
			var inputs []*T
			for i, shape := range work.shapes {
				inputs = append(inputs, kept.Adopt(tensor.Normal(d, uint32(i), shape...)))
			}
			run := func() error {
				var scope tensor.Scope
				arguments := make([]*T, len(inputs))
				for i, in := range inputs {
					arguments[i] = scope.Adopt(in.Clone())
				}
				return errors.Join(tensor.Evaluate(ctx, work.f(arguments...)...), scope.Close())
			}
			err := errors.Join(tensor.Evaluate(ctx, inputs...), run(), d.Synchronize(ctx))
			b.ResetTimer()
			for i := 0; i < b.N && err == nil; i++ {
				err = run()
			}
			if err = errors.Join(err, d.Synchronize(ctx), kept.Close()); err != nil {
				b.Fatal(err)
			}
		})
	}
}

func BenchmarkFourier(b *testing.B)  { benchmarkSignals(b, fourierWork()) }
func BenchmarkPictures(b *testing.B) { benchmarkSignals(b, pictureWork()) }
func BenchmarkWindows(b *testing.B)  { benchmarkSignals(b, windowWork()) }
