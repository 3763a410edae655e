package cpu

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"example.com/weft/internal/driver"
)

const (
	pageBytes = 64 << 10
	// maxPages leaves one out, so that the memory's size fits in 32 bits.
	maxPages = 1<<16 - 1
	// Blocks start at cache lines, so that two threads never share one through different blocks.
	alignment = 64
	// Kernels read a little past the end of a block, which must still be inside the memory.
	margin = 16
)

// heap gives out ranges of the linear memory. It is safe for concurrent use.
type heap struct {
	// grow makes the memory at least so many pages long, and reports whether it could.
	grow func(pages int) bool

	mu sync.Mutex // guards the fields below
	// holes are the free ranges below top, by address. No two touch, and none touches top.
	holes []span
	top   int
}

type span struct{ address, size int }

func (s span) end() int { return s.address + s.size }

// newHeap leaves out the first line, so that no block has the address 0.
func newHeap(grow func(pages int) bool) *heap { return &heap{grow: grow, top: alignment} }

func aligned(size int) int { return (max(size, 1) + alignment - 1) &^ (alignment - 1) }

// allocate takes the smallest hole that fits, which keeps large ones for large blocks.
func (h *heap) allocate(size int) (address int, err error) {
	size = aligned(size)
	h.mu.Lock()
	defer h.mu.Unlock()
	best := -1
	for i, hole := range h.holes {
		if hole.size >= size && (best < 0 || hole.size < h.holes[best].size) {
			best = i
		}
	}
	if best >= 0 {
		hole := h.holes[best]
		h.holes[best] = span{hole.address + size, hole.size - size}
		if hole.size == size {
			h.holes = slices.Delete(h.holes, best, best+1)
		}
		return hole.address, nil
	}
	if pages := (h.top + size + margin + pageBytes - 1) / pageBytes; pages > maxPages || !h.grow(pages) {
		return 0, fmt.Errorf("%w: the CPU device has no room for %d more bytes", driver.ErrOutOfMemory, size)
	}
	h.top += size
	return h.top - size, nil
}

// free takes what allocate was given and returned.
func (h *heap) free(address, size int) {
	freed := span{address, aligned(size)}
	h.mu.Lock()
	defer h.mu.Unlock()
	from, _ := slices.BinarySearchFunc(h.holes, address, func(hole span, address int) int { return cmp.Compare(hole.address, address) })
	to := from
	if to < len(h.holes) && h.holes[to].address == freed.end() {
		freed.size += h.holes[to].size
		to++
	}
	if from > 0 && h.holes[from-1].end() == freed.address {
		from--
		freed = span{h.holes[from].address, h.holes[from].size + freed.size}
	}
	if freed.end() == h.top {
		h.top, h.holes = freed.address, h.holes[:from]
	} else {
		h.holes = slices.Replace(h.holes, from, to, freed)
	}
}
