package engine

import "example.com/weft/internal/driver"

const (
	minBoardBytes = 64 << 10
	// A stamp is the upper half of a word.
	firstStamp, lastStamp = 1 << 16, 0xffff << 16
)

// board is memory through which the workgroups of one dispatch pass words to each other. Clearing it would take
// a dispatch more, so each use has a stamp instead, which is greater than that of any word left on the board.
type board struct {
	memory  *allocator
	batches *batcher

	block *block
	stamp uint32
}

// nextUse takes a new stamp, and makes sure of room.
func (b *board) nextUse(op string, bytes int) error {
	if b.block != nil && b.block.failure == nil && bytes <= b.block.capacity && b.stamp < lastStamp {
		b.stamp += firstStamp
		return nil
	}
	// A GPU drops all the commands of a batch that fails, so the old buffer could not be cleared for certain.
	capacity := minBoardBytes
	for capacity < bytes {
		capacity *= 2
	}
	fresh, err := b.memory.newBlock(capacity, driver.Storage|driver.CopyTo)
	if err != nil {
		return Typed(op, err)
	}
	// Only the CPU device leaves a new one unzeroed.
	b.batches.clearWords(fresh, capacity)
	if b.block != nil {
		b.batches.release(b.block)
	}
	b.block, b.stamp = fresh, firstStamp
	return nil
}
