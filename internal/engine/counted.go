package engine

import (
	_ "embed"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/wgsl"
)

//go:embed count_groups.wgsl
var countGroupsSource string

// isCounted reports whether the number of threads or workgroups is on the GPU.
func (g *Grid) isCounted() bool { return g.Counts != nil && g.Kind != Indirect }

func (d *dispatch) checkCounted() error {
	b, k := d.grid.Counts, d.kernel
	if err := d.stream.checkBuffer(d.op, b, driver.Storage); err != nil {
		return err
	}
	switch scalar := b.spec.Type.Scalar; {
	case b.Size() != 4 || scalar != wgsl.U32 && scalar != wgsl.I32:
		return Errorf(Argument, d.op, "a count on the GPU must be one u32 or i32, not %d %s", b.spec.Length, b.spec.Type)
	case d.grid.Kind == Threads && k.Entry().Cooperative:
		return Errorf(Argument, d.op, "kernel '%s' uses barriers or subgroup operations, so its threads must fill whole "+
			"workgroups, which a count on the GPU may not: pass a count of workgroups instead, and check bounds in the kernel", k.label)
	}
	d.buffers = append(d.buffers, b)
	return k.checkRoomForGrid()
}

// planCounted has a kernel work out the grid of l from the count.
func (d *dispatch) planCounted(r *recorder, l *launch) error {
	const planBytes = gridUniformBytes + 16
	plan, err := r.scratch.take(planBytes)
	if err != nil {
		return err
	}
	l.grid, l.counts, l.countsOffset = plan, plan, gridUniformBytes
	size, count := d.kernel.Entry().WorkgroupSize, d.grid.Counts
	uniform := words(size[0], size[1], size[2], r.link.info.Limits.MaxComputeWorkgroupsPerDimension,
		wordOf(count.spec.Type.Scalar == wgsl.I32), wordOf(d.grid.Kind == Threads), 0, 0)
	return r.launcher.launchOwn(plainKernel{"count workgroups", countGroupsSource}, [3]int{1, 1, 1},
		binding{block: count.content.block, size: 4}, binding{block: plan, size: planBytes}, binding{value: uniform, size: len(uniform)})
}
