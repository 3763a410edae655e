package gpu_test

import (
	"testing"

	"example.com/weft/gpu"
	"example.com/weft/internal/driver"
	"example.com/weft/internal/driver/fake"
)

// tallySource counts its threads, those whose built-in values disagree, and notes the last thread and the workgroups.
const tallySource = `
	@group(0) @binding(0) var<storage, read_write> tally: array<atomic<u32>, 4>;
	@compute @workgroup_size(3, 2)
	fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
		@builtin(local_invocation_id) local: vec3u, @builtin(num_workgroups) groups: vec3u) {
		atomicAdd(&tally[0], 1u);
		atomicAdd(&tally[1], u32(any(id != group * vec3u(3, 2, 1) + local) || any(group >= groups) || groups.y * groups.z != 1u));
		atomicMax(&tally[2], id.x);
		atomicMax(&tally[3], groups.x);
	}`

func TestACountOnTheGPU(t *testing.T) {
	// With a low limit, the workgroups fill several layers too.
	for most, counts := range map[int][]uint32{65535: {1, 4, 3*65535 + 1}, 4: {12, 13, 49, 100, 190}} {
		r := open(t, through(&fake.Device{Edit: func(info *driver.Info) { info.Limits.MaxComputeWorkgroupsPerDimension = most }}))
		k, tally := r.compile(tallySource), alloc[uint32](r, 4)
		gives := func(grid gpu.Grid, want ...uint32) {
			t.Helper()
			r.ok(r.Clear(t.Context(), tally))
			r.run(k, gpu.Args{"tally": tally}, grid)
			holds(r, tally, want...)
		}
		for _, n := range counts {
			gives(gpu.ThreadsFrom(upload(r, []uint32{n})), n, 0, n-1, (n+2)/3)
		}
		gives(gpu.WorkgroupsFrom(upload(r, []int32{7})), 42, 0, 20, 7)
		gives(gpu.ThreadsFrom(upload(r, []int32{0})), 0, 0, 0, 0)
		gives(gpu.ThreadsFrom(upload(r, []int32{-1})), 0, 0, 0, 0)
	}
}

func TestACooperativeKernelTakesACountOfWorkgroups(t *testing.T) {
	r := open(t)
	k := r.compile(`@group(0) @binding(0) var<storage, read_write> n: atomic<u32>;
		@compute @workgroup_size(2) fn main() { workgroupBarrier(); atomicAdd(&n, 1u); }`)
	n := upload(r, []uint32{65537})
	args := gpu.Args{"n": n}
	r.fails(r.Dispatch(t.Context(), k, args, gpu.ThreadsFrom(n)), gpu.ErrArgument, "count of workgroups")
	// The count is its value before the dispatch.
	r.run(k, args, gpu.WorkgroupsFrom(n))
	holds[uint32](r, n, 3*65537)
	for _, count := range []any{nil, 3, (*gpu.Buffer)(nil), alloc[float32](r, 1), alloc[uint32](r, 2), alloc[uint8](r, 4)} {
		r.fails(r.Dispatch(t.Context(), k, args, gpu.WorkgroupsFrom(count)), gpu.ErrArgument)
	}
}
