package gpu_test

import (
	"context"
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver/fake"
)

func TestACallThatIsMadeWhileRestoreRunsWinsOverIt(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	ctx, scale := t.Context(), r.compile(scaleSource)
	asked, answer := make(chan struct{}, 16), make(chan struct{})
	// It takes a write and a dispatch to give 2, 4, 6.
	restore := gpu.Restore(func(ctx context.Context, b *gpu.Buffer) error {
		asked <- struct{}{}
		<-answer
		if err := gpu.Write(ctx, b, 0, []float32{1, 2, 3}); err != nil || b.Type().Size == 1 {
			return err
		}
		return r.Dispatch(ctx, scale, gpu.Args{"x": b, "y": b, "params": params{2}}, gpu.Threads(3))
	})
	restorable := func() *gpu.Buffer { return alloc[float32](r, 3, restore) }
	written, patched, scaled, untouched, spoiled := restorable(), restorable(), restorable(), restorable(), restorable()
	bytes, lost := alloc[uint8](r, 3, restore), alloc[float32](r, 1)
	f.Lose()
	recovered := make(chan error)
	go func() { recovered <- r.Recover(ctx, through(&fake.Device{})) }()
	<-asked

	r.ok(gpu.Write(ctx, written, 0, []float32{7, 8, 9}))
	r.ok(r.CopyRange(ctx, written, 0, patched, 1, 1))
	r.ok(gpu.Write(ctx, bytes, 1, []uint8{9}))
	r.ok(r.Copy(ctx, lost, spoiled))
	run := func(y *gpu.Buffer) error {
		return r.Dispatch(ctx, scale, gpu.Args{"x": written, "y": y, "params": params{10}}, gpu.Threads(1))
	}
	r.fails(run(untouched), gpu.ErrDeviceLost, "still being restored")
	r.ok(r.Clear(ctx, scaled))
	r.ok(run(scaled))
	r.fails(errorOf(gpu.Readback[float32](ctx, patched)), gpu.ErrDeviceLost)
	close(answer)
	r.ok(<-recovered)

	holds[float32](r, written, 7, 8, 9)
	holds[float32](r, patched, 2, 7, 6)
	holds[uint8](r, bytes, 1, 9, 3)
	holds[float32](r, scaled, 70, 0, 0)
	holds[float32](r, untouched, 2, 4, 6)
	r.fails(errorOf(gpu.Readback[float32](ctx, spoiled)), gpu.ErrDeviceLost, "contents were lost")
	r.ok(run(untouched))
	if stats := r.stats(); stats.LiveBuffers != 7 || stats.LiveBytes != 5*12+3+4 {
		t.Errorf("got %+v", stats)
	}
}

func TestRestoringNeedsNoMoreMemory(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f), gpu.MemoryLimit(8))
	b := alloc[int32](r, 2, gpu.Restore(func(ctx context.Context, b *gpu.Buffer) error { return gpu.Write(ctx, b, 0, []int32{3, 4}) }))
	f.Lose()
	r.ok(r.Recover(t.Context(), through(&fake.Device{})))
	holds[int32](r, b, 3, 4)
}
