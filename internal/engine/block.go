package engine

import (
	"weak"

	"example.com/weft/internal/driver"
)

// A smaller allocation is not worth a round trip to learn that it succeeded.
const doubtfulBytes = 4 << 20

// block is one driver buffer. Whole buffers are pooled, because a browser lets no buffer be both
// read-only and writable in a dispatch.
type block struct {
	buffer   driver.Buffer
	id       uint64
	capacity int
	content  *content
	// lastBatch is the serial of the last batch that has a command for it.
	lastBatch uint64
	// identity is set when the page has the GPUBuffer too, so that it must never be reused.
	identity uint64
	// owner is then the buffer that can write it, until that is disposed.
	owner weak.Pointer[Buffer]
	// wrapped marks the page's own buffer, which may be destroyed or mapped behind our back.
	wrapped bool
	// label is what the browser calls the buffer.
	label string

	unconfirmed bool
	failure     *Error
	onVerdict   func(*Error)
}

// doubtful reports whether the block's allocation may yet fail.
func (b *block) doubtful() bool { return b.unconfirmed && b.capacity >= doubtfulBytes }

func (b *block) sameMemory(other *block) bool {
	return b == other || b.identity != 0 && b.identity == other.identity
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
