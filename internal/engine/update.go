package engine

import (
	_ "embed"
	"encoding/binary"

	"example.com/weft/internal/driver"
)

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

func (s *Stream) acceptUpdate(u *update) error {
	if !u.inWords() {
		// The bytes beside the range must be read to be kept.
		if err := s.checkBuffer(u.op, u.to, driver.CopyFrom); err != nil {
			return err
		}
	}
	u.stream = s
	c := &call{op: u.op, stream: s, body: u, buffers: []*Buffer{u.to}}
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
}

func (u *update) commands(r *recorder) error {
	to := u.to.content.block
	var from *block
	fromOffset := u.fromOffset
	switch {
	case u.size == 0:
		return nil
	case u.from == nil && u.data == nil:
		r.clearWords(to, roundUp(u.size, 4))
		return nil
	case u.from == nil && u.inWords():
		return r.write(to, u.toOffset, u.data)
	case u.from == nil:
		var err error
		if from, err = r.scratchWith(u.data); err != nil {
			return err
		}
	default:
		from = u.from.content.block
	}
	if from.sameMemory(to) {
		// WebGPU cannot copy within a buffer.
		start := fromOffset &^ 3
		var err error
		if from, err = r.scratchCopy(from, start, fromOffset+u.size-start, 0); err != nil {
			return err
		}
		fromOffset -= start
	}
	if u.inWords() {
		r.copyWords(from, fromOffset, to, u.toOffset, roundUp(u.size, 4))
		return nil
	}
	return r.copyBytes(from, fromOffset, to, u.toOffset, u.size)
}

func (b *block) sameMemory(other *block) bool {
	return b == other || b.identity != 0 && b.identity == other.identity
}

func (r *recorder) clearWords(b *block, size int) {
	r.add(driver.Command{Op: driver.Clear, To: r.use(b), Size: size})
}

func (r *recorder) copyWords(from *block, fromOffset int, to *block, toOffset, size int) {
	if size > 0 {
		r.add(driver.Command{
			Op: driver.Copy, From: r.use(from), FromOffset: fromOffset, To: r.use(to), ToOffset: toOffset, Size: size,
		})
	}
}

func (r *recorder) scratchWith(data driver.Memory) (*block, error) {
	b, err := r.scratch(data.Len())
	if err != nil {
		return nil, err
	}
	return b, r.write(b, 0, data)
}

// scratchCopy copies size bytes at a word boundary to a scratch block, with zeros after them up to padTo.
func (r *recorder) scratchCopy(from *block, offset, size, padTo int) (*block, error) {
	size = roundUp(size, 4)
	b, err := r.scratch(max(size, padTo))
	if err != nil {
		return nil, err
	}
	if padTo > size {
		r.clearWords(b, padTo)
	}
	r.copyWords(from, offset, b, 0, size)
	return b, nil
}

//go:embed copy_bytes.wgsl
var copyBytesSource string

// copyBytes copies at any alignment, with a kernel. It works on copies of the words concerned, a
// piece at a time, so it needs neither storage usage nor a large binding.
func (r *recorder) copyBytes(from *block, fromOffset int, to *block, toOffset, size int) error {
	const pieceBytes = 32 << 20
	for done := 0; done < size; done += pieceBytes {
		n := min(size-done, pieceBytes)
		fromAt, toAt := fromOffset+done, toOffset+done
		fromSize, toSize := roundUp(fromAt%4+n, 4), roundUp(toAt%4+n, 4)
		source, err := r.scratchCopy(from, fromAt&^3, fromSize, 0)
		if err != nil {
			return err
		}
		target, err := r.scratchCopy(to, toAt&^3, toSize, 0)
		if err != nil {
			return err
		}
		err = r.launchOwn("copy bytes", copyBytesSource, [3]int{toSize / 4, 1, 1},
			binding{block: source, size: fromSize}, binding{block: target, size: toSize},
			binding{value: words(fromAt%4, toAt%4, n), size: 12})
		if err != nil {
			return err
		}
		r.copyWords(target, 0, to, toAt&^3, toSize)
	}
	return nil
}

func words(values ...int) (data driver.Bytes) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(v))
	}
	return data
}
