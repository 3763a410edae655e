package gpu_test

import (
	"strconv"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine"
)

// idle finishes batches without running them, unless they are read back.
type idle struct{ driver.Device }

func (d idle) Submit(batch *driver.Batch, done func(error)) error {
	if len(batch.Maps) > 0 {
		return d.Device.Submit(batch, done)
	}
	done(nil)
	return nil
}

// BenchmarkRun measures the engine's share of a program, with the making and freeing of its output.
func BenchmarkRun(b *testing.B) {
	for _, steps := range []int{2, 540} {
		b.Run(strconv.Itoa(steps), func(b *testing.B) {
			ctx := b.Context()
			d, err := gpu.Open(ctx, gpu.Through(func(d driver.Device) (driver.Device, error) { return idle{d}, nil }))
			if err != nil {
				b.Fatal(err)
			}
			defer func() { _ = d.Close() }()
			x, err := gpu.Alloc[int32](ctx, d, 2)
			if err != nil {
				b.Fatal(err)
			}
			r := rig{Device: d}
			work := chainWork(chain(r.shader(sumSource), steps, 8), x, nil)
			run := func(times int) {
				for range times {
					out, err := r.engine().ReserveTensor("run", *work.Inputs[0].Spec())
					if err == nil {
						work.Outputs = []*engine.Buffer{out}
						err = r.stream().Run("run", work)
						out.Dispose()
					}
					if err != nil {
						b.Fatal(err)
					}
				}
				if err := d.Synchronize(ctx); err != nil {
					b.Fatal(err)
				}
			}
			run(1)
			b.ReportAllocs()
			b.ResetTimer()
			run(b.N)
			b.ReportMetric(float64(b.Elapsed()/time.Nanosecond)/float64(b.N*steps), "ns/step")
		})
	}
}
