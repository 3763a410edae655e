package gpu_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

func TestChoosingAnAdapter(t *testing.T) {
	adapters, err := gpu.Adapters(t.Context())
	if err != nil || !gpu.Available(t.Context()) {
		t.Fatal("no adapter: ", err)
	}
	if got := open(t).ID(); got != adapters[0].ID {
		t.Errorf("the default is %s, want %s", got, adapters[0].ID)
	}
	last := adapters[len(adapters)-1]
	r := open(t, last.ID.Choice())
	if info := r.Info(); info.ID != last.ID || info.Limits.MaxBufferSize != last.Limits.MaxBufferSize {
		t.Errorf("opened %+v, want %+v", info, last)
	}
	r.fails(errorOf(gpu.Open(t.Context(), gpu.DiscreteGPU(99))), gpu.ErrUnavailable, "discrete:99", last.ID.String())
}

func TestDeviceIDs(t *testing.T) {
	ids := []gpu.DeviceID{{Type: gpu.Discrete}, {Type: gpu.Discrete, Index: 1}, {Type: gpu.Integrated}, {Type: gpu.Software}}
	if !slices.IsSortedFunc(ids, gpu.DeviceID.Compare) || ids[1].Compare(ids[0]) <= 0 || ids[2].String() != "integrated:0" {
		t.Errorf("got %v", ids)
	}
	if id, ok := gpu.DiscreteGPU(1).ID(); !ok || id != ids[1] || id.Choice() != gpu.DiscreteGPU(1) {
		t.Errorf("got %v, %v", id, ok)
	}
	if _, ok := (gpu.Choice{}).ID(); ok {
		t.Error("the default choice has an ID")
	}
}

func TestAPanicAtStartUpIsAnError(t *testing.T) {
	_, err := gpu.Open(t.Context(), gpu.Through(func(d driver.Device) (driver.Device, error) {
		d.Close()
		panic("no driver")
	}))
	rig{T: t}.fails(err, gpu.ErrBackend, "open", "no driver")
}

func TestStreams(t *testing.T) {
	r := open(t)
	ctx, a, b := t.Context(), r.NewStream(), r.NewStream()
	onA, onB := gpu.WithStream(ctx, a), gpu.WithStream(ctx, b)
	if r.CurrentStream(ctx).ID() != 0 || a.ID() == 0 || b.ID() <= a.ID() || r.CurrentStream(onA) != a || a.ID().String() != "stream 1" {
		t.Errorf("got %s and %s", a.ID(), b.ID())
	}
	if other := open(t); other.CurrentStream(onA).ID() != 0 {
		t.Error("another device took this one's stream")
	}
	x := alloc[int32](r, 1)
	r.ok(gpu.Write(onA, x, 0, []int32{4}))
	if got, err := gpu.Readback[int32](onB, x); err != nil || got[0] != 4 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAFailureMarksWhatItWasToWrite(t *testing.T) {
	f := &fake.Device{Mode: fake.Late}
	r := open(t, through(f))
	ctx, stream := t.Context(), r.NewStream()
	scale, x, y, z := r.compile(scaleSource), upload(r, []float32{1, 2}), alloc[float32](r, 2), alloc[float32](r, 2)
	r.ok(r.Synchronize(ctx))

	// The later work is submitted before the failure is known.
	resume := f.Stall()
	f.FailNext()
	r.ok(r.Copy(gpu.WithStream(ctx, stream), x, y))
	r.Flush()
	r.run(scale, gpu.Args{"x": y, "y": z, "params": params{2}}, gpu.Threads(2))
	r.ok(gpu.Write(ctx, y, 0, []float32{5}))
	r.Flush()
	resume()

	for _, b := range []*gpu.Buffer{y, z} {
		if _, err := gpu.Readback[float32](ctx, b); !errors.Is(err, fake.ErrInjected) {
			t.Fatalf("got %v", err)
		}
	}
	holds[float32](r, x, 1, 2)
	r.ok(r.Synchronize(ctx))
	r.fails(stream.Synchronize(ctx), gpu.ErrBackend, "copy", "injected")
	r.ok(stream.Synchronize(ctx))
	r.ok(errors.Join(r.Copy(ctx, x, y), r.Clear(ctx, z)))
	holds[float32](r, y, 1, 2)
	holds[float32](r, z, 0, 0)
}

func TestLossAndRecovery(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	ctx, scale, plain := t.Context(), r.compile(scaleSource), upload(r, []float32{1, 2})
	restored := alloc[float32](r, 2, gpu.Restore(func(ctx context.Context, b *gpu.Buffer) error {
		return gpu.Write(ctx, b, 0, []float32{3, 4})
	}))
	r.ok(r.Recover(ctx))
	holds[float32](r, restored, 0, 0)

	f.Stall()
	pending, before := make(chan error), r.stats().Submits
	go func() { pending <- errorOf(gpu.Readback[float32](ctx, plain)) }()
	r.eventually("the readback is submitted", func() bool { return r.stats().Submits > before })
	f.Lose()
	r.fails(<-pending, gpu.ErrDeviceLost)
	<-r.Lost()
	r.fails(r.Err(), gpu.ErrDeviceLost)
	r.fails(r.Clear(ctx, plain), gpu.ErrDeviceLost, "recover")

	r.ok(r.Recover(ctx, through(&fake.Device{})))
	r.fails(errorOf(gpu.Readback[float32](ctx, plain)), gpu.ErrDeviceLost, "contents were lost")
	r.ok(r.Clear(ctx, plain))
	r.run(scale, gpu.Args{"x": restored, "y": plain, "params": params{2}}, gpu.Threads(2))
	holds[float32](r, plain, 6, 8)
	if counts := f.Counts(); counts.Resources != 0 || !counts.Closed || r.stats().LiveBytes != 16 {
		t.Errorf("the lost device kept %+v", counts)
	}
}

func TestCloseLetsWaitersFinish(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	x := upload(r, []int32{8})
	r.ok(r.Synchronize(t.Context()))
	resume, before := f.Stall(), r.stats().Submits
	pending := make(chan []int32)
	go func() {
		data, _ := gpu.Readback[int32](t.Context(), x)
		pending <- data
	}()
	r.eventually("the readback is submitted", func() bool { return r.stats().Submits > before })
	go func() {
		r.eventually("calls are refused", func() bool { return r.Err() != nil })
		resume()
	}()
	r.ok(r.Close())
	if got := <-pending; !slices.Equal(got, []int32{8}) {
		t.Errorf("got %v", got)
	}
	r.fails(r.Clear(t.Context(), x), gpu.ErrDisposed)
	r.fails(r.Recover(t.Context()), gpu.ErrDisposed)
}

func TestWorkThatNobodyReadsIsSubmitted(t *testing.T) {
	r := open(t)
	x := alloc[int32](r, 1)
	r.ok(r.Synchronize(t.Context()))
	before := r.stats().Submits
	r.ok(r.Clear(t.Context(), x))
	r.eventually("the clear is submitted", func() bool { return r.stats().Submits > before })
}
