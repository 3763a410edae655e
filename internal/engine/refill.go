package engine

import (
	"cmp"

	"example.com/weft/internal/order"
	"example.com/weft/internal/wgsl"
)

// A buffer's restored data counts as older than any call that is made after the recovery, however late
// it comes. So until then the buffer has two contents: the calls of a restoring stream see one, and all
// others see the other. At the end the first fills what the others have not written.

// refill is the state of a buffer that is being restored. It belongs to the downstream stage.
type refill struct {
	// hidden is the content that the call being recorded does not see.
	hidden *content
	// restoring is set during a call of a restoring stream.
	restoring bool
	// written has the bytes that later calls wrote, and replaced is set if one wrote them all.
	written  []span
	replaced bool
	// witness gathers the marks of those calls, which the mark of the loss would hide.
	witness content
}

type span struct{ start, end int }

// Restoring returns a stream for the calls that restore buffers. Its errors are those of s.
func (s *Stream) Restoring() *Stream {
	return &Stream{device: s.device, id: s.id, restoresFor: s.scope()}
}

// beginRefill is called downstream, before the new device takes calls.
func (b *Buffer) beginRefill() bool {
	down := &b.device.runners[Downstream]
	down.mu.Lock()
	defer down.mu.Unlock()
	if b.disposed || b.refill != nil {
		return false
	}
	b.awaitsRestore, b.refill = true, &refill{hidden: b.content}
	b.content = &content{size: b.Size(), label: b.spec.Label, typeName: b.spec.Type.Name, holders: 1}
	b.content.lose()
	b.device.refills.Add(1)
	return true
}

// IsRestoring reports whether any buffer is being restored.
func (d *Device) IsRestoring() bool { return d.refills.Load() > 0 }

// AwaitsRestore reports whether b still needs its restored data.
func (b *Buffer) AwaitsRestore() bool {
	down := &b.device.runners[Downstream]
	down.mu.Lock()
	defer down.mu.Unlock()
	return b.awaitsRestore
}

// checkRestored refuses to write a buffer whose restored data has yet to come: the kernel may need
// that data, and what it writes cannot be known. The downstream lock is held.
func (d *dispatch) checkRestored() error {
	if !d.stream.device.IsRestoring() || d.stream.restoresFor != nil {
		return nil
	}
	for _, i := range d.kernel.definition.used {
		if b := d.args[i].Buffer; d.kernel.Entry().Bindings[i].Kind == wgsl.ReadWrite && b.Actual().awaitsRestore {
			return Errorf(DeviceLost, d.op, "%s is still being restored: wait for recover, or first write all of it", b)
		}
	}
	return nil
}

// recordRestoring records a call of a restoring stream, on the contents that are being restored.
func (c *call) recordRestoring(r *recorder) {
	for _, b := range c.buffers {
		if b.refill != nil && !b.refill.restoring {
			b.swapContents()
			defer b.swapContents()
		}
	}
	c.body.record(r)
}

func (b *Buffer) swapContents() {
	f := b.refill
	b.content, f.hidden, f.restoring = f.hidden, b.content, !f.restoring
}

// noteWrite follows an operation that has written size bytes of b.
func (r *recorder) noteWrite(b *Buffer, start, size int) {
	f := b.refill
	if f == nil || f.restoring {
		return
	}
	f.written = append(f.written, span{start, start + size})
	f.replaced = f.replaced || size == b.Size()
	r.batches.open.log(&effect{op: r.effect.op, cause: r.effect.cause}, r.reads, []*content{&f.witness})
}

// EndRestore gives b what restoring streams have written to it. Later calls do nothing.
func (s *Stream) EndRestore(b *Buffer) {
	d := b.device
	down := &d.runners[Downstream]
	down.mu.Lock()
	b.awaitsRestore = false
	down.postAndUnlock(d.chore(func() { d.recorder.endRefill(s, b) }), 1)
}

func (r *recorder) endRefill(s *Stream, b *Buffer) {
	f := b.refill
	switch {
	case f == nil, f.replaced:
	case len(f.written) == 0 && b.content.block == nil, r.link.ended != nil:
		b.swapContents()
	case f.hidden.block != nil:
		r.fillGaps(s, b)
	}
	r.dropRefill(b)
}

func (r *recorder) dropRefill(b *Buffer) {
	if b.refill != nil {
		r.memory.letGo(b.refill.hidden)
		b.refill = nil
		b.device.refills.Add(-1)
	}
}

// fillGaps copies the restored data to the bytes of b that later calls have left alone.
func (r *recorder) fillGaps(s *Stream, b *Buffer) {
	const op = "recover"
	f := b.refill
	restored := &Buffer{spec: b.spec, stride: b.stride, content: f.hidden}
	order.Sort(f.written, func(x, y span) int { return cmp.Compare(x.start, y.start) })
	r.prepare(s, []*Buffer{restored}, []*Buffer{b})
	r.perform(effect{op: op, stream: s, whole: true}, 0, func() error {
		at := 0
		for _, next := range append(f.written, span{b.Size(), b.Size()}) {
			gap := update{op: op, from: restored, to: b, fromOffset: at, toOffset: at, size: max(next.start-at, 0)}
			if err := gap.commands(r); err != nil {
				return err
			}
			at = max(at, next.end)
		}
		return nil
	})
	r.batches.open.log(&effect{}, []*content{&f.witness}, []*content{b.content})
}
