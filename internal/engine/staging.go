package engine

import (
	"example.com/weft/internal/driver"
	"example.com/weft/internal/engine/pool"
)

const (
	// Bulk data moves in chunks, so that the CPU copies one while the GPU copies another.
	downloadChunkBytes = 4 << 20
	// A browser copies all of an upload's chunk, however little of it is used. Each also costs a submit, so
	// only a long upload is quicker in large ones.
	smallChunkBytes, largeChunkBytes = 1 << 20, 4 << 20
	longUploadBytes                  = 4 * largeChunkBytes
	// Less than this would leave most of a chunk unused, and goes by a queue write.
	leastChunkedBytes = smallChunkBytes / 4
	// This much staging memory is kept for each direction: mapping fresh memory costs more than the copy.
	keptStagingBytes = 64 << 20
)

// staging carries data between the CPU and blocks.
type staging struct {
	link    *link
	batches *batcher
	memory  *allocator

	// uploads has the chunks that are mapped and ready, by their size. uploadBytes includes those still in flight.
	uploads     map[int][]*block
	uploadBytes int
	downloads   *pool.Pool[*block]
}

func newStaging(l *link, batches *batcher, memory *allocator) *staging {
	return &staging{link: l, batches: batches, memory: memory, uploads: map[int][]*block{}, downloads: pool.New(batches.release)}
}

func (s *staging) bytes() int { return s.uploadBytes + s.downloads.Bytes() }

func (s *staging) abandon() {
	clear(s.uploads)
	s.uploadBytes = 0
	s.downloads.Empty()
}

// write sends data to a word boundary of a block, and pads its last word with zeros.
func (s *staging) write(to *block, offset int, data driver.Memory) error {
	size, batches := data.Len(), s.batches
	// A queue write would overtake the commands that are recorded but not submitted. For the page's
	// buffers those may have come by way of another wrapper.
	overtakes := batches.uses(to) || to.identity != 0
	if size <= maxRingItem && (overtakes || size%4 != 0) {
		batches.makeRingRoom(size + 8)
		batches.copyWords(batches.ring.block, batches.ring.put(data, 4), to, offset, roundUp(size, 4))
		return nil
	}
	sent, body := 0, size&^3
	// Chunks would wait with the held work, and keep the rest of the data from going ahead of it.
	for body-sent >= leastChunkedBytes && !batches.queue.canOvertake(to, body) {
		chunk := s.takeUploadChunk(body >= longUploadBytes && body-sent >= largeChunkBytes)
		if chunk == nil {
			break
		}
		n := min(body-sent, chunk.capacity)
		if err := s.upload(chunk, to, offset+sent, data.Slice(sent, sent+n)); err != nil {
			return err
		}
		sent, overtakes = sent+n, false
	}
	if sent < body {
		if overtakes {
			batches.flush()
		}
		if err := batches.queue.write(batches.open, to, offset+sent, data.Slice(sent, body)); err != nil {
			return err
		}
		batches.open.weight += (body - sent) / bytesPerWeight
	}
	if body < size {
		return s.write(to, offset+body, data.Slice(body, size))
	}
	return nil
}

// takeUploadChunk gives the other size if there is no room for one more chunk, and nil if none is ready either.
func (s *staging) takeUploadChunk(wantsLarge bool) *block {
	wanted, other := smallChunkBytes, largeChunkBytes
	if wantsLarge {
		wanted, other = other, wanted
	}
	if len(s.uploads[wanted]) > 0 {
		return s.popUpload(wanted)
	}
	if !s.link.info.MappedUploads {
		return nil
	}
	if s.uploadBytes+wanted > keptStagingBytes {
		return s.popUpload(other)
	}
	chunk, err := s.memory.newBlock(wanted, driver.MapWrite|driver.CopyFrom)
	if err != nil {
		return nil // the queue can still take the data
	}
	s.uploadBytes += wanted
	return chunk
}

func (s *staging) popUpload(size int) *block {
	ready := s.uploads[size]
	if len(ready) == 0 {
		return nil
	}
	s.uploads[size] = ready[:len(ready)-1]
	return ready[len(ready)-1]
}

func (s *staging) upload(chunk, to *block, offset int, data driver.Memory) error {
	discard := func() {
		s.uploadBytes -= chunk.capacity
		s.batches.release(chunk)
	}
	if err := chunk.writeMapped(data); err != nil {
		discard()
		return err
	}
	s.batches.copyWords(chunk, 0, to, offset, data.Len())
	s.batches.mapAfterwards(chunk, chunk.capacity)
	s.batches.open.then(func(failure *Error) {
		if failure != nil {
			discard()
		} else {
			s.uploads[chunk.capacity] = append(s.uploads[chunk.capacity], chunk)
		}
	})
	s.batches.flush()
	return nil
}

// fetch copies part of a block to a staging buffer. If the batch succeeds, read gets that buffer
// mapped, and reports whether it has unmapped it.
func (s *staging) fetch(from *block, offset, size int, read func(chunk *block) bool) error {
	size = roundUp(size, 4)
	capacity := pool.Capacity(size)
	chunk, found := s.downloads.Take(capacity)
	if !found {
		var err error
		if chunk, err = s.memory.newBlock(capacity, downloadUsage); err != nil {
			s.downloads.Forget(capacity)
			return err
		}
	}
	s.batches.copyWords(from, offset, chunk, 0, size)
	s.batches.mapAfterwards(chunk, size)
	s.batches.open.then(func(failure *Error) {
		if failure == nil && read(chunk) {
			s.downloads.Put(chunk, chunk.id, capacity)
			s.downloads.Trim(keptStagingBytes + downloadChunkBytes)
		} else {
			s.downloads.Forget(capacity)
			s.batches.release(chunk)
		}
	})
	return nil
}
