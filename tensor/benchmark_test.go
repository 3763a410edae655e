package tensor_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/internal/engine"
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

// The encoder is small, so that its time goes on the CPU, where the stages are.
const (
	encoderBlocks, encoderHeads, encoderWidth = 4, 4, 64
	// Requests take turns among this many shapes, whose plans are more than the cache holds.
	batchSizes, sequenceLengths = 16, 16
	requestsInARound            = 16
)

type encoderBlock struct{ query, key, value, out, up, down *T }

func (w encoderBlock) apply(x *T) *T {
	shape := x.Shape()
	normal := x.LayerNorm(1e-5)
	heads := func(weights *T) *T {
		return normal.Matmul(weights).Reshape(shape[0], shape[1], encoderHeads, -1).Transpose(0, 2, 1, 3)
	}
	scores := heads(w.query).Matmul(heads(w.key).Transpose(0, 1, 3, 2)).Div(math.Sqrt(encoderWidth / encoderHeads))
	attended := scores.Softmax().Matmul(heads(w.value)).Transpose(0, 2, 1, 3).Reshape(shape...)
	x = x.Add(attended.Matmul(w.out))
	return x.Add(x.LayerNorm(1e-5).Matmul(w.up).Gelu().Matmul(w.down))
}

// encoder is a transformer that serves requests of many shapes.
type encoder struct {
	device *gpu.Device
	blocks []encoderBlock
	served int
}

func newEncoder(b *testing.B) *encoder {
	d, err := gpu.Open(b.Context(), gpu.NoAutotune())
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = d.Close() })
	var all []*T
	weights := func(rows, columns int) *T {
		all = append(all, tensor.Normal(d, uint32(len(all)), rows, columns).Div(math.Sqrt(float64(rows))))
		return all[len(all)-1]
	}
	e := &encoder{device: d}
	for range encoderBlocks {
		const n = encoderWidth
		e.blocks = append(e.blocks, encoderBlock{
			query: weights(n, n), key: weights(n, n), value: weights(n, n), out: weights(n, n), up: weights(n, 4*n), down: weights(4*n, n),
		})
	}
	if err := tensor.Evaluate(b.Context(), all...); err != nil {
		b.Fatal(err)
	}
	return e
}

// serve queues one request, which has the next of so many shapes.
func (e *encoder) serve(b *testing.B, shapes int) {
	e.served++
	shape := e.served % shapes
	batch, length := 2+shape%batchSizes, 17+shape/batchSizes
	var scope tensor.Scope
	x := scope.Adopt(tensor.Normal(e.device, uint32(e.served), batch, length, encoderWidth))
	for _, block := range e.blocks {
		x = block.apply(x)
	}
	embedding := x.Mean(1).Keep()
	if err := errors.Join(scope.Close(), tensor.Evaluate(b.Context(), embedding), embedding.Close()); err != nil {
		b.Fatal(err)
	}
}

// awaitUpstream waits until every request so far has its plan. It does not wait for the GPU.
func (e *encoder) awaitUpstream() {
	reached := make(chan struct{})
	(*engine.Device)(e.device).Post(engine.Upstream, "benchmark", func() error { return nil }, func(error) { close(reached) })
	<-reached
}

// round queues some requests, and waits for their results. It returns how long the queueing took.
func (e *encoder) round(b *testing.B, shapes int, serial bool) time.Duration {
	start := time.Now()
	for range requestsInARound {
		e.serve(b, shapes)
		if serial {
			e.awaitUpstream()
		}
	}
	queueing := time.Since(start)
	if err := e.device.Synchronize(b.Context()); err != nil {
		b.Fatal(err)
	}
	return queueing
}

// BenchmarkStages measures, for each request to a transformer, how long its caller is held up and how
// long it takes in all. A serial caller waits for each request's plans, as if it had made them itself.
// Shaders are compiled beforehand, so a new shape costs scheduling and code generation alone.
func BenchmarkStages(b *testing.B) {
	const allShapes = batchSizes * sequenceLengths
	e := newEncoder(b)
	for range allShapes / requestsInARound {
		e.round(b, allShapes, false)
	}
	for _, c := range []struct {
		name   string
		shapes int
		serial bool
	}{
		{name: "new-shapes/overlapped", shapes: allShapes},
		{name: "new-shapes/serial", shapes: allShapes, serial: true},
		{name: "one-shape/overlapped", shapes: 1},
		{name: "one-shape/serial", shapes: 1, serial: true},
	} {
		b.Run(c.name, func(b *testing.B) {
			e.round(b, c.shapes, c.serial)
			planned, queueing := tensor.RuntimeOf(e.device).Planned(), time.Duration(0)
			for b.Loop() {
				queueing += e.round(b, c.shapes, c.serial)
			}
			requests := float64(b.N * requestsInARound)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(queueing.Microseconds())/requests, "caller-µs/request")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/requests, "total-µs/request")
			b.ReportMetric(float64(tensor.RuntimeOf(e.device).Planned()-planned)/requests, "plans/request")
		})
	}
}
