//go:build !js

package gpu_test

import (
	"runtime"
	"slices"
	"strings"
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

func TestNoKernelReachesOutsideItsBuffers(t *testing.T) {
	r := open(t, onCPU)
	const length, secret = 64, 0xabcdef
	for _, index := range []string{
		"id.x + far", "id.x * far", "far - id.x", "far", "id.x * id.x * far", "min(id.x, 2) + far", "(id.x + far) / 2", "x[id.x] + far + id.x",
	} {
		k := r.compile(strings.ReplaceAll(`
			@group(0) @binding(0) var<storage, read> x: array<u32>;
			@group(0) @binding(1) var<storage, read_write> y: array<u32>;
			@group(0) @binding(2) var<storage, read_write> quads: array<vec4u>;
			@group(0) @binding(3) var<storage, read_write> counts: array<atomic<u32>>;
			@group(0) @binding(4) var<storage, read_write> seen: atomic<u32>;
			@group(0) @binding(5) var<uniform> far: u32;
			var<workgroup> tile: array<u32, 6>;
			@compute @workgroup_size(6) fn main(@builtin(global_invocation_id) id: vec3u) {
				var own: array<u32, 3>;
				atomicMax(&seen, x[INDEX] | quads[INDEX].z | tile[INDEX] | own[INDEX] | atomicExchange(&counts[INDEX], 1));
				y[INDEX] = 1; quads[INDEX] = vec4u(1); tile[INDEX] = 1; own[INDEX] = 1;
				if (id.x < far) { y[INDEX] = 1; }
			}`, "INDEX", index))
		// A new device lays its buffers out in order, so each lies between two that are all secret.
		filled := slices.Repeat([]uint32{secret}, length)
		seen, neighbours := alloc[uint32](r, 1), []*gpu.Buffer{upload(r, filled)}
		args := gpu.Args{"seen": seen}
		for _, name := range []string{"x", "y", "quads", "counts"} {
			if name == "quads" {
				args[name] = upload(r, make([][4]uint32, length/4))
			} else {
				args[name] = upload(r, make([]uint32, length))
			}
			neighbours = append(neighbours, upload(r, filled))
		}
		for _, far := range []uint32{5, length - 2, length, 1 << 27, 1<<30 - 2, 1 << 31, 1<<32 - 3} {
			args["far"] = far
			r.run(k, args, gpu.Workgroups(3))
		}
		if got := read[uint32](r, seen)[0]; got > 1 {
			t.Errorf("with the index %s, it read %#x", index, got)
		}
		for _, neighbour := range neighbours {
			holds(r, neighbour, filled...)
		}
	}
}
