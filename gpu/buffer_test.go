package gpu_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/gpu/wgsl"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

func TestBuffersDescribeThemselves(t *testing.T) {
	r := open(t)
	b := upload(r, []gpu.Mat3{{}, {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}}, gpu.Label("turns"), gpu.Uniform)
	if b.Len() != 2 || b.Size() != 96 || b.Type().Name != "mat3x3f" || b.Kind() != gpu.Uniform || b.Label() != "turns" || b.Device() != r.Device {
		t.Errorf("got %d %d %s %s %s", b.Len(), b.Size(), b.Type(), b.Kind(), b.Label())
	}
	holds(r, b, gpu.Mat3{}, gpu.Mat3{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}})
}

func TestConversions(t *testing.T) {
	r := open(t)
	r.fails(errorOf(gpu.Upload(t.Context(), r.Device, []float64{1})), gpu.ErrArgument, "OfType")
	holds(r, upload(r, []float64{0.5}, gpu.OfType(wgsl.F32.Type())), float32(0.5))
	holds(r, upload(r, []float32{1.5, -2, 3}, gpu.OfType(wgsl.F16.Type())), 1.5, -2, 3)
	r.fails(errorOf(gpu.Upload(t.Context(), r.Device, []int{-1}, gpu.OfType(wgsl.U32.Type()))), gpu.ErrArgument, "cannot hold")
	r.fails(errorOf(gpu.Readback[int32](t.Context(), alloc[float32](r, 1))), gpu.ErrArgument)
}

func TestSizesThatAreNoMultipleOfFour(t *testing.T) {
	r := open(t)
	b := upload(r, []uint16{1, 2, 3})
	r.ok(gpu.Write(t.Context(), b, 1, []uint16{9}))
	holds[uint16](r, b, 1, 9, 3)
	r.ok(r.CopyRange(t.Context(), b, 0, b, 1, 2))
	holds[uint16](r, b, 1, 1, 9)
	middle := make([]uint16, 2)
	if r.ok(gpu.ReadbackInto(t.Context(), b, 1, middle)); !slices.Equal(middle, []uint16{1, 9}) {
		t.Errorf("got %v", middle)
	}
	holds[uint8](r, upload(r, []uint8{}))
	r.fails(gpu.Write(t.Context(), b, 3, []uint16{9}), gpu.ErrArgument, "length is 3")
	r.fails(r.CopyRange(t.Context(), b, 0, b, 0, -1), gpu.ErrArgument)
	r.fails(r.Copy(t.Context(), b, alloc[float32](r, 3)), gpu.ErrArgument, "does not convert")
}

// The first upload is long enough for large chunks, and ends in small ones.
func TestBulkDataAcrossChunks(t *testing.T) {
	r := open(t)
	data := make([]uint8, 19<<20+3)
	for i := range data {
		data[i] = uint8(i + i>>11)
	}
	b := upload(r, data)
	patch := slices.Clone(data[7 : 5<<20])
	for _, offset := range []int{4096, 1<<20 + 1} {
		r.ok(gpu.Write(t.Context(), b, offset, patch))
		copy(data[offset:], patch)
	}
	if !slices.Equal(read[uint8](r, b), data) {
		t.Error("the data changed")
	}
}

func TestPooledMemoryComesBackClear(t *testing.T) {
	r := open(t)
	r.ok(upload(r, slices.Repeat([]int32{7}, 1000)).Close())
	if stats := r.stats(); stats.LiveBytes != 0 || stats.PooledBytes != 4096 {
		t.Fatalf("got %+v", stats)
	}
	b := alloc[int32](r, 990)
	if stats := r.stats(); stats.LiveBytes != 3960 || stats.LiveBuffers != 1 || stats.PooledBytes != 0 {
		t.Fatalf("got %+v", stats)
	}
	holds(r, b, make([]int32, 990)...)
}

func TestRunningOutOfMemoryEmptiesThePoolFirst(t *testing.T) {
	const mebi = 1 << 20
	for name, option := range map[string]func() gpu.Option{
		"limit":     func() gpu.Option { return gpu.MemoryLimit(20 * mebi) },
		"real":      func() gpu.Option { return through(&fake.Device{Memory: 21 * mebi}) },
		"real late": func() gpu.Option { return through(&fake.Device{Memory: 21 * mebi, Mode: fake.Late}) },
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, option())
			small := upload(r, []uint8{1}, gpu.Label("small"))
			r.ok(alloc[uint8](r, 12*mebi).Close())
			big := alloc[uint8](r, 16*mebi, gpu.Label("big"))
			r.fails(errorOf(gpu.Alloc[uint8](t.Context(), r.Device, 8*mebi)), gpu.ErrOutOfMemory, "big: 16777216 bytes\n  small: 1 bytes")
			r.fails(errorOf(gpu.Upload(t.Context(), r.Device, make([]uint8, 8*mebi))), gpu.ErrOutOfMemory, "big")
			if stats := r.stats(); stats.LiveBytes != 16*mebi+1 || stats.PooledBytes != 0 {
				t.Errorf("got %+v", stats)
			}
			r.ok(big.Close())
			holds[uint8](r, small, 1)
		})
	}
}

func TestDroppedBuffersAreFreed(t *testing.T) {
	r := open(t)
	for range 10 {
		alloc[float32](r, 100)
	}
	r.eventually("all buffers are freed", func() bool {
		runtime.GC()
		return r.stats().LiveBuffers == 0
	})
}

func TestConcurrentUse(t *testing.T) {
	r := open(t)
	scale := r.compile(scaleSource)
	var all sync.WaitGroup
	for i := range 100 {
		all.Go(func() {
			ctx := gpu.WithStream(t.Context(), r.NewStream())
			x, err := gpu.Upload(ctx, r.Device, []float32{float32(i)})
			err = errors.Join(err, r.Dispatch(ctx, scale, gpu.Args{"x": x, "y": x, "params": params{3}}, gpu.Threads(1)))
			// Pending waits must survive a collection.
			if i%10 == 0 {
				runtime.GC()
			}
			got, readErr := gpu.Readback[float32](ctx, x)
			if err = errors.Join(err, readErr, x.Close()); err != nil || got[0] != float32(3*i) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
	all.Wait()
}

func TestCancellingEndsTheWaitAndNotTheWork(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	x := upload(r, []float32{1})
	resume := f.Stall()
	ctx, cancel := context.WithCancel(t.Context())
	r.ok(gpu.Write(ctx, x, 0, []float32{2}))
	into, before := []float32{7}, r.stats().Submits
	go func() {
		r.eventually("the readback is submitted", func() bool { return r.stats().Submits > before })
		cancel()
	}()
	if err := gpu.ReadbackInto(ctx, x, 0, into); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	resume()
	if holds[float32](r, x, 2); into[0] != 7 {
		t.Error("the abandoned readback wrote its destination")
	}
}

func TestAReadbackTakesOneSubmitHoweverFullItsBatch(t *testing.T) {
	r := open(t, through(&fake.Device{Edit: func(info *driver.Info) { info.BatchDelay = time.Hour }}))
	from, to := upload(r, []float32{1}), upload(r, []float32{2})
	for copies := range 32 {
		r.ok(r.Synchronize(t.Context()))
		before := r.stats().Submits
		for range copies {
			r.ok(r.Copy(t.Context(), from, to))
		}
		r.ok(gpu.ReadbackInto(t.Context(), to, 0, make([]float32, 1)))
		if submits := r.stats().Submits - before; submits != 1 {
			t.Errorf("%d copies and a readback took %d submits", copies, submits)
		}
	}
}
