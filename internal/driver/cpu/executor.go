package cpu

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"example.com/weft/internal/driver"
	"example.com/weft/internal/shader/simd"
)

// executor carries out batches.
type executor struct {
	device *device
	// failedWrite is for the next batch to report.
	failedWrite error
	// workspace holds a dispatch's parameters, and then each thread's scratch space.
	workspace span

	// The batch that is running, with what it has set and how many dispatches it has made.
	batch      *driver.Batch
	pipeline   *pipeline
	groups     [4]boundGroup
	dispatches int

	// Reused by each dispatch.
	dispatch   simd.Dispatch
	parameters []byte
}

type boundGroup struct {
	*bindGroup
	offsets []uint32
}

func (e *executor) execute(batch *driver.Batch) (err error) {
	defer catch(&err)
	e.batch, e.dispatches = batch, 0
	err, e.failedWrite = e.failedWrite, nil
	if err == nil && len(batch.RingData) > 0 {
		err = batch.Ring.(*buffer).write(0, batch.RingData)
	}
	for i := 0; i < len(batch.Commands) && err == nil; i++ {
		if e.device.closed.Load() {
			return errClosed
		}
		err = e.obey(&batch.Commands[i])
	}
	e.batch, e.pipeline = nil, nil
	return err
}

func (e *executor) obey(c *driver.Command) error {
	m := e.device.machine
	switch c.Op {
	case driver.SetPipeline:
		e.pipeline = c.Resource.(*pipeline)
		<-e.pipeline.compiled
		return e.pipeline.err
	case driver.SetBindGroup:
		e.groups[c.Index] = boundGroup{c.Resource.(*bindGroup), e.batch.Offsets[c.FromOffset:][:c.Size]}
		return nil
	case driver.Dispatch:
		return e.run(c.Grid)
	case driver.DispatchIndirect:
		return e.runIndirect(c.From.(*buffer), c.FromOffset)
	case driver.Copy:
		from, fromErr := c.From.(*buffer).locate(c.FromOffset, c.Size)
		to, toErr := c.To.(*buffer).locate(c.ToOffset, c.Size)
		if fromErr == nil && toErr == nil {
			m.copy(to, from, c.Size)
		}
		return cmp.Or(fromErr, toErr)
	case driver.Clear:
		to, err := c.To.(*buffer).locate(c.ToOffset, c.Size)
		if err == nil {
			m.clear(to, c.Size)
		}
		return err
	case driver.StartTimer:
		c.Resource.(*timestamps).times[c.Index] = uint64(time.Since(e.device.opened))
		return nil
	case driver.StopTimer:
		c.Resource.(*timestamps).times[c.Index+1] = uint64(time.Since(e.device.opened))
		return nil
	case driver.ResolveTimers:
		var data driver.Bytes
		for _, nanoseconds := range c.Resource.(*timestamps).times[:c.Size] {
			data = binary.LittleEndian.AppendUint64(data, nanoseconds)
		}
		return c.To.(*buffer).write(0, data)
	}
	return fmt.Errorf("the CPU device has no command %d", int(c.Op))
}

func (e *executor) runIndirect(counts *buffer, offset int) error {
	data := make(driver.Bytes, 12)
	address, err := counts.locate(offset, len(data))
	if err == nil {
		err = e.device.machine.read(address, data)
	}
	if err != nil {
		return err
	}
	var grid [3]uint32
	for axis := range grid {
		grid[axis] = binary.LittleEndian.Uint32(data[4*axis:])
	}
	// WebGPU skips a grid that passes the limit.
	if int(max(grid[0], grid[1], grid[2])) > limits.MaxComputeWorkgroupsPerDimension {
		grid = [3]uint32{}
	}
	return e.run(grid)
}

func (e *executor) run(grid [3]uint32) error {
	e.dispatches++
	groups := float64(grid[0]) * float64(grid[1]) * float64(grid[2])
	if groups == 0 {
		return nil
	}
	if groups > math.MaxUint32 {
		return fmt.Errorf("a grid of %d by %d by %d has more workgroups than the CPU device runs at once", grid[0], grid[1], grid[2])
	}
	e.dispatch = simd.Dispatch{Grid: grid, Buffers: e.dispatch.Buffers[:0]}
	if err := e.bind(); err != nil {
		return err
	}
	if e.device.options.Check {
		return e.launchChecked(int(groups))
	}
	return e.launch(int(groups))
}

// bind finds the buffer of each of the kernel's bindings.
func (e *executor) bind() error {
	for i, binding := range e.pipeline.kernel.Bindings {
		group := &e.groups[binding.Group]
		entry, offset := &group.entries[e.pipeline.entries[i]], 0
		if entry.dynamic >= 0 {
			offset = int(group.offsets[entry.dynamic])
		}
		address, err := entry.buffer.locate(offset, entry.size)
		if err != nil {
			return err
		}
		if entry.size < binding.MinimumSize {
			return fmt.Errorf("binding %d of group %d has %d bytes, and the kernel needs %d",
				binding.Index, binding.Group, entry.size, binding.MinimumSize)
		}
		e.dispatch.Buffers = append(e.dispatch.Buffers, simd.Bound{Address: uint32(address), Size: uint32(entry.size), Padding: uint32(entry.padding)})
	}
	return nil
}

func (e *executor) launch(groups int) error {
	p, m := e.pipeline, e.device.machine
	w := work{groups: groups, scratchSize: aligned(p.kernel.ScratchSize)}
	w.threads, w.chunk = p.pace.share(groups, e.device.info.Threads)
	e.parameters = p.kernel.Parameters(e.parameters[:0], &e.dispatch)
	if err := e.reserve(aligned(len(e.parameters)) + w.threads*w.scratchSize); err != nil {
		return err
	}
	w.parameters, w.scratch = e.workspace.address, e.workspace.address+aligned(len(e.parameters))
	if err := m.write(w.parameters, driver.Bytes(e.parameters)); err != nil {
		return err
	}
	if groups == 1 {
		return m.runAlone(p.code, &w)
	}
	var busy time.Duration
	var err error
	if w.threads == 1 {
		start := time.Now()
		err = m.runAlone(p.code, &w)
		busy = time.Since(start)
	} else {
		busy, err = m.runTogether(p.code, &w)
	}
	p.pace.note(groups, busy)
	return err
}

// reserve makes the workspace at least so large.
func (e *executor) reserve(size int) (err error) {
	if size <= e.workspace.size {
		return nil
	}
	if e.workspace.size > 0 {
		e.device.heap.free(e.workspace.address, e.workspace.size)
		e.workspace = span{}
	}
	if e.workspace.address, err = e.device.heap.allocate(size); err == nil {
		e.workspace.size = size
	}
	return err
}
