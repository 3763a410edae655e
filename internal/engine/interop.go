package engine

import (
	"cmp"
	"slices"

	"example.com/weft/internal/driver"
)

// Host returns the browser side of the device, or nil natively. The calls in this file need it.
func (d *Device) Host() driver.Host { return d.connection.Load().host }

// CheckRaw refuses a call that deals in WebGPU's own objects, on a device that has none.
func (d *Device) CheckRaw(op string) error {
	if d.Info().CPU {
		return Errorf(Argument, op, "the CPU device has no GPUDevice and no GPUBuffers: move data with upload and readback")
	}
	return nil
}

// Wrap returns a buffer over the page's own GPUBuffer. spec.Length may be [Rest].
func (s *Stream) Wrap(object any, spec Spec) (*Buffer, error) {
	const op = "wrap"
	if err := s.device.CheckRaw(op); err != nil {
		return nil, err
	}
	host := s.device.Host()
	handle, size, usage, err := host.Wrap(object)
	if err != nil {
		return nil, Typed(op, err)
	}
	if spec.Length == Rest && spec.Type != nil {
		elem, offset := spec.Type.Tail()
		if elem == nil {
			elem = spec.Type
		}
		spec.Length = (size - offset) / elem.Stride()
		if size < offset || (size-offset)%elem.Stride() != 0 {
			return nil, Errorf(Argument, op, "%d bytes are no whole number of %s, whose stride is %d bytes: give a length",
				size, elem, elem.Stride())
		}
	}
	b, err := s.device.Reserve(op, spec)
	if err != nil {
		return nil, err
	}
	if b.Size() > size || b.Size()%4 != 0 {
		return nil, Errorf(Argument, op, "%d %s must be whole words within the GPUBuffer's %d bytes", spec.Length, spec.Type, size)
	}
	identity := host.Identify(object)
	b.usage = usage
	b.identity.Store(identity)
	return b, s.accept(&call{op: op, stream: s, body: jobFunc(func(r *recorder) {
		r.memory.adopt(b.content, handle, size)
		r.memory.share(b, identity)
	})})
}

// Expose gives done the GPUBuffer of b, which from then on is never pooled.
func (s *Stream) Expose(b *Buffer, done func(any, error)) error {
	const op = "raw"
	if err := cmp.Or(s.device.CheckRaw(op), s.checkBuffer(op, b, 0)); err != nil {
		return err
	}
	failed := func(err error) { done(nil, err) }
	return s.accept(&call{op: op, stream: s, buffers: []*Buffer{b}, failed: failed, body: jobFunc(func(r *recorder) {
		// The page may write it at any time, so snapshots cannot go on sharing it.
		r.separate(s, b)
		if err := r.memory.provide(op, b.content); err != nil {
			failed(Typed(op, err))
			return
		}
		// A write that is held would not be there when the page looks.
		r.batches.queue.hurry()
		object := r.link.host.Unwrap(b.content.block.buffer)
		identity := r.link.host.Identify(object)
		r.memory.share(b, identity)
		b.identity.Store(identity)
		done(object, nil)
	})})
}

// separateAliases moves the snapshots that would see a write to a block through another wrapper of its GPUBuffer.
func (r *recorder) separateAliases(s *Stream, written *block) {
	for _, alias := range slices.Clone(r.memory.aliases[written.identity]) {
		if alias == written {
			continue
		}
		if owner := alias.owner.Value(); owner != nil {
			r.separate(s, owner)
			continue
		}
		// Only snapshots hold it. A passing owner takes the block from them.
		owner := &Buffer{content: alias.content}
		owner.content.holders++
		r.separate(s, owner)
		r.memory.letGo(owner.content)
	}
}

// spare keeps the GPUBuffer of a dropped buffer alive, if the page may still have it.
func (b *Buffer) spare() {
	b.device.later(func() {
		if block := b.content.block; block != nil && block.identity != 0 {
			b.device.recorder.link.host.Spare(block.buffer)
		}
	})
}

func (s *Stream) peekAlive(c *call) error {
	down := &s.device.runners[Downstream]
	down.mu.Lock()
	defer down.mu.Unlock()
	return s.checkAlive(c)
}
