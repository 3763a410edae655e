package engine

import "example.com/weft/internal/driver"

// update is a write, a copy or a clear. Its offsets and size are in bytes.
type update struct {
	op                         string
	stream                     *Stream
	from, to                   *Buffer
	data                       driver.Memory
	fromOffset, toOffset, size int
}

// Write replaces the elements of b from offset on with data, which is laid out as b's type.
func (s *Stream) Write(b *Buffer, offset int, data driver.Memory) error {
	const op = "write"
	if err := s.checkBuffer(op, b, driver.CopyTo); err != nil {
		return err
	}
	if data.Len()%b.stride != 0 {
		return Errorf(Argument, op, "%d bytes are no whole number of %s, whose stride is %d bytes",
			data.Len(), b.spec.Type, b.stride)
	}
	if err := b.checkRange(op, offset, data.Len()/b.stride); err != nil {
		return err
	}
	return s.acceptUpdate(&update{op: op, to: b, data: data, toOffset: offset * b.stride, size: data.Len()})
}

// Rest, as a length, means all the elements after the offset.
const Rest = -1 << 62

// Copy copies length elements. The ranges may overlap.
func (s *Stream) Copy(from *Buffer, fromOffset int, to *Buffer, toOffset, length int) error {
	const op = "copy"
	if err := s.checkBuffer(op, from, driver.CopyFrom); err != nil {
		return err
	}
	if err := s.checkBuffer(op, to, driver.CopyTo); err != nil {
		return err
	}
	if !from.spec.Type.SameLayout(to.spec.Type) || from.stride != to.stride {
		return Errorf(Argument, op, "%s holds %s and %s holds %s: a copy does not convert",
			from, from.spec.Type, to, to.spec.Type)
	}
	if length == Rest {
		length = max(from.spec.Length-fromOffset, 0)
	}
	if err := from.checkRange(op, fromOffset, length); err != nil {
		return err
	}
	if err := to.checkRange(op, toOffset, length); err != nil {
		return err
	}
	return s.acceptUpdate(&update{
		op: op, from: from, to: to, fromOffset: fromOffset * to.stride, toOffset: toOffset * to.stride, size: length * to.stride,
	})
}

// Clear sets all of b to zero.
func (s *Stream) Clear(b *Buffer) error {
	if err := s.checkBuffer("clear", b, driver.CopyTo); err != nil {
		return err
	}
	return s.acceptUpdate(&update{op: "clear", to: b, size: b.Size()})
}

// checkUpdate refuses buffers that were not made for it.
func (s *Stream) checkUpdate(u *update) error {
	usage := driver.CopyTo
	if !u.inWords() {
		// The bytes beside the range must be read to be kept.
		usage |= driver.CopyFrom
	}
	if err := s.checkBuffer(u.op, u.to, usage); err != nil || u.from == nil {
		return err
	}
	return s.checkBuffer(u.op, u.from, driver.CopyFrom)
}

func (s *Stream) acceptUpdate(u *update) error {
	if err := s.checkUpdate(u); err != nil {
		return err
	}
	u.stream = s
	c := &call{op: u.op, stream: s, body: u, buffers: []*Buffer{u.to}}
	if u.size == u.to.Size() {
		c.replaces = u.to
	}
	if u.from != nil {
		c.buffers = append(c.buffers, u.from)
	} else if u.data != nil {
		c.bytes = u.size
	}
	return s.accept(c)
}

// inWords reports whether WebGPU can do the update as it stands. A write may run into the padding
// after the last element; a copy only if the source's padding, which is zero, comes along.
func (u *update) inWords() bool {
	toEnd := u.toOffset+u.size == u.to.Size() && (u.from == nil || u.fromOffset+u.size == u.from.Size())
	return u.fromOffset%4 == 0 && u.toOffset%4 == 0 && (u.size%4 == 0 || toEnd)
}

func (u *update) retain() {
	if u.data != nil {
		u.data = u.data.Clone()
	}
}

func (u *update) record(r *recorder) {
	whole := u.size == u.to.Size()
	if u.size == 0 && !whole {
		return
	}
	var reads []*Buffer
	if u.from != nil {
		reads = []*Buffer{u.from}
	}
	r.prepare(u.stream, reads, []*Buffer{u.to})
	r.perform(effect{op: u.op, stream: u.stream, whole: whole}, 0, func() error { return u.commands(r) })
	r.noteWrite(u.to, u.toOffset, u.size)
}

func (u *update) commands(r *recorder) error {
	to := u.to.content.block
	var from *block
	fromOffset := u.fromOffset
	switch {
	case u.size == 0:
		return nil
	case u.from == nil && u.data == nil:
		r.batches.clearWords(to, roundUp(u.size, 4))
		return nil
	case u.from == nil && u.inWords():
		return r.staging.write(to, u.toOffset, u.data)
	case u.from == nil:
		var err error
		if from, err = r.scratch.take(u.size); err != nil {
			return err
		}
		if err = r.staging.write(from, 0, u.data); err != nil {
			return err
		}
	default:
		from = u.from.content.block
	}
	if from.sameMemory(to) {
		// WebGPU cannot copy within a buffer.
		start := fromOffset &^ 3
		var err error
		if from, err = r.scratch.copyOf(from, start, fromOffset+u.size-start, 0); err != nil {
			return err
		}
		fromOffset -= start
	}
	if u.inWords() {
		r.batches.copyWords(from, fromOffset, to, u.toOffset, roundUp(u.size, 4))
		return nil
	}
	return r.launcher.copyBytes(from, fromOffset, to, u.toOffset, u.size)
}
