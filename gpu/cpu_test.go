//go:build !js

package gpu_test

import (
	"runtime"
	"testing"

	"example.com/weft/gpu"
)

func TestChoosingTheCPU(t *testing.T) {
	id := gpu.DeviceID{Type: gpu.CPU}
	for _, option := range []gpu.Option{gpu.OnCPU(), id.Choice()} {
		if info := open(t, option).Info(); info.ID != id || info.Backend != "cpu" {
			t.Errorf("opened %+v", info)
		}
	}
	r := open(t, gpu.OrCPU())
	if want := open(t).ID(); r.ID() != want {
		t.Errorf("OrCPU opened %s, although there is %s", r.ID(), want)
	}
	r.fails(errorOf(gpu.Open(t.Context(), gpu.OnCPU(), gpu.DiscreteGPU(0))), gpu.ErrUnavailable, "cpu:0")
	r.fails(errorOf(gpu.Open(t.Context(), gpu.CPUThreads(-1))), gpu.ErrArgument, "CPUThreads")
}

func TestTheEnvironmentTurnsChecksOn(t *testing.T) {
	t.Setenv("WEFT_CHECK", "1")
	r := open(t)
	r.run(r.compile(scaleSource), gpu.Args{"x": []float32{1}, "y": alloc[float32](r, 2), "params": params{2}}, gpu.Threads(2))
	r.fails(r.Synchronize(t.Context()), gpu.ErrCheck, "reads x[1]")
}

// onCPU is a choice, which WEFT_CHECK leaves alone.
var onCPU = gpu.DeviceID{Type: gpu.CPU}.Choice()

func TestEveryWorkgroupRunsOnceOnAnyNumberOfThreads(t *testing.T) {
	for _, threads := range []int{1, 2, 5} {
		r := open(t, onCPU, gpu.CPUThreads(threads))
		k := r.compile(`@group(0) @binding(0) var<storage, read_write> y: array<u32>;
			@group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
			var<workgroup> tile: array<u32, 8>;
			@compute @workgroup_size(8)
			fn main(@builtin(workgroup_id) g: vec3u, @builtin(num_workgroups) n: vec3u, @builtin(local_invocation_index) i: u32) {
				let at = 8 * (g.x + n.x * (g.y + n.y * g.z)) + i;
				tile[i] = at;
				workgroupBarrier();
				y[at] += tile[7 - i];
				atomicAdd(&total, 1u);
			}`)
		for _, grid := range [][]int{{1, 1, 1}, {3, 1, 1}, {41, 23, 7}, {70_001, 1, 1}} {
			length := 8 * grid[0] * grid[1] * grid[2]
			y, total := alloc[uint32](r, length), alloc[uint32](r, 1)
			for range 3 {
				r.run(k, gpu.Args{"y": y, "total": total}, gpu.Workgroups(grid...))
			}
			holds(r, total, uint32(3*length))
			for i, got := range read[uint32](r, y) {
				if got != uint32(3*(i^7)) {
					t.Fatalf("on %d threads, [%d] of the grid %v is %d", threads, i, grid, got)
				}
			}
		}
	}
}

func TestCloseEndsAnEndlessKernel(t *testing.T) {
	t.Parallel()
	r := open(t, onCPU, gpu.CPUThreads(1))
	k := r.compile(`@group(0) @binding(0) var<storage, read_write> y: u32; @compute @workgroup_size(1) fn main() { while (y == 0) {} }`)
	y := alloc[uint32](r, 1)
	r.ok(r.Synchronize(t.Context()))
	r.run(k, gpu.Args{"y": y}, gpu.Workgroups(4))
	pending := make(chan error)
	before := r.stats().Submits
	go func() { pending <- errorOf(gpu.Readback[uint32](t.Context(), y)) }()
	r.eventually("it is submitted", func() bool { return r.stats().Submits > before })
	// The collector has to stop every thread, also the kernel's.
	runtime.GC()
	r.ok(r.Close())
	r.fails(<-pending, gpu.ErrDisposed)
}
