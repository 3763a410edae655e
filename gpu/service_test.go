package gpu_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/weft/gpu"
)

type counter struct {
	calls int
	total *atomic.Int64
}

func (c *counter) Utilities() *atomic.Int64 { return c.total }

func newCounterService(stage gpu.Stage, inits *atomic.Int32) *gpu.Service[*counter] {
	return &gpu.Service[*counter]{Stage: stage, Init: func(context.Context, *gpu.Device) (*counter, error) {
		inits.Add(1)
		return &counter{total: new(atomic.Int64)}, nil
	}}
}

func TestAServiceIsInitialisedOnceADevice(t *testing.T) {
	var inits atomic.Int32
	service := newCounterService(gpu.Upstream, &inits)
	for _, r := range []rig{open(t), open(t)} {
		var all sync.WaitGroup
		for range 50 {
			all.Go(func() {
				r.ok(service.Call(t.Context(), r.Device, func(_ context.Context, c *counter) error {
					c.calls++
					c.total.Store(int64(c.calls))
					return nil
				}))
			})
		}
		all.Wait()
		if total, err := gpu.UtilitiesOf[*atomic.Int64](t.Context(), r.Device, service); err != nil || total.Load() != 50 {
			t.Errorf("got %v, %v", total, err)
		}
	}
	if inits.Load() != 2 {
		t.Errorf("Init ran %d times", inits.Load())
	}
}

func TestAPanicInAServiceFailsThatCallAlone(t *testing.T) {
	r := open(t)
	ctx, x := t.Context(), alloc[int32](r, 1)
	for _, stage := range []gpu.Stage{gpu.Upstream, gpu.Downstream} {
		service, stream := newCounterService(stage, new(atomic.Int32)), r.NewStream()
		boom := func(context.Context, *counter) error { panic("boom") }
		r.fails(service.Call(ctx, r.Device, boom), gpu.ErrBackend, "boom")
		r.ok(service.Submit(gpu.WithStream(ctx, stream), r.Device, boom))
		r.ok(service.Submit(ctx, r.Device, func(ctx context.Context, _ *counter) error { return gpu.Write(ctx, x, 0, []gpu.Stage{stage + 5}) }))
		r.ok(r.Synchronize(ctx))
		r.fails(stream.Synchronize(ctx), gpu.ErrBackend, "boom")
		holds(r, x, int32(stage+5))
	}
}

func TestAFailedInitFailsEveryCall(t *testing.T) {
	r, broken, inits := open(t), errors.New("broken"), 0
	service := gpu.Service[int]{Init: func(context.Context, *gpu.Device) (int, error) {
		inits++
		return 0, broken
	}}
	for range 2 {
		if err := service.Call(t.Context(), r.Device, nil); !errors.Is(err, broken) || inits != 1 {
			t.Errorf("got %v after %d inits", err, inits)
		}
	}
}

func TestAWaitThatCouldNeverEndIsRefused(t *testing.T) {
	r := open(t)
	x := upload(r, []int32{1})
	readback := func(ctx context.Context, _ *counter) error { return errorOf(gpu.Readback[int32](ctx, x)) }
	up, down := newCounterService(gpu.Upstream, new(atomic.Int32)), newCounterService(gpu.Downstream, new(atomic.Int32))
	r.ok(up.Call(t.Context(), r.Device, readback))
	r.fails(down.Call(t.Context(), r.Device, readback), gpu.ErrArgument, "own stage")
	r.fails(up.Call(t.Context(), r.Device, func(ctx context.Context, _ *counter) error { return up.Call(ctx, r.Device, readback) }), gpu.ErrArgument)
}
