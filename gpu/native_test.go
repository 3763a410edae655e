//go:build !js

package gpu_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

func TestTheStagesOverlap(t *testing.T) {
	r := open(t)
	ctx, x := t.Context(), alloc[int32](r, 1)
	up, down := newCounterService(gpu.Upstream, new(atomic.Int32)), newCounterService(gpu.Downstream, new(atomic.Int32))
	// Neither call can end unless the other is running.
	meeting := make(chan struct{})
	r.ok(down.Submit(ctx, r.Device, func(context.Context, *counter) error {
		<-meeting
		return nil
	}))
	r.ok(up.Call(ctx, r.Device, func(ctx context.Context, _ *counter) error {
		err := gpu.Write(ctx, x, 0, []int32{3})
		meeting <- struct{}{}
		return err
	}))
	holds[int32](r, x, 3)
}

func TestThePollerPollsOnlyForWaiters(t *testing.T) {
	// The CPU device needs no polls of its own.
	f := &fake.Device{Edit: func(info *driver.Info) { info.PollEvery = max(info.PollEvery, 100) }}
	r := open(t, through(f))
	quiet := func() bool {
		before := f.Counts().Polls
		time.Sleep(20 * time.Millisecond)
		return f.Counts().Polls == before
	}
	x := upload(r, []int32{1})
	if r.Flush(); !quiet() {
		t.Error("it polls although nobody waits")
	}
	f.Stall()
	pending := make(chan error)
	go func() { pending <- errorOf(gpu.Readback[int32](t.Context(), x)) }()
	r.eventually("it polls for a waiter", func() bool { return !quiet() })
	f.Lose()
	r.fails(<-pending, gpu.ErrDeviceLost)
	r.eventually("it stops with the device", quiet)
}

func TestAProducerThatOutrunsTheGPUIsSlowed(t *testing.T) {
	f := &fake.Device{}
	r := open(t, through(f))
	x, resume := alloc[int32](r, 1), f.Stall()
	defer resume()
	for range 100_000 {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		err := r.Clear(ctx, x)
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			return
		}
		r.ok(err)
	}
	t.Error("the queue grew without end")
}

func TestTheLibraryPrintsNothing(t *testing.T) {
	output, err := exec.Command(os.Args[0], "-test.run=^(TestCompileErrors|TestProgramOrder)$").CombinedOutput()
	if err != nil || strings.TrimSpace(string(output)) != "PASS" {
		t.Errorf("got %v and:\n%s", err, output)
	}
}

// Chromium gets this wrong on Vulkan, as wgpu's own compiler does.
func TestAVariableStartsAgainInEachTurn(t *testing.T) {
	r := open(t)
	x := upload(r, []int32{0, 0, 2})
	r.run(r.compile(`@group(0) @binding(0) var<storage, read_write> x: array<i32>;
		@compute @workgroup_size(1) fn main() { for (var i = 0; i < x[2]; i++) { var sum: i32; sum += 3; x[i] = sum; } }`),
		gpu.Args{"x": x}, gpu.Workgroups(1))
	holds[int32](r, x, 3, 3, 2)
}
