package engine

import (
	"cmp"
	"sync"

	"example.com/weft/internal/driver"
)

const (
	// Bulk data moves in chunks, so that the CPU copies one while the GPU copies another.
	chunkBytes = 4 << 20
	// This much staging memory is kept for each direction: mapping fresh memory costs more than the copy.
	keptStagingBytes = 64 << 20
)

// staging holds the buffers that carry data to and from the CPU.
type staging struct {
	// uploads are mapped and ready. uploadCount includes those still in flight.
	uploads     []*block
	uploadCount int
	downloads   pool
}

func (s *staging) stagingBytes() int { return s.uploadCount*chunkBytes + s.downloads.bytes }

// write sends data to a word boundary of a block, and pads its last word with zeros.
func (r *recorder) write(to *block, offset int, data driver.Memory) error {
	size := data.Len()
	// A queue write would overtake the commands that are recorded but not submitted. For the page's
	// buffers those may have come by way of another wrapper.
	overtakes := to.lastBatch == r.open.serial || to.identity != 0
	if size <= maxRingItem && (overtakes || size%4 != 0) {
		r.makeRingRoom(size + 8)
		r.copyWords(r.ring.block, r.ring.put(data, 4), to, offset, roundUp(size, 4))
		return nil
	}
	sent, body := 0, size&^3
	for body-sent >= chunkBytes/2 {
		chunk := r.takeUploadChunk()
		if chunk == nil {
			break
		}
		n := min(body-sent, chunkBytes)
		if err := r.stage(chunk, to, offset+sent, data.Slice(sent, sent+n)); err != nil {
			return err
		}
		sent, overtakes = sent+n, false
	}
	if sent < body {
		if overtakes {
			r.flush()
		}
		if err := r.driver.WriteBuffer(to.buffer, offset+sent, data.Slice(sent, body)); err != nil {
			return err
		}
		r.open.weight += (body - sent) / bytesPerWeight
	}
	if body < size {
		return r.write(to, offset+body, data.Slice(body, size))
	}
	return nil
}

func (r *recorder) takeUploadChunk() *block {
	if n := len(r.uploads); n > 0 {
		chunk := r.uploads[n-1]
		r.uploads = r.uploads[:n-1]
		return chunk
	}
	if !r.connection.info.MappedUploads || r.uploadCount*chunkBytes >= keptStagingBytes {
		return nil
	}
	chunk, err := r.newBlock(chunkBytes, driver.MapWrite|driver.CopyFrom)
	if err != nil {
		return nil // the queue can still take the data
	}
	r.uploadCount++
	return chunk
}

func (r *recorder) stage(chunk, to *block, offset int, data driver.Memory) error {
	discard := func() {
		r.uploadCount--
		r.release(chunk)
	}
	if err := chunk.writeMapped(data); err != nil {
		discard()
		return err
	}
	r.copyWords(chunk, 0, to, offset, data.Len())
	r.commands.Maps = append(r.commands.Maps, driver.Mapping{Buffer: chunk.buffer, Size: chunkBytes})
	r.open.then(func(failure *Error) {
		if failure != nil {
			discard()
		} else {
			r.uploads = append(r.uploads, chunk)
		}
	})
	r.flush()
	return nil
}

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
		r.download(s, r.wait(op, done), b, offset*b.stride, size, t, nil)
	})})
}

// CheckReadback refuses what Readback would, before the caller allocates room for it.
// It returns the number of elements.
func (s *Stream) CheckReadback(b *Buffer, offset, length int) (int, error) {
	if err := cmp.Or(s.checkBuffer("readback", b, driver.CopyFrom), s.checkNotTaping("readback")); err != nil {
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
	r.perform(effect{op: w.op, stream: s, verdict: &verdict}, 0, func() error {
		from := r.ring.block
		if b != nil {
			from = b.content.block
		}
		if offset%4 != 0 && size > 0 {
			aligned, err := r.scratch(size)
			if err == nil {
				err = r.copyBytes(from, offset, aligned, 0, size)
			}
			if err != nil {
				return err
			}
			from, offset = aligned, 0
		}
		for at := 0; at < size; at += chunkBytes {
			if at > 0 {
				r.flush()
			}
			n := min(size-at, chunkBytes)
			err := r.fetch(from, offset+at, n, func(chunk *block) bool {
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
	r.open.then(func(*Error) {
		if amend != nil {
			verdict = amend(verdict)
		}
		w.finish(verdict)
	})
	r.flush()
}

// fetch copies part of a block to a staging buffer. If the batch succeeds, read gets that buffer
// mapped, and reports whether it has unmapped it.
func (r *recorder) fetch(from *block, offset, size int, read func(chunk *block) bool) error {
	size = roundUp(size, 4)
	chunk := r.downloads.take(sizeClass(size))
	if chunk == nil {
		var err error
		if chunk, err = r.newBlock(sizeClass(size), downloadUsage); err != nil {
			return err
		}
	}
	r.copyWords(from, offset, chunk, 0, size)
	r.commands.Maps = append(r.commands.Maps, driver.Mapping{Buffer: chunk.buffer, Size: size})
	r.open.then(func(failure *Error) {
		if failure == nil && read(chunk) {
			r.downloads.put(chunk)
			r.downloads.trim(keptStagingBytes + chunkBytes)
		} else {
			r.release(chunk)
		}
	})
	return nil
}
