package engine

import (
	"cmp"
	"sync"

	"example.com/weft/internal/driver"
)

// Transfer is a readback in progress.
type Transfer struct {
	mu sync.Mutex // guards to
	to driver.Memory
}

// Abandon ends all writing to the readback's destination. The callback is still called.
func (t *Transfer) Abandon() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.to = nil
}

// receive empties a mapped chunk into the destination, and reports whether it is unmapped again.
func (t *Transfer) receive(chunk *block, at, size int) (unmapped bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.to == nil {
		return false, nil
	}
	err = chunk.readMapped(t.to.Slice(at, at+size))
	return err == nil, err
}

// Readback fills to with the elements of b from offset on, and then calls done.
func (s *Stream) Readback(b *Buffer, offset int, to driver.Memory, done func(error)) (*Transfer, error) {
	const op = "readback"
	if err := s.checkBuffer(op, b, driver.CopyFrom); err != nil {
		return nil, err
	}
	if to.Len()%b.stride != 0 {
		return nil, Errorf(Argument, op, "%d bytes are no whole number of %s, whose stride is %d bytes",
			to.Len(), b.spec.Type, b.stride)
	}
	if err := b.checkRange(op, offset, to.Len()/b.stride); err != nil {
		return nil, err
	}
	t, size := &Transfer{to: to}, to.Len()
	return t, s.accept(&call{op: op, stream: s, buffers: []*Buffer{b}, failed: done, body: jobFunc(func(r *recorder) {
		r.download(s, r.waiters.add(op, done), b, offset*b.stride, size, t, nil)
	})})
}

// CheckReadback refuses what Readback would, before the caller allocates room for it.
// It returns the number of elements.
func (s *Stream) CheckReadback(b *Buffer, offset, length int) (int, error) {
	if err := cmp.Or(s.checkBuffer("readback", b, driver.CopyFrom), s.checkNotIntercepted("readback")); err != nil {
		return 0, err
	}
	if length == Rest {
		length = max(b.spec.Length-offset, 0)
	}
	return length, b.checkRange("readback", offset, length)
}

// download reads size bytes of b, or of the ring if b is nil. amend, if set, may replace the result.
func (r *recorder) download(s *Stream, w *waiter, b *Buffer, offset, size int, t *Transfer, amend func(*Error) *Error) {
	var verdict *Error
	r.reads, r.writes = r.reads[:0], r.writes[:0]
	if b != nil {
		r.reads = append(r.reads, b.content)
	}
	r.performUnsent(effect{op: w.op, stream: s, verdict: &verdict}, 0, func() error {
		from := r.batches.ring.block
		if b != nil {
			from = b.content.block
		}
		if offset%4 != 0 && size > 0 {
			aligned, err := r.scratch.take(size)
			if err == nil {
				err = r.launcher.copyBytes(from, offset, aligned, 0, size)
			}
			if err != nil {
				return err
			}
			from, offset = aligned, 0
		}
		for at := 0; at < size; at += downloadChunkBytes {
			if at > 0 {
				r.batches.flush()
			}
			n := min(size-at, downloadChunkBytes)
			err := r.staging.fetch(from, offset+at, n, func(chunk *block) bool {
				if verdict != nil {
					return false
				}
				unmapped, err := t.receive(chunk, at, n)
				if err != nil {
					verdict = Typed(w.op, err)
				}
				return unmapped
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	r.batches.open.then(func(*Error) {
		if amend != nil {
			verdict = amend(verdict)
		}
		w.finish(verdict)
	})
	r.batches.flush()
}
