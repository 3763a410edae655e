//go:build cgo

package native

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cogentcore/webgpu/wgpu"

	"example.com/weft/internal/driver"
)

type submission struct {
	signals []signal
	done    func(error)
}

func (d *device) Submit(batch *driver.Batch, done func(error)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := validate(batch); err != nil {
		return err
	}
	if len(batch.RingData) > 0 {
		if err := d.queue.WriteBuffer(handleOf(batch.Ring), 0, batch.RingData); err != nil {
			return classify(err)
		}
	}
	if err := d.run(func(encoder *wgpu.CommandEncoder) error { return encode(encoder, batch) }); err != nil {
		return err
	}
	s := submission{signals: []signal{awaitQueue(d.queue)}, done: done}
	for _, mapping := range batch.Maps {
		s.signals = append(s.signals, mapForReading(mapping.Buffer.(*buffer).handle, mapping.Size))
	}
	d.inFlight = append(d.inFlight, s)
	d.reap()
	return nil
}

// run submits what record encodes, unless that is invalid: submitting it would abort the process.
func (d *device) run(record func(*wgpu.CommandEncoder) error) error {
	encoder, err := d.handle.CreateCommandEncoder(nil)
	if err != nil {
		return classify(err)
	}
	defer encoder.Release()
	if err := record(encoder); err != nil {
		return classify(err)
	}
	commands, err := encoder.Finish(nil)
	if err != nil {
		return classify(err)
	}
	defer commands.Release()
	if !d.lost.pending() {
		return driver.ErrLost
	}
	d.queue.Submit(commands)
	return nil
}

// reap reports the submissions that have finished.
func (d *device) reap() {
	for len(d.inFlight) > 0 && !slices.ContainsFunc(d.inFlight[0].signals, signal.pending) {
		var err error
		for _, s := range d.inFlight[0].signals {
			if !s.succeeded() {
				err = errors.New("the GPU did not finish the work, or could not map its result")
			}
			s.free()
		}
		d.inFlight[0].done(err)
		d.inFlight = d.inFlight[1:]
	}
}

func validate(batch *driver.Batch) (err error) {
	for _, c := range batch.Commands {
		from, _ := c.From.(*buffer)
		to, _ := c.To.(*buffer)
		switch c.Op {
		case driver.Copy:
			err = cmp.Or(err, from.check(c.FromOffset, c.Size, driver.CopyFrom), to.check(c.ToOffset, c.Size, driver.CopyTo))
		case driver.Clear:
			err = cmp.Or(err, to.check(c.ToOffset, c.Size, driver.CopyTo))
		case driver.DispatchIndirect:
			err = cmp.Or(err, from.check(c.FromOffset, 12, driver.Indirect))
		}
	}
	for _, mapping := range batch.Maps {
		err = cmp.Or(err, mapping.Buffer.(*buffer).check(0, mapping.Size, driver.MapRead))
	}
	return err
}

func handleOf(b driver.Buffer) *wgpu.Buffer { return b.(*buffer).handle }

func encode(encoder *wgpu.CommandEncoder, batch *driver.Batch) (err error) {
	for commands := batch.Commands; len(commands) > 0 && err == nil; {
		first, rest := &commands[0], commands[1:]
		n := slices.IndexFunc(rest, func(c driver.Command) bool { return !c.Op.InPass() })
		if n < 0 {
			n = len(rest)
		}
		switch {
		case first.Op == driver.StartTimer:
			pass := beginTimedPass(encoder, first.Resource.(*timestamps).handle, first.Index)
			err, commands = encodePass(pass, rest[:n], batch.Offsets), rest[n:]
		case first.Op.InPass():
			err, commands = encodePass(encoder.BeginComputePass(nil), commands[:1+n], batch.Offsets), rest[n:]
		default:
			err, commands = encodeOne(encoder, first), rest
		}
	}
	return err
}

func encodePass(pass *wgpu.ComputePassEncoder, commands []driver.Command, offsets []uint32) error {
	defer pass.Release()
	for _, c := range commands {
		switch c.Op {
		case driver.SetPipeline:
			pass.SetPipeline(c.Resource.(*pipeline).handle)
		case driver.SetBindGroup:
			pass.SetBindGroup(c.Index, c.Resource.(*resource[*wgpu.BindGroup]).handle, offsets[c.FromOffset:][:c.Size])
		case driver.Dispatch:
			pass.DispatchWorkgroups(c.Grid[0], c.Grid[1], c.Grid[2])
		case driver.DispatchIndirect:
			pass.DispatchWorkgroupsIndirect(handleOf(c.From), uint64(c.FromOffset))
		}
	}
	return pass.End()
}

func encodeOne(encoder *wgpu.CommandEncoder, c *driver.Command) error {
	switch c.Op {
	case driver.Copy:
		return encoder.CopyBufferToBuffer(handleOf(c.From), uint64(c.FromOffset), handleOf(c.To), uint64(c.ToOffset), uint64(c.Size))
	case driver.Clear:
		return encoder.ClearBuffer(handleOf(c.To), uint64(c.ToOffset), uint64(c.Size))
	case driver.StopTimer:
		return nil // the end of the pass took the timestamp
	case driver.ResolveTimers:
		return encoder.ResolveQuerySet(c.Resource.(*timestamps).handle, 0, uint32(c.Size), handleOf(c.To), 0)
	}
	return errors.ErrUnsupported
}
