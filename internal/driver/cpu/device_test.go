//go:build !js

package cpu

import (
	"errors"
	"slices"
	"testing"

	"example.com/weft/internal/driver"
)

// These go below the engine, which would clear each buffer, and so make its pages real.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// full returns a device with three buffers of the largest size, the last of them past 2 GiB.
func full(t *testing.T) (d driver.Device, buffers []driver.Buffer) {
	d = must(Open(Options{}))
	t.Cleanup(d.Close)
	for range 3 {
		buffers = append(buffers, must(d.CreateBuffer(limits.MaxBufferSize, driver.Storage, func(error) {})))
	}
	return d, buffers
}

func TestAKernelReachesAllOfTheMemory(t *testing.T) {
	d, buffers := full(t)
	small := must(d.CreateBuffer(4, driver.MapRead, func(error) {}))
	p := must(d.CreatePipeline(driver.PipelineDescriptor{
		Source: `@group(0) @binding(0) var<storage, read_write> y: array<u32>;
			@compute @workgroup_size(1) fn main() { y[arrayLength(&y) - 1] = arrayLength(&y); }`,
		Groups: [][]driver.Slot{{{Kind: driver.ReadWriteSlot}}},
	}, func(error) {}))
	finished := make(chan error, 1)
	err := d.Submit(&driver.Batch{Commands: []driver.Command{
		{Op: driver.SetPipeline, Resource: p},
		{Op: driver.SetBindGroup, Resource: must(d.CreateBindGroup(p, 0, []driver.Entry{{Buffer: buffers[2], Size: limits.MaxBufferSize}}))},
		{Op: driver.Dispatch, Grid: [3]uint32{1, 1, 1}},
		{Op: driver.Copy, From: buffers[2], FromOffset: limits.MaxBufferSize - 4, To: small, Size: 4},
	}}, func(err error) { finished <- err })
	got := make(driver.Bytes, 4)
	if err = errors.Join(err, <-finished, small.Read(got)); err != nil || !slices.Equal(got, driver.Bytes{0, 0, 0, 0x10}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAnAllocationWaitsForReleasesButNotOnItsCaller(t *testing.T) {
	d, buffers := full(t)
	verdicts := make(chan error, 2)
	create := func() error {
		_, err := d.CreateBuffer(limits.MaxBufferSize, driver.Storage, func(err error) { verdicts <- err })
		return err
	}
	if err := create(); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Fatalf("on an idle device: %v", err)
	}
	resume := make(chan struct{})
	d.(*device).queue.add(func() { <-resume })
	buffers[1].Release()
	err := errors.Join(create(), create())
	close(resume)
	if first, second := <-verdicts, <-verdicts; err != nil || first != nil || !errors.Is(second, driver.ErrOutOfMemory) {
		t.Errorf("on a busy device: %v, and later %v and %v", err, first, second)
	}
}
